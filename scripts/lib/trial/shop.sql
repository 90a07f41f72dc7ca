-- For scripts/test-install: the database of the application that wrote shop.log.
CREATE TABLE products (id int PRIMARY KEY, stock int NOT NULL);
INSERT INTO products SELECT generate_series(1, 100), 50;
