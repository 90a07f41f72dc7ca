CREATE TABLE update_random_row_indexed (id int PRIMARY KEY, value bigint NOT NULL);
INSERT INTO update_random_row_indexed
SELECT id, 0 FROM generate_series(1, :rows) AS id;
