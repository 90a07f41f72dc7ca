BEGIN;
-- The table's own number keeps the key apart from those of other programs.
SELECT pg_advisory_xact_lock('hot_counter'::regclass::int, 1);
SELECT value + 1 AS next FROM hot_counter WHERE id = 1 \gset
UPDATE hot_counter SET value = :next WHERE id = 1;
COMMIT;
