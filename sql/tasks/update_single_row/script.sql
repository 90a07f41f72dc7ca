BEGIN;
UPDATE update_single_row SET value = value + 1 WHERE id = 1;
COMMIT;
