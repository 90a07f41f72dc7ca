\set number random(1, :rows)
BEGIN;
SELECT id FROM bank_customer WHERE name = 'customer ' || :number \gset
SELECT cents AS savings FROM bank_savings WHERE customer = :id \gset
SELECT cents AS checking FROM bank_checking WHERE customer = :id \gset
-- A check that the two accounts do not cover costs a penalty.
\set due CASE WHEN :savings + :checking < 500 THEN 600 ELSE 500 END
UPDATE bank_checking SET cents = cents - :due WHERE customer = :id;
COMMIT;
