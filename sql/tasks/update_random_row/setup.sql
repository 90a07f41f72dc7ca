CREATE TABLE update_random_row (id int NOT NULL, value bigint NOT NULL);
INSERT INTO update_random_row
SELECT id, 0 FROM generate_series(1, :rows) AS id;
