\set number random(1, :rows)
BEGIN;
SELECT id FROM bank_customer WHERE name = 'customer ' || :number \gset
SELECT cents AS savings FROM bank_savings WHERE customer = :id;
SELECT cents AS checking FROM bank_checking WHERE customer = :id;
COMMIT;
