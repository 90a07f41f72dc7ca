CREATE TABLE products AS SELECT id, 1000 AS stock FROM generate_series(1, 10) AS id;
