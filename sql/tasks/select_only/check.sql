-- the accounts are all there, and unchanged
SELECT count(*) = 100000::bigint * :scale AND sum(abalance) = (TABLE pgbench_opening),
       count(*) AS accounts, sum(abalance) - (TABLE pgbench_opening) AS change
FROM pgbench_accounts;
