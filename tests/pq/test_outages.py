"""Connections that break or fall silent, and servers that restart or crash."""

import contextlib
import json
import os
import signal

import pytest
from conftest import CERTIFIED, Server, each_encryption, wait_for
from proxy import Proxy
from run_order import IN_PLAN_ORDER

pytestmark = pytest.mark.usefixtures("each_transport")

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
LOADS_COMMIT = b"COMMIT /* load */"


@pytest.fixture
def counted(pgconc):
    """Arguments for 4 clients that add 1 to a row 10 times, and a check of exactly that.

    From its 10th transaction on, the load waits for whoever holds advisory lock 1. No client can
    be done by then, however far it runs ahead.
    """
    pgconc.write("setup.sql", "CREATE TABLE t AS SELECT 0 AS n; CREATE SEQUENCE calls")
    pgconc.write(
        "count.sql",
        """BEGIN;
        SELECT pg_advisory_xact_lock_shared(1) WHERE nextval('calls') > 9;
        UPDATE t SET n = n + 1;
        COMMIT /* load */ WORK;""",
    )
    pgconc.write("check.sql", "SELECT n BETWEEN :committed AND :committed + :unknown, n FROM t")
    files = ["--task", "count.sql", "--setup", "setup.sql", "--check", "check.sql"]
    return [*ONCE, *files, "--clients", 4, "-t", 10, "--format", "json"]


@pytest.fixture(scope="module")
def own_server(pg_bin):
    with Server(pg_bin, **CERTIFIED) as server:
        yield server


def start_blocked(pgconc, database, *arguments):
    """Returns once all four clients wait for the test's lock."""
    database.query("SELECT pg_advisory_lock(1)")
    process = pgconc.start("--dsn", database.dsn, *arguments)
    wait_for(lambda: len(database.blocked()) == 4, "the clients to block")
    return process


def outcomes(cell):
    return tuple(cell["summary"][key] for key in ("committed", "failed", "unknown"))


@each_encryption
def test_terminated_backends_cost_only_the_transactions_in_flight(pgconc, database, counted):
    process = start_blocked(pgconc, database, *counted)
    pids = database.query(
        "SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name LIKE 'pgconc%'"
    )
    wait_for(lambda: not {pid for pid, _ in pids} & set(database.blocked()), "them to end")
    database.query("SELECT pg_advisory_unlock(1)")
    finished = pgconc.finish(process, status=1)
    (cell,) = json.loads(finished.stdout)["cells"]
    assert outcomes(cell) == (36, 4, 0)
    assert cell["errors"][0]["sqlstate"] == "57P01"
    assert sum(outage["connections"] for outage in cell["runs"][0]["outages"]) == 4
    assert "4 connections lost: terminating connection" in finished.stderr
    assert database.value("SELECT to_regnamespace('pgconc') IS NULL")


def test_an_outage_is_in_the_time_series_and_its_chart(pgconc, database, once):
    database.query("CREATE SEQUENCE calls")
    die = "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60) WHERE nextval('calls') = 3"
    arguments = ["-f", pgconc.write("s.sql", die), "-c", 2, "-T", "1s", "-o", "r.html"]
    (cell,) = pgconc.json(*once, *arguments, status=1)["cells"]
    (run,) = cell["runs"]
    (outage,) = run["outages"]
    (point,) = (point for point in run["series"] if point["unknown"])
    assert point["start_ms"] <= outage["start_ms"] <= point["start_ms"] + point["length_ms"]
    assert ">outage<" in (pgconc.folder / "r.html").read_text()
    assert "1 commit of unknown outcome" in " ".join(pgconc("report").stdout.split())


@each_encryption
@pytest.mark.parametrize("how", ["restart", "crash"])
def test_the_run_and_the_plan_go_on_when_the_server_is_back(
    pgconc, own_server, counted, how, tls_version
):
    database = own_server.database(tls_version=tls_version)
    process = start_blocked(
        pgconc, database, *counted, "--protocol", "prepared,simple", *IN_PLAN_ORDER
    )
    if how == "crash":
        os.kill(database.blocked()[0], signal.SIGKILL)
    else:
        own_server.stop(signal.SIGINT)
        own_server.start()
    results = json.loads(pgconc.finish(process, status=1).stdout)
    hit, later = results["cells"]
    assert hit["summary"]["failed"] + hit["summary"]["unknown"] >= 1
    assert sum(outcomes(hit)) == 40
    assert hit["runs"][0]["outages"]
    assert outcomes(later) == (40, 0, 0)
    assert any("crashed" in note for note in results["notes"]) == (how == "crash")
    assert hit["runs"][0]["server"]["wal_bytes"] is None
    assert later["runs"][0]["server"]["wal_bytes"] > 0


def test_what_a_crash_took_is_blamed_on_the_crash(pgconc, own_server, counted):
    database = own_server.database()
    process = start_blocked(pgconc, database, *counted, "--unlogged")
    os.kill(database.blocked()[0], signal.SIGKILL)
    assert "the server crashed" in pgconc.finish(process, status=3).stderr


def test_a_server_that_stays_away_fails_the_cell_and_keeps_the_finished(pgconc, pg_bin, counted):
    pgconc.write("first.sql", "SELECT 1")
    with Server(pg_bin) as server:
        database = server.database()
        tasks = ["--task", "first.sql,count.sql,select_single,select_many", *IN_PLAN_ORDER]
        arguments = [each for each in counted if each not in ("--task", "count.sql")]
        database.dsn += " connect_timeout=1"
        database.query("SELECT pg_advisory_lock(1)")
        process = pgconc.start("--dsn", database.dsn, *arguments, *tasks, "-o", "r.json")
        wait_for(lambda: len(database.blocked()) == 4, "the clients to block")
        assert json.loads((pgconc.folder / "r.json").read_text())["cells"][0]["status"] == "ok"
        server.stop()
        # The check fails after first.sql, which takes precedence.
        results = json.loads(pgconc.finish(process, status=3).stdout)
    assert [cell["status"] for cell in results["cells"]] == ["ok", "failed", "failed", "pending"]
    assert "could not be made again within 3s" in results["cells"][1]["error"]
    assert "pgconc drop" in results["notes"][-1]


