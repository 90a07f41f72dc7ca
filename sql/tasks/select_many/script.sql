BEGIN;
SELECT id, value FROM select_many;
COMMIT;
