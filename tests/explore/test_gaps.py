"""What was not tested never passes, and one script's trouble costs no other its answer."""

import csv
import io
import json
import os
import resource
import signal

import pytest
from conftest import ROOT, Server, wait_for
from exploring import SELL, STOCK, arguments, explore, names, untested, verdicts

TABLES = f"""{STOCK}
    CREATE TABLE note (id int PRIMARY KEY, body text, at timestamptz, token uuid);
    INSERT INTO note VALUES (1, '');
    CREATE FUNCTION close_note() RETURNS void LANGUAGE sql AS 'DELETE FROM note WHERE id = 0';
    CREATE FUNCTION add_table() RETURNS void LANGUAGE sql AS 'CREATE TABLE IF NOT EXISTS more ()';
"""
EDIT = "BEGIN;\nSELECT * FROM note \\gset\nUPDATE note SET {};\nCOMMIT;"
GAPS = {
    "fails": ("SELECT 1 / 0", "it never committed. It failed with: division by zero"),
    "rolls_back": ("BEGIN; DELETE FROM note; ROLLBACK;", "it never committed"),
    "finds_nothing": (
        "SELECT body FROM note WHERE id = 7;\nUPDATE note SET body = '' WHERE id = 7",
        "none of its statements found a row (finds_nothing.sql:1, finds_nothing.sql:2)",
    ),
    "half": (
        "UPDATE note SET body = 'a' WHERE id = 1;\nUPDATE note SET body = '' WHERE id = 7",
        "its UPDATE never found a row (half.sql:2)",
    ),
    "guarded": (
        "SELECT count(*) FROM note \\gset\n\\if :count = 0\nDELETE FROM note;\n\\endif",
        "it never changed a row",
    ),
    "calls": ("SELECT close_note()", "it never changed a row"),
    "misspelt": ("SELECT nothing FROM stock", 'misspelt.sql:1:1: column "nothing" does not exist'),
    "defines": ("CREATE TABLE more (n int)", "defines.sql:1:1: explore cannot undo"),
    "defines_within": ("SELECT add_table()", "changes the schema"),
    "large_object": ("SELECT lo_create(0)", "cannot compare large objects"),
    "miscounts": ("\\set n 1 / 0\nSELECT :n", "division by zero"),
    "hangs_up": ("SELECT pg_terminate_backend(pg_backend_pid())", "lost the connection"),
}


def test_each_gap_has_its_reason_and_the_rest_is_searched(pgconc, database):
    scripts = {name: text for name, (text, _) in GAPS.items()} | {"sell": SELL}
    level = ["--isolation", "read_committed"]
    found = explore(pgconc, database, TABLES, scripts, *level, status=1, plays=1500)
    reasons = untested(found)
    assert list(reasons) == list(GAPS)
    for name, (_, reason) in GAPS.items():
        assert reason in reasons[name]
    assert ["sell", "sell"] in [each["scripts"] for each in found["levels"][0]["counter_examples"]]


def test_a_gap_leaves_the_levels_undecided_in_every_output(pgconc, database):
    scripts = {"sell": SELL, "half": GAPS["half"][0]}
    found = explore(pgconc, database, TABLES, scripts, "-o", "r.csv", status=1, plays=400)
    assert verdicts(found) == ["anomaly", "undecided", "undecided"]
    assert found["lowest"] is None
    rows = csv.DictReader(io.StringIO((pgconc.folder / "r.csv").read_text()))
    assert [(row["verdict"], row["untested"]) for row in rows][1] == ("undecided", "half")
    report = pgconc("report").stdout
    assert "Undecided: half was not tested." in report and "Lowest level" not in report
    assert "Not tested: half: its UPDATE never found a row" in report
    pgconc("report", "--require", "anomalies=0", status=3)
    assert "are met" not in pgconc("report", "--require", "deadlocks=0", status=1).stdout


def test_a_requirement_is_not_met_on_tables_without_the_rows(pgconc, database):
    words = ["--require", "anomalies=0"]
    script = {"sell": SELL.replace(" \\gset", ";").replace(":units", "units")}
    found = explore(pgconc, database, STOCK + "TRUNCATE stock", script, *words, status=1, plays=99)
    assert verdicts(found) == ["undecided"] * 3
    assert found["choices"] == []


def test_pairs_that_the_search_did_not_reach_are_named(pgconc, database):
    scripts = {name: SELL for name in ("a", "b", "c")}
    found = explore(pgconc, database, STOCK, scripts, status=1, plays=100)
    assert untested(found)["c"].startswith("the search ended before it was played against")
    assert "none_found" not in verdicts(found)


