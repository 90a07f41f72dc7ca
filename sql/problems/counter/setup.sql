CREATE TABLE hot_counter (id int PRIMARY KEY, value bigint NOT NULL, version bigint NOT NULL);
INSERT INTO hot_counter VALUES (1, 0, 0);

-- For counter_optimistic. A script has no loops, but pgconc retries a serialization failure.
CREATE FUNCTION retry_if_stale(rows_changed bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF rows_changed = 0 THEN
    RAISE serialization_failure USING MESSAGE = 'the version changed after it was read';
  END IF;
END $$;
