-- the table is unchanged
SELECT count(*) = :rows AND sum(value) = 0, count(*) AS rows, sum(value) AS total
FROM select_for_update_skip_locked_many;

-- A row keeps the number of the last transaction that locked it in xmax.
-- at least ten rows were locked, if there are as many
SELECT :committed = 0 OR count(*) >= least(10, :rows), count(*) AS locked
FROM select_for_update_skip_locked_many WHERE xmax <> '0';
