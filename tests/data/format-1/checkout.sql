\set id random(1, 10)
UPDATE products SET stock = stock - :basket WHERE id = :id;
