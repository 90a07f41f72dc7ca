CREATE TABLE select_for_update_many_rows (id int NOT NULL, value bigint NOT NULL);
INSERT INTO select_for_update_many_rows
SELECT id, 0 FROM generate_series(1, 4) AS id;
