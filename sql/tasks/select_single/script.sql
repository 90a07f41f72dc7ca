\set id random(1, :rows)
BEGIN;
SELECT id, value FROM select_single WHERE id = :id;
COMMIT;