@each_encryption
@pytest.mark.parametrize(("fault", "applied"), [("cut before", 39), ("cut after", 40)])
def test_a_cut_commit_is_unknown_and_its_locks_are_freed(pgconc, database, counted, fault, applied):
    with Proxy(database, LOADS_COMMIT, fault, skip=5) as proxy:
        finished = pgconc("--dsn", proxy.dsn, *counted, "-M", "simple", "--keep-schema", status=1)
    (cell,) = json.loads(finished.stdout)["cells"]
    assert outcomes(cell) == (39, 0, 1)
    assert database.value("SELECT n FROM pgconc.t") == applied


@pytest.mark.parametrize(("extra", "status"), [(0, 1), (1, 3)])
def test_a_built_in_check_allows_for_just_the_unknown(pgconc, database, extra, status):
    tampering = f"UPDATE pgconc.update_single_row SET value = value + {extra} WHERE id = 2"
    database.after_set_up("pgconc.update_single_row", tampering)
    # The set-up's and the probes' own come before the load's 50th.
    with Proxy(database, b"COMMIT", "cut after", skip=50) as proxy:
        task = ["--task", "update_single_row", "-c", 2, "-t", 50, "-M", "simple"]
        (cell,) = pgconc.json("--dsn", proxy.dsn, *ONCE, *task, status=status)["cells"]
    assert outcomes(cell) == (99, 0, 1)


@pytest.mark.parametrize("tls_version", [None, "TLSv1.2"])
def test_a_silent_link_is_replaced_while_those_it_blocks_are_not(pgconc, database, counted):
    with Proxy(database, LOADS_COMMIT, "swallow", skip=5) as proxy:
        finished = pgconc("--dsn", proxy.dsn, *counted, "-M", "simple", status=1)
    (cell,) = json.loads(finished.stdout)["cells"]
    assert outcomes(cell) == (39, 0, 1)
    (outage,) = cell["runs"][0]["outages"]
    assert outage["connections"] == 1
    assert "stopped answering" in outage["cause"]


@pytest.mark.parametrize("tls_version", [None, "TLSv1.3"])
def test_a_link_that_falls_silent_within_a_large_result_is_replaced(pgconc, database):
    script = pgconc.write("s.sql", "BEGIN; SELECT repeat('large', 2000000); COMMIT")
    with Proxy(database, b"'large'", "swallow after") as proxy:
        load = ["-f", script, "-c", 1, "-t", 2, "-M", "simple", "-r"]
        (cell,) = pgconc.json("--dsn", proxy.dsn, *ONCE, *load, status=1)["cells"]
    assert outcomes(cell) == (1, 1, 0)
    assert [statement["failed"] for statement in cell["statements"]] == [0, 1, 0]
    assert "stopped answering" in cell["runs"][0]["outages"][0]["cause"]


# What pgconc sends while it does each.
PHASES = {
    "connecting": b"pgconc\0",
    "setting up": b"CREATE TABLE pgbench_branches",
    "loading": b"\n5000\t1\n",
    "preparing": b"UPDATE pgbench_tellers SET tbalance = tbalance + $1",
    "checking": b"AS wrong",
    "cleaning up": b"DROP schema",
}


def test_silence_hangs_no_phase(pgconc, server):
    """They run side by side, since each must wait for a timeout."""
    with contextlib.ExitStack() as stack:
        processes = {}
        for number, (phase, trigger) in enumerate(PHASES.items()):
            proxy = stack.enter_context(Proxy(server, trigger, "swallow"))
            task = ["--task", "tpcb", "-c", 1, "--schema", f"silent_{number}"]
            processes[phase] = pgconc.start("--dsn", proxy.dsn, *ONCE, *task)
        for phase, process in processes.items():
            finished = pgconc.finish(process, status=0 if phase == "cleaning up" else 1)
            said = " ".join((finished.stdout + finished.stderr).split())
            assert ("timeout expired" if phase == "connecting" else "stopped answering") in said
    server.query("DROP SCHEMA silent_5")


def test_a_server_that_falls_silent_fails_a_run_by_count(pgconc, database, counted):
    with Proxy(database, LOADS_COMMIT, "swallow all", skip=5) as proxy:
        dsn = proxy.dsn + " connect_timeout=1"
        finished = pgconc("--dsn", dsn, *counted, "-M", "simple", "--keep-schema", status=1)
    assert "stopped answering" in json.loads(finished.stdout)["cells"][0]["error"]


def test_ctrl_c_writes_every_file_though_the_server_is_silent(pgconc, database, counted):
    with Proxy(database, LOADS_COMMIT, "swallow all", skip=45) as proxy:
        files = ["-o", "r.html", "-o", "r.csv", "--repetitions", 2]
        process = pgconc.start(
            "--dsn", proxy.dsn + " connect_timeout=0", *counted, "-M", "simple", *files
        )
        assert proxy.struck.wait(60)
        process.send_signal(signal.SIGINT)
        results = json.loads(pgconc.finish(process, status=130).stdout)
    assert outcomes(results["cells"][0]) == (40, 0, 0)
    assert "pgconc drop" in results["notes"][-1]
    assert all("count" in (pgconc.folder / name).read_text() for name in ("r.html", "r.csv"))
