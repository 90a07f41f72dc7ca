CREATE TABLE select_many (id int NOT NULL, value bigint NOT NULL);
INSERT INTO select_many
SELECT id, 0 FROM generate_series(1, :rows) AS id;
