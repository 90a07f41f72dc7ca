-- Waits for the children's locks, and then fails, because they still refer to the old keys.
BEGIN;
UPDATE select_for_update_with_fk_parent SET id = id + :rows;
COMMIT;
