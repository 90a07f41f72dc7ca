BEGIN;
SELECT retry_if_idle(
  (SELECT id FROM waiting_job ORDER BY id LIMIT 1 FOR UPDATE)) AS job \gset
DELETE FROM waiting_job WHERE id = :job;
INSERT INTO finished_job VALUES (:job);
INSERT INTO waiting_job DEFAULT VALUES;
COMMIT;
