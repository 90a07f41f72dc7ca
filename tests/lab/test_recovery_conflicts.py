"""Reads that a standby cancels are not the load's own conflicts."""

import json

from conftest import Server, wait_for
from standby import Standby

# Only the first attempt stays, so that the primary's change meets it.
READ = """BEGIN;
SELECT count(*) FROM t;
SELECT pg_sleep(50) WHERE NOT EXISTS (SELECT FROM t);
COMMIT;"""
READING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


def test_a_cancelled_read_is_a_recovery_conflict(pgconc, pg_bin):
    with Server(pg_bin) as primary:
        database = primary.database()
        database.query("CREATE TABLE t (n int)")
        database.query("ALTER SYSTEM SET max_standby_streaming_delay = 0")
        with Standby(primary) as standby:
            replica = standby.database()
            options = ["--dsn", replica.dsn, "--isolation", "read_committed", "--repetitions", 1]
            options += ["-f", pgconc.write("read.sql", READ), "-c", 1, "-t", 1, "--format", "json"]
            process = pgconc.start(*options)
            wait_for(lambda: replica.value(READING), "the read")
            database.query("BEGIN; LOCK t; INSERT INTO t VALUES (1); COMMIT")
            (cell,) = json.loads(pgconc.finish(process).stdout)["cells"]
    causes = cell["summary"]["retries_by_cause"]
    assert causes["recovery"] == cell["summary"]["retries"] > 0
    assert "recovery_conflicts" in [finding["id"] for finding in cell["findings"]]
