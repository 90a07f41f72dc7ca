-- the table is unchanged
SELECT count(*) = :rows AND sum(value) = 0, count(*) AS rows, sum(value) AS total
FROM select_many;
