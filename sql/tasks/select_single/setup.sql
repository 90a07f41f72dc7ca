CREATE TABLE select_single (id int NOT NULL, value bigint NOT NULL);
INSERT INTO select_single
SELECT id, 0 FROM generate_series(1, :rows) AS id;
