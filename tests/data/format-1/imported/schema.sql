CREATE TABLE products (id int PRIMARY KEY, stock int);
CREATE TABLE orders (id serial PRIMARY KEY, product_id int REFERENCES products, email text UNIQUE);
INSERT INTO products VALUES (1, 100), (2, 100), (3, 100);
