-- the rows inserted equal the commits
SELECT count(*) BETWEEN :committed AND :committed + :unknown, count(*) AS rows
FROM simple_insert;
