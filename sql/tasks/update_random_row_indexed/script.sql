\set id random(1, :rows)
BEGIN;
UPDATE update_random_row_indexed SET value = value + 1 WHERE id = :id;
COMMIT;
