BEGIN;
SELECT value + 1 AS next, version FROM hot_counter WHERE id = 1 \gset
WITH changed AS (
  UPDATE hot_counter SET value = :next, version = version + 1
  WHERE id = 1 AND version = :version RETURNING id)
SELECT retry_if_stale(count(*)) FROM changed;
COMMIT;
