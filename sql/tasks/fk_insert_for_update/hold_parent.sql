BEGIN;
INSERT INTO hot_parent_hold SELECT id FROM hot_parent WHERE id = 1 FOR UPDATE;
-- The application works while it holds the lock.
\sleep 2 ms
COMMIT;
