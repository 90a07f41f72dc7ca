\set id random(1, :rows)
BEGIN;
UPDATE update_random_row SET value = value + 1 WHERE id = :id;
COMMIT;
