SELECT count(*) - count(DISTINCT (room_id, slot)) FROM room_booking;
