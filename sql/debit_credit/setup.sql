CREATE TABLE pgbench_branches (bid int PRIMARY KEY, bbalance int, filler char(88));
CREATE TABLE pgbench_tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84));
CREATE TABLE pgbench_history (
  tid int, bid int, aid int, delta int, mtime timestamp, filler char(22)
);
INSERT INTO pgbench_branches SELECT bid, 0 FROM generate_series(1, :scale) AS bid;
INSERT INTO pgbench_tellers
SELECT tid, (tid + 9) / 10, 0 FROM generate_series(1, 10 * :scale) AS tid;

-- The accounts outlast a run, so checks compare them with their total before it.
CREATE TABLE pgbench_opening (balance bigint);
INSERT INTO pgbench_opening SELECT sum(abalance) FROM pgbench_accounts;

CREATE FUNCTION debit_credit(account int, teller int, branch int, amount int, with_totals boolean)
RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  balance int;
BEGIN
  UPDATE pgbench_accounts SET abalance = abalance + amount WHERE aid = account;
  SELECT abalance INTO balance FROM pgbench_accounts WHERE aid = account;
  IF with_totals THEN
    UPDATE pgbench_tellers SET tbalance = tbalance + amount WHERE tid = teller;
    UPDATE pgbench_branches SET bbalance = bbalance + amount WHERE bid = branch;
  END IF;
  INSERT INTO pgbench_history VALUES (teller, branch, account, amount, CURRENT_TIMESTAMP);
  RETURN balance;
END $$;

-- Every batch locks each table's rows in key order, and the tables in one order, so none can
-- deadlock. Sorting the UPDATE's input would not do: the planner need not keep that order.
-- The settings keep it from scanning all the accounts to join a few of them.
CREATE FUNCTION debit_credit_batch(
  accounts int[], tellers int[], branches int[], amounts int[], with_totals boolean
) RETURNS SETOF int LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
  INSERT INTO pgbench_history
  SELECT *, CURRENT_TIMESTAMP FROM unnest(tellers, branches, accounts, amounts);

  PERFORM FROM pgbench_accounts WHERE aid = ANY (accounts) ORDER BY aid FOR NO KEY UPDATE;
  RETURN QUERY
  UPDATE pgbench_accounts SET abalance = abalance + total
  FROM (SELECT id, sum(amount) AS total
        FROM unnest(accounts, amounts) AS member (id, amount) GROUP BY id) AS merged
  WHERE aid = id
  RETURNING abalance;
  IF NOT with_totals THEN
    RETURN;
  END IF;

  PERFORM FROM pgbench_tellers WHERE tid = ANY (tellers) ORDER BY tid FOR NO KEY UPDATE;
  UPDATE pgbench_tellers SET tbalance = tbalance + total
  FROM (SELECT id, sum(amount) AS total
        FROM unnest(tellers, amounts) AS member (id, amount) GROUP BY id) AS merged
  WHERE tid = id;

  PERFORM FROM pgbench_branches WHERE bid = ANY (branches) ORDER BY bid FOR NO KEY UPDATE;
  UPDATE pgbench_branches SET bbalance = bbalance + total
  FROM (SELECT id, sum(amount) AS total
        FROM unnest(branches, amounts) AS member (id, amount) GROUP BY id) AS merged
  WHERE bid = id;
END $$;

CREATE FUNCTION account_balance(account int) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT abalance FROM pgbench_accounts WHERE aid = account);
END $$;

CREATE FUNCTION account_balances(accounts int[]) RETURNS SETOF int LANGUAGE plpgsql STABLE
SET enable_seqscan = off AS $$
BEGIN
  RETURN QUERY SELECT abalance FROM pgbench_accounts WHERE aid = ANY (accounts);
END $$;
