\set id random(1, 10)
BEGIN;
UPDATE products SET stock = stock - 1 WHERE id = :id;
INSERT INTO orders (product_id) VALUES (:id);
COMMIT;
