\set giver random(1, :rows)
\set taker random(1, :rows)
\set taker CASE WHEN :taker = :giver THEN :giver % :rows + 1 ELSE :taker END
BEGIN;
SELECT id AS source FROM bank_customer WHERE name = 'customer ' || :giver \gset
SELECT id AS target FROM bank_customer WHERE name = 'customer ' || :taker \gset
SELECT cents AS savings FROM bank_savings WHERE customer = :source FOR UPDATE \gset
-- Locking both rows in one order avoids a deadlock with the opposite move.
SELECT sum(cents) FILTER (WHERE customer = :source) AS checking
FROM (SELECT * FROM bank_checking WHERE customer IN (:source, :target)
      ORDER BY customer FOR UPDATE) AS locked \gset
\set total :savings + :checking
UPDATE bank_savings SET cents = 0 WHERE customer = :source;
UPDATE bank_checking SET cents = CASE WHEN customer = :target THEN cents + :total ELSE 0 END
WHERE customer IN (:source, :target);
COMMIT;
