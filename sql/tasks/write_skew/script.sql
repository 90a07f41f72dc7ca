\set room random(1, 10)
BEGIN;
SELECT max(slot) + 1 AS slot FROM room_booking WHERE room_id = :room \gset
INSERT INTO room_booking VALUES (:room, :slot);
COMMIT;
