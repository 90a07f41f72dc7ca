\set aid random(1, 100000 * :scale)
\set bid random(1, :scale)
\set tid random(1, 10 * :scale)
\set delta random(-5000, 5000)
SELECT debit_credit_batch(:aid, :tid, :bid, :delta, with_totals => true);
