\set number random(1, :rows)
BEGIN;
SELECT id FROM bank_customer WHERE name = 'customer ' || :number \gset
UPDATE bank_checking SET cents = cents + 130 WHERE customer = :id;
COMMIT;
