-- Each finished job adds a new one, so the queue keeps this length under any load.
CREATE TABLE waiting_job (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
CREATE TABLE finished_job (id bigint NOT NULL);
INSERT INTO waiting_job SELECT FROM generate_series(1, 10000);

-- A worker that finds every job taken tries again, so that no idle poll counts as a commit.
CREATE FUNCTION retry_if_idle(job bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  IF job IS NULL THEN
    RAISE serialization_failure USING MESSAGE = 'other workers took every job';
  END IF;
  RETURN job;
END $$;
