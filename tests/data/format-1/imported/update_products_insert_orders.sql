-- The log has 12 transactions of this shape.
\sample update_products_insert_orders.csv
\fresh email text 22
BEGIN;
SELECT stock FROM products WHERE id = :product_id;
UPDATE products SET stock = :stock WHERE id = :product_id;
INSERT INTO orders (product_id, email) VALUES (:product_id, :email);
COMMIT;
