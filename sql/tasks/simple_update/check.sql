-- the history has a row for each commit
SELECT count(*) BETWEEN :committed AND :committed + :unknown, count(*) AS rows
FROM pgbench_history;

-- the accounts changed by what the history says
SELECT change = recorded, change, recorded
FROM (SELECT (SELECT sum(abalance) FROM pgbench_accounts) - balance AS change FROM pgbench_opening) a,
     (SELECT coalesce(sum(delta), 0) AS recorded FROM pgbench_history) h;

-- no teller or branch changed
SELECT count(*) = 0, count(*) AS changed
FROM (SELECT FROM pgbench_tellers WHERE tbalance <> 0
      UNION ALL SELECT FROM pgbench_branches WHERE bbalance <> 0) AS changed;
