CREATE TABLE simple_insert (client int NOT NULL, value bigint NOT NULL);
