-- The log has 6 transactions of this shape.
\sample select_products.csv
SELECT * FROM products WHERE id = :id;
