-- every customer has both accounts, and no savings are negative
SELECT count(*) = :rows AND min(s.cents) >= 0, count(*) AS customers, min(s.cents) AS least_savings
FROM bank_savings AS s JOIN bank_checking USING (customer);
