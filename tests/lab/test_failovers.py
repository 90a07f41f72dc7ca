"""A target with several servers: each run is credited to those that it was on."""

import contextlib
import json
import signal
import socket

import pytest
from conftest import Server, wait_for
from standby import Standby

LEVEL = ["--isolation", "read_committed"]
STREAMING = "SELECT count(*) FROM pg_stat_replication WHERE replay_lsn = pg_current_wal_flush_lsn()"


def prepare(server, first_call=1):
    """The load's 5th transaction, which is in its second run, waits for the test's lock."""
    database = server.database()
    database.query(f"CREATE TABLE seen (); CREATE SEQUENCE calls START {first_call}")
    database.query("SELECT pg_advisory_lock(1)")
    return database


def start_blocked(pgconc, database, hosts, *arguments, stays=True):
    """Four runs of three transactions."""
    # A server that stops may end the lock's holder a moment before the transaction that waits.
    script = f"""BEGIN;
        SELECT pg_advisory_xact_lock_shared(1), pg_sleep({50 * stays}) WHERE nextval('calls') = 5;
        INSERT INTO seen DEFAULT VALUES;
        COMMIT;"""
    dsn = f"host={','.join(map(str, hosts))} user=postgres target_session_attrs=read-write"
    load = ["-f", pgconc.write("s.sql", script), "-c", 1, "-t", 3, "--repetitions", 4]
    process = pgconc.start("--dsn", dsn, *LEVEL, *load, "-o", "r.json", *arguments)
    wait_for(database.blocked, "the second run")
    return process


def finish(pgconc, process, status=0):
    """The report on one line, the results, and the server of each run."""
    report = " ".join(pgconc.finish(process, status).stdout.split())
    results = json.loads((pgconc.folder / "r.json").read_text())
    return report, results, [run["server_name"] for run in results["cells"][0]["runs"]]


def name_of(folder):
    return f"postgres@{folder}:5432/postgres"


def test_runs_after_the_first_host_stops_name_the_second(pgconc, pg_bin):
    with Server(pg_bin) as first, Server(pg_bin, synchronous_commit="off") as second:
        other = prepare(second, first_call=100)
        process = start_blocked(pgconc, prepare(first), [first.folder, second.folder])
        first.stop(signal.SIGINT)
        report, results, servers = finish(pgconc, process, status=1)
        assert other.value("SELECT count(*) FROM seen") == 1 + 3 + 3
    a, b = name_of(first.folder), name_of(second.folder)
    assert servers == [a, f"{a} and {b}", b, b]
    assert f"run 1 was on {a}; run 2 was on {a} and {b}; runs 3 to 4 were on {b}" in report
    assert f"The server changed during the job, from {a} to {b}." in results["notes"]
    assert "than at the start of the job: synchronous_commit=off" in report
    assert "crash" not in report


def test_another_server_at_the_same_address_is_no_restart(pgconc, pg_bin, scratch):
    address = scratch / "db"
    with Server(pg_bin) as first, Server(pg_bin) as second:
        prepare(second, first_call=100)
        address.symlink_to(first.folder)
        process = start_blocked(pgconc, prepare(first), [address])
        address.unlink()
        address.symlink_to(second.folder)
        first.stop()
        report, _, servers = finish(pgconc, process, status=1)
    assert servers[0] == name_of(address)
    assert servers[2:] == [name_of(address) + " (server 2 at that address)"] * 2
    assert "crash" not in report


@pytest.mark.parametrize("synchronous", [False, True])
def test_a_promoted_standby_is_a_change_of_primary(pgconc, pg_bin, synchronous):
    with Server(pg_bin) as primary:
        database = prepare(primary)
        if synchronous:
            # The standby inherits this, and has no standby of its own.
            database.query("ALTER SYSTEM SET synchronous_standby_names = 'spare'")
        with Standby(primary) as standby:
            database.query("SELECT pg_reload_conf()")
            wait_for(lambda: database.value(STREAMING), "the standby")
            hosts = [primary.folder, f"{standby.folder} connect_timeout=2"]
            process = start_blocked(pgconc, database, hosts)
            primary.stop(signal.SIGINT)
            assert standby.database().value("SELECT pg_promote()")
            report, results, servers = finish(pgconc, process, status=1)
    a, b = name_of(primary.folder), name_of(standby.folder)
    assert "not streaming" not in report and "crash" not in report
    if synchronous:
        assert servers == [a]
        assert f"{b} has fewer standbys streaming" in results["cells"][0]["error"]
    else:
        assert servers == [a, f"{a} and {b}", b, b]
        assert f"The primary changed during the job, from {a} to {b}." in report
        assert "The number of standbys went from 1 to 0." in report


def test_the_load_stays_with_its_set_up_when_the_first_host_comes_back(pgconc, pg_bin):
    with Server(pg_bin) as first, Server(pg_bin) as second:
        prepare(first, first_call=100)
        first.stop(signal.SIGINT)
        database = prepare(second)
        process = start_blocked(pgconc, database, [first.folder, second.folder], stays=False)
        first.start()
        database.query("SELECT pg_advisory_unlock(1)")
        report, _, servers = finish(pgconc, process)
        assert database.value("SELECT count(*) FROM seen") == 12
    assert servers == [name_of(second.folder)] * 4
    assert "was on" not in report


def test_a_silent_first_host_cuts_no_healthy_connection_and_is_tried_once(pgconc, database):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"host=127.0.0.1,{database.host} port={silent.getsockname()[1]},5432"
        script = ["-f", pgconc.write("s.sql", "SELECT pg_sleep(5)"), "-c", 2, "--repetitions", 1]
        dsn = f"{database.dsn} {hosts} connect_timeout=2"
        (cell,) = pgconc.json("--dsn", dsn, *LEVEL, *script)["cells"]
        silent.setblocking(False)
        tries = 0
        with contextlib.suppress(BlockingIOError):
            while True:
                silent.accept()[0].close()
                tries += 1
    assert (cell["summary"]["committed"], cell["runs"][0]["outages"], tries) == (2, [], 1)


def test_under_pgbenchs_rules_a_lost_standby_does_not_end_the_run(pgconc, pg_bin):
    script = pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1);")
    with Server(pg_bin) as primary, Standby(primary) as standby:
        database = primary.database()
        database.query("SELECT pg_advisory_lock(1)")
        wait_for(lambda: database.value(STREAMING), "the standby")
        process = pgconc.start("pgbench", "-nf", script, database.dsn)
        wait_for(database.blocked, "the client to block")
        standby.stop()
        wait_for(lambda: not database.query("TABLE pg_stat_replication"), "the loss")
        database.query("SELECT pg_advisory_unlock(1)")
        done = pgconc.finish(process)
    assert "actually processed: 10/10" in done.stdout
    assert "During the run" in done.stderr
