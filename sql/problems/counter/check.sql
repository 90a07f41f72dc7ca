-- the counter moved, and by no more than the commits
SELECT value BETWEEN least(:committed, 1) AND :committed + :unknown, value FROM hot_counter;
