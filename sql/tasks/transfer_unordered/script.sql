\set payer random(1, 25)
\set payee 1 + (:payer + random(0, 23)) % 25
\set amount random(1, 100)
BEGIN;
UPDATE transfer_account SET balance = balance - :amount, entries = entries + 1 WHERE id = :payer;
UPDATE transfer_account SET balance = balance + :amount, entries = entries + 1 WHERE id = :payee;
COMMIT;
