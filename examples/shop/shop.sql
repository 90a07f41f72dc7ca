CREATE TABLE customers (
  id serial PRIMARY KEY,
  name text NOT NULL UNIQUE,
  balance int NOT NULL DEFAULT 1000
);
CREATE TABLE sessions (token text PRIMARY KEY, customer_id int NOT NULL REFERENCES customers);
CREATE TABLE products (
  id serial PRIMARY KEY,
  name text NOT NULL,
  price int NOT NULL,
  stock int NOT NULL
);
CREATE TABLE orders (
  id serial PRIMARY KEY,
  customer_id int NOT NULL REFERENCES customers,
  product_id int NOT NULL REFERENCES products,
  is_paid boolean NOT NULL DEFAULT false
);
CREATE TABLE gifts (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers);
CREATE INDEX ON gifts (customer_id);
CREATE TABLE subscribers (customer_id int PRIMARY KEY REFERENCES customers);

INSERT INTO products (name, price, stock)
VALUES ('Tea', 4, 100000), ('Teapot', 25, 100000), ('Cup', 7, 100000);
