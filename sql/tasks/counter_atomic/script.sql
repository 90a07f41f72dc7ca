BEGIN;
UPDATE hot_counter SET value = value + 1 WHERE id = 1;
COMMIT;
