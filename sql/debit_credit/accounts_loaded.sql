ALTER TABLE pgbench_accounts ADD PRIMARY KEY (aid);

-- Made in the same transaction as the key, so a load that was cut short is never used again.
CREATE TABLE pgbench_accounts_loaded AS SELECT :scale AS scale;
