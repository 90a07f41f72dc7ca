-- each commit changed two accounts
SELECT sum(entries) / 2.0 BETWEEN :committed AND :committed + :unknown, sum(entries) AS entries
FROM transfer_account;
