\set aid random(1, 100000 * :scale)
SELECT account_balances(:aid);
