-- the new bookings equal the commits
SELECT count(*) BETWEEN :committed AND :committed + :unknown, count(*) AS bookings
FROM room_booking WHERE slot > 0;

-- no slot was skipped
SELECT count(*) = 0, count(*) AS rooms_with_gaps
FROM (SELECT FROM room_booking WHERE slot > 0
      GROUP BY room_id HAVING count(DISTINCT slot) <> max(slot)) AS rooms;
