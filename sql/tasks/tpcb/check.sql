-- the history has a row for each commit
SELECT count(*) BETWEEN :committed AND :committed + :unknown, count(*) AS rows
FROM pgbench_history;

-- the accounts changed by what the history says
SELECT change = recorded, change, recorded
FROM (SELECT (SELECT sum(abalance) FROM pgbench_accounts) - balance AS change FROM pgbench_opening) a,
     (SELECT coalesce(sum(delta), 0) AS recorded FROM pgbench_history) h;

-- each teller changed by what the history says
SELECT count(*) = 0, count(*) AS wrong
FROM pgbench_tellers
FULL JOIN (SELECT tid, sum(delta) AS recorded FROM pgbench_history GROUP BY tid) h USING (tid)
WHERE tbalance IS DISTINCT FROM coalesce(recorded, 0);

-- each branch changed by what the history says
SELECT count(*) = 0, count(*) AS wrong
FROM pgbench_branches
FULL JOIN (SELECT bid, sum(delta) AS recorded FROM pgbench_history GROUP BY bid) h USING (bid)
WHERE bbalance IS DISTINCT FROM coalesce(recorded, 0);
