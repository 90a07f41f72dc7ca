"""Stalls, overload and quick failures, as a user meets them: none makes a cell look better."""

import json

import pytest
from conftest import Server, wait_for

pytestmark = pytest.mark.usefixtures("each_transport")

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
# One statement takes a lock that the test holds, and so stands for a server that stalls.
STALLS_AFTER = "SELECT pg_advisory_xact_lock_shared(1) WHERE nextval('calls') > {};"


def test_arrivals_that_never_start_count_as_lower_bounds(pgconc, database, once):
    database.query("CREATE SEQUENCE calls; SELECT pg_advisory_lock(1)")
    script = ["-f", pgconc.write("s.sql", STALLS_AFTER.format(100)), "-c", 1, "--seed", 1]
    limits = ["-R", 200, "-T", "1500ms", "--require", "p90<50ms,failed<2%"]
    cell = pgconc.json(*once, *script, *limits, status=3)["cells"][0]
    summary = cell["summary"]
    assert summary["backlog"] > 150
    timed = sum(count for _, count in cell["histograms"]["latency"]["buckets"])
    assert timed == summary["committed"] + summary["cancelled"] + summary["backlog"]
    assert summary["latency_ms"]["p90"] > 700


@pytest.mark.parametrize("scheduler", ["-c", "-j"])
def test_clients_that_still_wait_for_the_server_count(pgconc, pg_bin, scheduler):
    script = ["-f", pgconc.write("s.sql", "SELECT nextval('calls');"), scheduler, 4]
    with Server(pg_bin) as server:
        database = server.database()
        database.query("CREATE SEQUENCE calls; CREATE ROLE app LOGIN SUPERUSER")
        given = ["--dsn", database.dsn, "-U", "app", "--connections", 4, "-T", "2s", *ONCE]
        limits = ["--require", "max<1s,failed<=4", "--format", "json"]
        running = pgconc.start(*given, *script, *limits, "--admin-dsn", database.dsn)
        wait_for(lambda: database.value("SELECT last_value FROM calls") > 20, "the load")
        database.query("ALTER ROLE app NOLOGIN")
        database.query(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'"
        )
        summary = json.loads(pgconc.finish(running, 3).stdout)["cells"][0]["summary"]
    assert summary["waiting"] == 4
    assert summary["latency_ms"]["max"] > 1000


def test_clients_that_never_get_a_connection_are_counted_and_named(pgconc, database, once):
    script = ["-f", pgconc.write("s.sql", "SELECT pg_sleep(0.05);"), "-j", 100, "--connections", 1]
    shown = pgconc(*once, *script, "-T", "500ms", "-o", "r.json").stdout
    run = json.loads((pgconc.folder / "r.json").read_text())["cells"][0]["runs"][0]
    assert run["never_ran"] == 100 - run["committed"] - run["drain"]["committed"] >= 90
    assert run["waiting"] == 99
    assert f"{run['never_ran']} of 100 clients never ran" in " ".join(shown.split())


def test_a_closing_sleep_ends_before_its_transaction_counts(pgconc, database, once):
    script = pgconc.write("s.sql", "SELECT 1;\n\\sleep 1 s")
    run = pgconc.json(*once, "-f", script, "-c", 10, "-T", "1900ms")["cells"][0]["runs"][0]
    assert (run["committed"], run["drain"]["committed"]) == (10, 10)


def test_quick_failures_lower_no_percentile_and_meet_no_limit(pgconc, database, once):
    database.query("""CREATE SEQUENCE calls; CREATE FUNCTION work(seconds float) RETURNS void AS $$
        BEGIN IF nextval('calls') % 10 <> 0 THEN RAISE serialization_failure; END IF;
        PERFORM pg_sleep(seconds); END $$ LANGUAGE plpgsql""")
    given = ["-f", pgconc.write("s.sql", "SELECT work(:seconds);"), "--max-tries", 1]
    given += [*once, "-c", 8, "-R", 400, "-t", 10]
    slow = pgconc.json(*given, "-D", "seconds=0.06")["cells"][0]["summary"]
    assert (slow["committed"], slow["failed"]) == (8, 72)
    assert slow["latency_ms"]["p50"] >= 59
    quick = [*given, "-D", "seconds=0", "--require"]
    missed = pgconc(*quick, "p50<30s", status=3).stdout
    assert "failed too often for p50<30s" in " ".join(missed.split())
    pgconc(*quick, "p50<30s,failed<=90%")


def test_a_run_by_count_has_a_series(pgconc, database, once):
    script = pgconc.write("s.sql", "SELECT pg_sleep(0.05);")
    run = pgconc.json(*once, "-f", script, "-c", 2, "-t", 7)["cells"][0]["runs"][0]
    assert len(run["series"]) >= 3
    assert sum(point["committed"] for point in run["series"]) == 14
    assert sum(point["length_ms"] for point in run["series"]) == pytest.approx(run["elapsed_ms"])
