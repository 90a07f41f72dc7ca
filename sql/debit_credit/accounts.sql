-- pgconc fills this table by COPY, with 100,000 rows for each unit of scale.
CREATE TABLE pgbench_accounts (
  aid int NOT NULL,
  bid int,
  abalance int DEFAULT 0,
  filler char(84) DEFAULT ''
);
