CREATE TABLE select_for_update_skip_locked (id int NOT NULL, value bigint NOT NULL);
INSERT INTO select_for_update_skip_locked
SELECT id, 0 FROM generate_series(1, :rows) AS id;
