-- A commit of unknown outcome may have added 1 too, which is no damage.
SELECT greatest(:committed - value, 0) FROM hot_counter;
