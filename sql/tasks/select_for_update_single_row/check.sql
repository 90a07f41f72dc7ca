-- the table is unchanged
SELECT count(*) = 4 AND sum(value) = 0, count(*) AS rows, sum(value) AS total
FROM select_for_update_single_row;

-- A row keeps the number of the last transaction that locked it in xmax.
-- just one row was locked
SELECT :committed = 0 OR count(*) = 1, count(*) AS locked
FROM select_for_update_single_row WHERE xmax <> '0';
