"""Scripts that run once, at a time of each run."""

import pytest

TABLE = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);"


def load(pgconc):
    script = pgconc.write("add.sql", "UPDATE t SET n = n + 1")
    return ["--setup", pgconc.write("setup.sql", TABLE), "-f", script, "-c", 2]


def test_two_migrations_are_compared_by_their_standstills(pgconc, once):
    pgconc.write("locking.sql", "BEGIN;\nLOCK t;\n\\sleep 600 ms\nCOMMIT;")
    pgconc.write("gentle.sql", "SELECT pg_sleep(0.6)")
    options = [*once, *load(pgconc), "-T", "1600ms", "--at", "400ms=locking.sql,gentle.sql"]
    locking, gentle = (cell["runs"][0]["events"][0] for cell in pgconc.json(*options)["cells"])
    assert (locking["what"], locking["error"]) == ("locking.sql", None)
    assert min(locking["length_ms"], gentle["length_ms"], locking["standstill_ms"] + 10) >= 600
    assert gentle["standstill_ms"] < locking["standstill_ms"]
    assert locking["during"]["tps"] < min(locking["before"]["tps"], gentle["during"]["tps"])
    pgconc("report", "-o", "page.html")
    assert ">locking.sql</text>" in (pgconc.folder / "page.html").read_text()


@pytest.mark.parametrize("scheduler", ["--clients", "--threads"])
def test_a_standstill_within_one_interval_is_seen(pgconc, once, scheduler):
    # The intervals of this run are 100 ms long.
    pgconc.write("brief.sql", "BEGIN;\nLOCK t;\n\\sleep 60 ms\nCOMMIT;")
    options = [*once, *load(pgconc)[:-2], scheduler, 3, "-T", "1s", "--at", "305ms=brief.sql"]
    (cell,) = pgconc.json(*options)["cells"]
    assert cell["runs"][0]["events"][0]["standstill_ms"] > 25


def test_an_event_runs_once_in_each_run_and_its_error_is_kept(pgconc, database):
    database.query("CREATE SEQUENCE times")
    pgconc.write("event.sql", "SELECT nextval('public.times');\nSELECT 1 / 0;")
    options = ["--dsn", database.dsn, "--isolation", "serializable", "--repetitions", 2, "--yes"]
    options += [*load(pgconc), "-T", "500ms", "--at", "0s=event.sql"]
    (cell,) = pgconc.json(*options, status=1)["cells"]
    assert ["22012" in run["events"][0]["error"] for run in cell["runs"]] == [True, True]
    assert database.value("SELECT last_value FROM times") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-T", "1s", "--at", "2s=crash"], "2s"),
        (["-T", "2s", "--at", "1s=missing.sql"], "missing.sql"),
        (["-T", "2s", "--at", "soon=crash"], "soon"),
        (["-T", "2s", "--at", "1s=failover"], "--replicas"),
    ],
)
def test_an_event_that_cannot_happen_is_refused(pgconc, options, cause):
    assert cause in pgconc(*load(pgconc), *options, status=2).stderr
