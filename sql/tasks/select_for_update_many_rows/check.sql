-- the table is unchanged
SELECT count(*) = 4 AND sum(value) = 0, count(*) AS rows, sum(value) AS total
FROM select_for_update_many_rows;

-- A row keeps the number of the last transaction that locked it in xmax.
-- all four rows were locked
SELECT :committed = 0 OR count(*) = 4, count(*) AS locked
FROM select_for_update_many_rows WHERE xmax <> '0';
