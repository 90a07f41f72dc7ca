-- the finished jobs equal the commits
SELECT count(*) BETWEEN :committed AND :committed + :unknown, count(*) AS finished
FROM finished_job;
