\set id random(1, 10)
SELECT product_id FROM orders WHERE id = :id;
