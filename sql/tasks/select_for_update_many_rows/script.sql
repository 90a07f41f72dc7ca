BEGIN;
SELECT id, value FROM select_for_update_many_rows FOR UPDATE;
COMMIT;
