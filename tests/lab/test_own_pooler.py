"""--pooler and --pool-size: a PgBouncer before the throwaway cluster."""

import signal
from pathlib import Path

import pytest
from conftest import wait_for

ONCE = ["--isolation", "serializable", "--repetitions", 1]


def test_the_pool_bounds_the_backends_and_its_queue_is_told_apart(pgconc):
    setup = pgconc.write("setup.sql", "CREATE TABLE seen (pid int, settings text)")
    script = """INSERT INTO seen SELECT pg_backend_pid(), concat_ws(' ',
        current_setting('transaction_isolation'), current_setting('work_mem'),
        current_setting('TimeZone')) FROM pg_sleep(0.05)"""
    check = """SELECT count(DISTINCT pid) <= 6
        AND bool_and(settings = 'serializable 7MB Asia/Tokyo') FROM seen"""
    job = ["--setup", setup, "-f", pgconc.write("s.sql", script), "-c", 6, "-t", 4]
    job += ["--check", pgconc.write("check.sql", check)]
    job += ["--set", "work_mem=7MB", "--set", "timezone=Asia/Tokyo"]
    results = pgconc.json(*ONCE, *job, "--pooler", "off,session,transaction", "--pool-size", "2,6")
    cells = {(cell["pooler"], cell["pool_size"]): cell for cell in results["cells"]}
    assert "each of the 6 connections keeps one" in cells.pop(("session", 2))["error"]
    assert list(cells) == [("off", None), ("session", 6), ("transaction", 2), ("transaction", 6)]
    for cell in cells.values():
        assert (cell["summary"]["committed"], cell["runs"][0]["server_name"]) == (24, "throwaway")
    assert cells["off", None]["summary"]["pooler_wait_ms"] is None
    # Four of the six clients queue for two backends, and each sleep is time in the server.
    assert "PgSleep" in [wait["event"] for wait in cells["transaction", 2]["waits"]]
    small = cells["transaction", 2]["summary"]
    assert small["elapsed_ms"]["mean"] >= 600
    assert 25 < small["pooler_wait_ms"] < small["service_ms"]["mean"] - 45
    assert "where a transaction's time goes" in pgconc("report").stdout


def test_a_search_finds_the_smallest_pool_that_passes(pgconc):
    backends = "FROM pg_stat_activity WHERE backend_type = 'client backend'"
    # pgconc's own connection is one of them.
    script = pgconc.write("s.sql", f"SELECT 1 / (count(*) > 5 OR :client_id > 0)::int {backends}")
    search = ["--tune", "pool-size=1..16", "--require", "failed=0", "--sample-interval", 0]
    done = pgconc(*ONCE, "-f", script, "-c", 16, "-t", 1, *search)
    assert "serializable needs pool size 5" in done.stdout
    results = pgconc.json("report")
    assert results["cells"][results["tunings"][0]["first_miss"]]["pool_size"] == 4


def test_the_pooler_has_no_port_and_ends_with_a_killed_pgconc(pgconc):
    process = pgconc.start(*ONCE, "--task", "simple_insert", "--pool-size", 2, "-T", "1h")
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")

    def pooler():
        for child in children.read_text().split():
            try:
                words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            except OSError:
                continue
            if words[1:2] and words[1].endswith("pgbouncer.ini"):
                return Path(f"/proc/{child}/cmdline"), Path(words[1]).read_text()

    def has_ended(command):
        try:
            return command.read_text() == ""
        except OSError:
            return True

    command, configuration = wait_for(pooler, "PgBouncer to start")
    assert "\nlisten_addr =\n" in configuration
    process.send_signal(signal.SIGKILL)
    wait_for(lambda: has_ended(command), "PgBouncer to end")


def test_a_missing_pooler_is_named_with_its_package(pgconc):
    done = pgconc(
        *ONCE,
        "--task",
        "simple_insert",
        "--pooler",
        "session",
        env={"PGBOUNCER": "/nowhere"},
        status=1,
    )
    assert "apt install pgbouncer" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pooler", "statement"], "pooler mode"),
        (["--pool-size", 0], "pool-size"),
        (["--pooler", "session", "-c", 50], "Raise --pool-size"),
        (["--pool-size", 5, "--dsn", "host=/nowhere"], "throwaway cluster"),
        (["--tune", "pool_size=1..9", "--dsn", "host=/nowhere"], "throwaway cluster"),
        (["--tune", "pool_size=1..9", "--pooler", "off"], "needs a pooler"),
        (["--tune", "pool_size=9..1"], "must rise"),
        (["--tune", "pool_size=1..9", "--rate", 9, "-T", "1s"], "--require"),
    ],
)
def test_a_pool_that_cannot_be_is_refused(pgconc, options, cause):
    assert cause in pgconc(*options, status=2).stderr
