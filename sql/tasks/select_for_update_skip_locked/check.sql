-- the table is unchanged
SELECT count(*) = :rows AND sum(value) = 0, count(*) AS rows, sum(value) AS total
FROM select_for_update_skip_locked;

-- A row keeps the number of the last transaction that locked it in xmax.
-- a row was locked
SELECT :committed = 0 OR count(*) >= 1, count(*) AS locked
FROM select_for_update_skip_locked WHERE xmax <> '0';
