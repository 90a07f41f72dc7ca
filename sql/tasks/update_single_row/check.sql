-- the increments add up to the commits
SELECT sum(value) BETWEEN :committed AND :committed + :unknown, sum(value) AS increments
FROM update_single_row;
