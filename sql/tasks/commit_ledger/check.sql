-- no row is there that was reported as failed
SELECT count(*) <= :committed + :unknown, count(*) AS entries FROM commit_ledger;
