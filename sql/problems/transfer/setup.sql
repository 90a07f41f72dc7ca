-- On 10 connections, 100 accounts hardly ever deadlock, and 10 do little else.
CREATE TABLE transfer_account (id int PRIMARY KEY, balance bigint NOT NULL, entries bigint NOT NULL);
INSERT INTO transfer_account SELECT id, 1000, 0 FROM generate_series(1, 25) AS id;
