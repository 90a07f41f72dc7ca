BEGIN;
INSERT INTO simple_insert (client, value) VALUES (:client_id, 1);
COMMIT;
