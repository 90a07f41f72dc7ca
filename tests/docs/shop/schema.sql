CREATE TABLE products (id int PRIMARY KEY, stock int NOT NULL);
CREATE TABLE orders (id serial PRIMARY KEY, product_id int NOT NULL REFERENCES products);
INSERT INTO products SELECT id, 100 FROM generate_series(1, 10) AS id;
INSERT INTO orders (product_id) SELECT id FROM products;
