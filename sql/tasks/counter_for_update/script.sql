BEGIN;
SELECT value + 1 AS next FROM hot_counter WHERE id = 1 FOR UPDATE \gset
UPDATE hot_counter SET value = :next WHERE id = 1;
COMMIT;
