BEGIN;
SELECT id, value FROM select_for_update_single_row WHERE id = 1 FOR UPDATE;
COMMIT;
