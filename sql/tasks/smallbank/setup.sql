-- After SmallBank (Alomari, Cahill, Fekete and Röhm, ICDE 2008). Each customer has two accounts.
CREATE TABLE bank_customer (name text PRIMARY KEY, id int NOT NULL UNIQUE);
CREATE TABLE bank_savings (customer int PRIMARY KEY, cents bigint NOT NULL) WITH (fillfactor = 50);
CREATE TABLE bank_checking (customer int PRIMARY KEY, cents bigint NOT NULL) WITH (fillfactor = 50);
INSERT INTO bank_customer SELECT 'customer ' || id, id FROM generate_series(1, :rows) AS id;
INSERT INTO bank_savings SELECT id, 10000 FROM bank_customer ORDER BY id;
INSERT INTO bank_checking SELECT id, 10000 FROM bank_customer ORDER BY id;
