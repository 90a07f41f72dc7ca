-- The rule is one booking for each slot of a room. No constraint enforces it.
CREATE TABLE meeting_room (id int PRIMARY KEY);
CREATE TABLE room_booking (room_id int NOT NULL, slot bigint NOT NULL);
CREATE INDEX ON room_booking (room_id, slot);
INSERT INTO meeting_room SELECT generate_series(1, 10);

-- Earlier bookings give each room index pages of its own. Serializable watches whole pages, so in
-- an empty table every booking would conflict with those of all other rooms.
INSERT INTO room_booking
SELECT id, slot FROM meeting_room, generate_series(-499, 0) AS slot ORDER BY id, slot;
