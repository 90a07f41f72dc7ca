\set room random(1, 10)
BEGIN;
SELECT id FROM meeting_room WHERE id = :room FOR UPDATE;
SELECT max(slot) + 1 AS slot FROM room_booking WHERE room_id = :room \gset
INSERT INTO room_booking VALUES (:room, :slot);
COMMIT;
