"""Backups, archivers and logical consumers take WAL as standbys do, but may come and go."""

import contextlib
import json
import subprocess

import pytest
from conftest import Server, clean_environment, wait_for

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
GATED = "SELECT pg_advisory_xact_lock_shared(1); SELECT pg_logical_emit_message(true, '', '');"


@pytest.fixture(scope="module")
def source(pg_bin):
    with Server(pg_bin, wal_level="logical") as server:
        database = server.database()
        database.query("CREATE ROLE plain LOGIN")
        database.query("SELECT pg_create_logical_replication_slot('changes', 'pgoutput')")
        database.query("CREATE PUBLICATION everything FOR ALL TABLES")
        yield server


@contextlib.contextmanager
def consuming(server, folder, program):
    """Keeps `program` connected as a consumer of the server's WAL."""
    database = server.database()
    senders = "SELECT count(*) FROM pg_stat_replication WHERE state IN ('streaming', 'backup')"
    arguments = {
        "pg_recvlogical": "-d postgres -S changes --start -f changes -o proto_version=1"
        " -o publication_names=everything",
        "pg_receivewal": "-D . --synchronous",
        "pg_basebackup": "-D copy -c fast --max-rate 32k -d application_name=nightly",
    }[program].split()
    command = [server.pg_bin / program, "-h", server.folder, "-U", "postgres", *arguments]
    # The backup's second process, which streams the WAL, ends with its sender.
    quiet = {"stderr": subprocess.DEVNULL, "env": clean_environment()}
    process = subprocess.Popen(command, cwd=folder, **quiet)
    try:
        wanted = 2 if program == "pg_basebackup" else 1
        wait_for(lambda: database.value(senders) == wanted, program)
        yield
    finally:
        process.kill()
        process.wait()
        ended = "SELECT pg_terminate_backend(pid) FROM pg_stat_replication"
        wait_for(lambda: not database.query(ended), "the senders to end")
        database.close()


def run_while_it_leaves(pgconc, server, program, role, status=0):
    database = server.database()
    database.query("SELECT pg_advisory_lock(1)")
    with consuming(server, pgconc.folder, program):
        load = ["-f", pgconc.write("s.sql", GATED), "-c", 1, "--format", "json"]
        process = pgconc.start("--dsn", f"{database.dsn} user={role}", *ONCE, *load)
        wait_for(database.blocked, "the run")
    database.close()
    (cell,) = json.loads(pgconc.finish(process, status).stdout)["cells"]
    return cell


@pytest.mark.parametrize(
    ("program", "role"),
    [
        ("pg_recvlogical", "postgres"),
        ("pg_recvlogical", "plain"),
        ("pg_receivewal", "postgres"),
        ("pg_receivewal", "plain"),
        ("pg_basebackup", "postgres"),
    ],
)
def test_one_that_leaves_during_a_run_was_no_standby(pgconc, source, program, role):
    cell = run_while_it_leaves(pgconc, source, program, role)
    assert (cell["summary"]["committed"], cell["replication"]) == (1, None)


def test_a_logical_subscriber_is_no_standby(pgconc, source, pg_bin):
    database = source.database()
    with Server(pg_bin) as subscriber:
        subscribe = f"CREATE SUBSCRIPTION copy CONNECTION '{database.dsn}' PUBLICATION everything"
        subscriber.database().query(subscribe)
        # It reports a replay position, as a standby does.
        wait_for(
            lambda: database.query("SELECT 1 FROM pg_stat_replication WHERE replay_lsn > '0/0'"),
            "it",
        )
        script = ["-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1]
        (cell,) = pgconc.json("--dsn", database.dsn, *ONCE, *script)["cells"]
    wait_for(lambda: not database.query("TABLE pg_stat_replication"), "its sender to end")
    assert cell["replication"] is None


@pytest.mark.parametrize("role", ["postgres", "plain"])
def test_one_that_commits_wait_for_is_missed(pgconc, pg_bin, role):
    with Server(pg_bin, synchronous_standby_names="pg_receivewal") as server:
        server.database().query("SET synchronous_commit = local; CREATE ROLE plain LOGIN")
        cell = run_while_it_leaves(pgconc, server, "pg_receivewal", role, status=1)
    assert cell["error"] == "the standby 'pg_receivewal' died or stopped streaming"
