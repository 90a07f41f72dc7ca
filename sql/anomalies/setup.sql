CREATE TABLE probed (id int PRIMARY KEY, n int NOT NULL);
