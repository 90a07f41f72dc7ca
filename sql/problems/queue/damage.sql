-- Every job that was ever added should be in just one of the tables, once.
SELECT abs(10000 + (SELECT count(*) FROM finished_job) - count(DISTINCT id))  -- lost
       + count(*) - count(DISTINCT id)                                        -- done twice
FROM (SELECT id FROM waiting_job UNION ALL SELECT id FROM finished_job) AS jobs;
