"""What a crash or a failover loses, counted by the ledger and by other means."""

import json
import os
import re

import pytest
from conftest import Server, wait_for

LEDGER = ["--task", "commit_ledger", "--isolation", "read_committed", "--repetitions", 1, "-c", 4]
# The rows that are there, in words that no part of pgconc's own count has a hand in.
COUNT_ROWS = "-- rows\nSELECT false, count(*) AS present FROM commit_ledger;"


def lose(pgconc, scratch, *options):
    """The ledger of one run, which must agree with the table and leave nothing behind."""
    check = pgconc.write("count.sql", COUNT_ROWS)
    results = pgconc.json(
        *LEDGER, "-T", "2s", "--check", check, *options, env={"TMPDIR": str(scratch)}, status=3
    )
    (cell,) = results["cells"]
    (run,) = cell["runs"]
    (failed,) = (each for each in cell["checks"] if not each["ok"])
    present = int(re.search(r"present\D+(\d+)", failed["detail"])[1])
    ledger = run["ledger"]
    assert ledger["acknowledged"] >= run["committed"] > 0
    assert ledger["lost"] == ledger["acknowledged"] + ledger["unknown_committed"] - present
    assert os.listdir(scratch) == []
    assert not [each for each in processes() if str(scratch) in each]
    return ledger


def processes():
    """The folder that each works in."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            yield os.readlink(f"/proc/{pid}/cwd")
        except OSError:
            continue


def test_a_crash_loses_commits_that_did_not_wait(pgconc, scratch):
    settings = ["--set", "synchronous_commit=off", "--set", "wal_writer_delay=10s"]
    ledger = lose(pgconc, scratch, "--at", "500ms=crash", *settings)
    assert ledger["lost"] > 0


def test_a_crash_loses_no_commit_that_waited(pgconc, scratch):
    assert lose(pgconc, scratch, "--at", "500ms=crash")["lost"] == 0


FAILOVER = ["--replicas", 1, "--replica-lag", "300ms", "--at", "300ms=failover"]


def test_a_failover_loses_what_an_asynchronous_standby_lacks(pgconc, scratch):
    ledger = lose(pgconc, scratch, *FAILOVER, "--set", "synchronous_commit=local")
    assert ledger["lost"] > 0
    assert ledger["lost_span_ms"] > 0


def test_a_failover_to_a_synchronous_standby_loses_nothing(pgconc, scratch):
    assert lose(pgconc, scratch, *FAILOVER)["lost"] == 0


def test_a_loss_that_the_settings_forbid_fails_a_check(pgconc, database, once):
    # Of the rows that are acknowledged, exactly three never arrive.
    database.query(
        """CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN CASE WHEN NEW.id IN (5, 6, 40) THEN NULL ELSE NEW END; END'"""
    )
    database.after_set_up(
        "pgconc.commit_ledger",
        """CREATE TRIGGER swallow BEFORE INSERT ON pgconc.commit_ledger
        FOR EACH ROW EXECUTE FUNCTION public.swallow()""",
    )
    results = pgconc.json(*once, "--task", "commit_ledger", "-c", 4, "-t", 25, status=3)
    (cell,) = results["cells"]
    assert [cell["runs"][0]["ledger"][key] for key in ("acknowledged", "lost")] == [100, 3]
    assert [each["detail"] for each in cell["checks"] if not each["ok"]] == [
        "3 of 100 acknowledged commits are missing"
    ]


def test_the_user_causes_the_failure_on_their_own_server(pgconc, pg_bin):
    with Server(pg_bin) as server:
        database = server.database()
        options = ["--dsn", database.dsn, "-t", 2000, "--reconnect-wait", "60s", "--format", "json"]
        process = pgconc.start(*LEDGER, "--rate", 4000, *options)
        wait_for(lambda: database.value("SELECT to_regclass('pgconc.commit_ledger')"), "the table")
        wait_for(lambda: database.value("SELECT count(*) FROM pgconc.commit_ledger"), "a commit")
        server.stop()
        server.start()
        results = json.loads(pgconc.finish(process).stdout)
    ledger = results["cells"][0]["runs"][0]["ledger"]
    assert ledger["lost"] == 0
    assert ledger["first_write_ms"] > 0
    assert "The server crashed during a run." in results["notes"]


@pytest.mark.parametrize("event", [["--at", "1s=crash"], FAILOVER])
def test_the_users_server_is_never_killed(pgconc, database, once, event):
    failed = pgconc(*once, "--task", "commit_ledger", "-T", "2s", *event, status=2)
    assert "throwaway" in failed.stderr
    assert database.value("SELECT count(*) FROM pg_namespace WHERE nspname = 'pgconc'") == 0
