\set number random(1, :rows)
BEGIN;
SELECT id FROM bank_customer WHERE name = 'customer ' || :number \gset
UPDATE bank_savings SET cents = cents + 2020 WHERE customer = :id;
COMMIT;
