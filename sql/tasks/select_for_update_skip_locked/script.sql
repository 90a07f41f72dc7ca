BEGIN;
SELECT id, value FROM select_for_update_skip_locked LIMIT 1 FOR UPDATE SKIP LOCKED;
COMMIT;
