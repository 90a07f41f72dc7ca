CREATE TABLE update_single_row (id int NOT NULL, value bigint NOT NULL);
INSERT INTO update_single_row
SELECT id, 0 FROM generate_series(1, 4) AS id;
