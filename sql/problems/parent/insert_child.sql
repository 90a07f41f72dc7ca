BEGIN;
-- The foreign key locks the parent FOR KEY SHARE.
INSERT INTO hot_parent_child VALUES (1);
COMMIT;
