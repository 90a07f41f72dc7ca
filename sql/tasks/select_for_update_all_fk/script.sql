BEGIN;
SELECT id, parent_id FROM select_for_update_all_fk_child FOR UPDATE;
COMMIT;
