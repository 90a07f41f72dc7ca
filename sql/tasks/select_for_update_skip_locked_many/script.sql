BEGIN;
SELECT id, value FROM select_for_update_skip_locked_many LIMIT 10 FOR UPDATE SKIP LOCKED;
COMMIT;