def test_a_check_that_cannot_be_used_is_a_gap(pgconc, database):
    check = pgconc.write("c.sql", "-- stock is left\nSELECT count(*) > 0 FROM stokc")
    found = explore(pgconc, database, STOCK, {"sell": SELL}, "--check", check, status=1, plays=200)
    assert list(untested(found)) == ["stock is left"]


def test_a_column_that_cannot_be_compared_is_a_gap_unless_it_is_a_clock(pgconc, database):
    append = EDIT.format("body = :body || ' edited ' || clock_timestamp()")
    found = explore(pgconc, database, TABLES, {"append": append}, status=1, plays=200)
    assert "it reads and writes note.body" in untested(found)["append"]
    stamp = EDIT.format("at = now(), token = gen_random_uuid(), body = md5(now()::text)")
    found = explore(pgconc, database, TABLES, {"stamp": stamp}, plays=200)
    assert found["ignored_columns"] == ["note.at", "note.body", "note.token"]


def test_a_statement_that_never_ends_costs_only_its_own_answer(pgconc, database):
    scripts = {"nap": "SELECT pg_sleep(1000)", "sell": SELL}
    words = arguments(pgconc, STOCK, scripts, plays=200, budget="10s")
    found = pgconc.json(*words, "--dsn", database.dsn, status=1)["exploration"]
    assert "nap.sql:1:1: a statement did not end within" in untested(found)["nap"]
    assert names(found)[0] == ["lost update"]


@pytest.mark.parametrize("sleeper", ["script", "check"])
def test_the_budget_ends_any_wait(pgconc, database, sleeper):
    """Without that, this would outlast the deadline of the tests."""
    nap = "SELECT pg_sleep(1000 * :committed) IS NOT NULL"
    check = ["--check", pgconc.write("c.sql", nap)] if sleeper == "check" else []
    script = "SELECT pg_sleep(0.9);" * 200 if sleeper == "script" else SELL
    words = arguments(pgconc, STOCK, {"s": script}, budget="300ms")
    found = pgconc.json(*words, "--dsn", database.dsn, *check, status=1)["exploration"]
    assert "none_found" not in verdicts(found)
    assert ("s" if sleeper == "script" else "--check") in untested(found)


def test_a_huge_result_is_compared_by_its_digest(pgconc, database):
    scripts = {"wide": "SELECT repeat('x', 1000000) FROM generate_series(1, 400)"}

    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20,) * 2)

    words = [*arguments(pgconc, STOCK, scripts, plays=1), "--dsn", database.dsn]
    found = pgconc.json(*words, status=1, preexec_fn=little_memory)["exploration"]
    assert "the search ended before" in untested(found)["wide"]
    many = "SELECT units, n, repeat('x', 2000) FROM stock, generate_series(1, 600) n WHERE id = 1"
    scripts = {
        "twice": f"BEGIN; {many}; {many}; COMMIT;",
        "sell": "UPDATE stock SET units = units - 1 WHERE id = 1",
    }
    found = explore(pgconc, database, STOCK, scripts, "--isolation", "read_committed", plays=120)
    [example] = found["levels"][0]["counter_examples"]
    assert example["name"] == "read skew"
    assert example["steps"][1]["returned"] == "600 rows, first units = 50"


def test_the_findings_outlast_the_server(pgconc, pg_bin):
    nap = """SELECT units, pg_sleep(50 * (setting = 'serializable')::int)
        FROM stock, current_setting('transaction_isolation') AS setting WHERE id = 1"""
    with Server(pg_bin) as server:
        database = server.database()
        words = arguments(pgconc, STOCK, {"sell": SELL, "nap": nap}, budget="1000s")
        process = pgconc.start(*words, "--dsn", database.dsn)
        napping = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        [(pid,)] = wait_for(lambda: database.query(napping), "the second script")
        os.kill(pid, signal.SIGKILL)
        report = pgconc.finish(process, status=1).stdout
    assert "Lost update at read committed" in report and "lost the connection" in report


def test_an_exploration_of_the_first_release_opens_whole_and_shows_its_gaps(pgconc):
    path = ROOT / "tests/data/format-1/exploration.json"
    stored, read = json.loads(path.read_text())["exploration"], pgconc.json("report", path)
    assert [level.pop("verdict") for level in stored["levels"]][1:] == ["none_found"] * 2
    assert verdicts(read["exploration"]) == ["anomaly", "undecided", "undecided"]

    def assert_within(old, new):
        if isinstance(old, dict):
            for key in old:
                assert_within(old[key], new[key])
        elif isinstance(old, list):
            for pair in zip(old, new, strict=True):
                assert_within(*pair)
        else:
            assert old == new

    assert_within(stored, read["exploration"])
    report = pgconc("report", path, "--require", "deadlocks=0", status=1).stdout
    assert "Undecided: broken was not tested." in report and "units = 50" in report
