"""What is said before a load writes to a user's own tables, and whom a failed check blames."""

import json
import os
import pty
import select
import signal

import pytest
from conftest import DEADLINE
from users_database import OBJECTS, dump, run

INSERT = "INSERT INTO orders (total) VALUES (1)"


@pytest.fixture
def shop(database):
    database.query(OBJECTS)
    return database


def warnings(finished):
    return [line for line in finished.stderr.splitlines() if "warning" in line]


def test_a_load_that_writes_is_announced_first_and_by_a_dry_run_too(pgconc, pg_bin, shop):
    target = ["--dsn", shop.dsn, "-t", 10]
    before = dump(pg_bin, shop)
    dry = run(pgconc, target, "--dry-run", script=INSERT)
    assert dump(pg_bin, shop) == before
    assert f"/{shop.name}" in dry.stdout
    real = run(pgconc, target, script=INSERT)
    (warning,) = warnings(real)
    assert warnings(dry) == [warning]
    assert all(part in warning for part in ("public.orders", "9 runs", "--copy-from", shop.name))
    assert real.stderr.index(warning) < real.stderr.index("[1/9]")
    assert "not independent" in " ".join(real.stdout.split())
    assert shop.value("SELECT count(*) FROM orders") == 1090


def test_a_dry_run_names_the_tables_that_the_server_would_write_to(pgconc, shop, once):
    shop.query("CREATE FUNCTION buy() RETURNS void LANGUAGE sql AS 'DELETE FROM lines'")
    for script, options, named in [
        ("UPDATE large SET total = :client_id WHERE id <= 1", [], "your table public.orders,"),
        ("WITH d AS (DELETE FROM lines RETURNING 1) TABLE d", [], "your table public.lines,"),
        ("SET search_path = staging; DELETE FROM orders", [], "your table staging.orders,"),
        ("DELETE FROM orders", ["--set", "search_path=staging"], "your table staging.orders,"),
        ("DELETE FROM orders", ["--schema", "staging"], "your table staging.orders,"),
        ("TRUNCATE :name", ["-M", "simple", "-D", "name=lines"], "your table public.lines,"),
        ("DO $$ BEGIN UPDATE lines l SET amount = 0; END $$", [], "your table public.lines,"),
        ("SELECT buy()", [], "calls public.buy, which may write"),
        ("SELECT twice(id), 'DELETE FROM lines' FROM orders FOR UPDATE", [], None),
        ("CREATE TEMP TABLE orders (total int); " + INSERT, [], None),
    ]:
        said = warnings(run(pgconc, once, "--dry-run", *options, script=script))
        assert (named in said[0]) if named else said == [], script


def test_a_dry_run_runs_no_set_up_and_tells_its_tables_from_the_users(pgconc, pg_bin, shop, once):
    before = dump(pg_bin, shop)
    shop.connect().cursor().execute("BEGIN; LOCK lines IN SHARE MODE")
    setup = "SELECT nextval('tickets'); TRUNCATE staging.orders; CREATE TABLE orders (total int)"
    script = f"{INSERT}; DELETE FROM lines"
    of_setup, of_load = warnings(run(pgconc, once, "--dry-run", script=script, setup=setup))
    assert "setup.sql will change your sequence public.tickets, table staging.orders." in of_setup
    assert "writes to your table public.lines, in 1 run" in of_load
    assert dump(pg_bin, shop) == before


def test_a_dry_run_succeeds_without_the_server(pgconc):
    finished = run(pgconc, ["--host", pgconc.folder, "--db", "shop"], "--dry-run", script=INSERT)
    assert "/shop" in finished.stdout
    assert "could not ask the server" in finished.stderr and "table orders" in finished.stderr


def test_what_a_set_up_hides_from_view_is_said_once_it_has_run(pgconc, shop, once):
    setup = "DO $$ BEGIN CREATE TABLE lines (amount int); END $$"
    script = f"DELETE FROM lines; {INSERT}"  # the DELETE finds no row
    (warning,) = warnings(run(pgconc, once, script=script, setup=setup, status=1))
    assert "writes to your table public.orders, in" in warning


def test_what_a_trigger_wrote_is_told_afterwards(pgconc, shop, once):
    if shop.connection.server_version < 150000:
        pytest.skip("its statistics come late")
    before, after = warnings(run(pgconc, once, script="DELETE FROM orders WHERE id = 1"))
    assert "cannot see beforehand" in before and "public.lines" not in before
    assert "public.lines" in after


def test_runs_are_independent_if_a_reset_restores_what_they_change(pgconc, shop, once):
    script = "INSERT INTO staging.orders VALUES (0, 0)"
    for reset, shared in [("DELETE FROM staging.orders", False), ("DELETE FROM lines", True)]:
        report = run(pgconc, once, "--repetitions", 2, script=script, reset=reset).stdout
        assert ("not independent" in " ".join(report.split())) == shared


@pytest.mark.parametrize(
    ("answer", "status", "rows"), [("y", 0, 1001), ("", 2, 1000), (None, 130, 1000)]
)
def test_on_a_terminal_it_asks(pgconc, shop, once, answer, status, rows):
    ours, theirs = pty.openpty()
    arguments = [*once, "-f", pgconc.write("s.sql", INSERT), "-c", 1]
    process = pgconc.start(*arguments, stdin=theirs, stderr=theirs)
    shown = b""
    while b"[y/N]" not in shown:
        assert select.select([ours], [], [], DEADLINE)[0]
        shown += os.read(ours, 4096)
    assert b"public.orders" in shown
    if answer is None:
        process.send_signal(signal.SIGINT)
    else:
        os.write(ours, answer.encode() + b"\n")
    pgconc.finish(process, status)
    assert shop.value("SELECT count(*) FROM orders") == rows
    pgconc(*arguments, "--yes", stdin=theirs, stderr=theirs)
    os.close(ours)
    os.close(theirs)


def test_a_check_changes_nothing(pgconc, pg_bin, shop, once):
    shop.query("CREATE FUNCTION ticket() RETURNS int LANGUAGE sql AS $$SELECT nextval('tickets')$$")
    before = dump(pg_bin, shop)
    for check, status, cause in [
        ("DELETE FROM orders \\; COMMIT \\; SELECT true;", 2, "check.sql:1:1: a check must change"),
        ("SELECT :text", 3, "cannot commit"),
        ("SELECT nextval('tickets') > 0", 3, "sequence public.tickets"),
        ("DELETE FROM lines \\; SELECT setval('tickets', 9) > 0", 3, "sequence public.tickets"),
        ("SET TRANSACTION READ WRITE \\; SELECT ticket() > 0", 3, "read-write"),
        ("SELECT ticket() > 0", 3, "no rollback undoes"),
        (INSERT + " RETURNING true", 3, "sequence public.orders_id_seq"),
        ("DELETE FROM orders \\; SELECT count(*) = 0 FROM lines", 0, ""),
    ]:
        pasted = ["-D", "text=1; DELETE FROM lines; COMMIT"] if ":text" in check else []
        assert cause in run(pgconc, once, *pasted, check=check, status=status).stderr, check
    assert dump(pg_bin, shop) == before


def test_a_check_may_advance_a_sequence_of_the_set_ups(pgconc, once):
    files = {"setup": "CREATE SEQUENCE s", "check": "SELECT nextval('s') = :committed + 1"}
    run(pgconc, once, script="SELECT nextval('s')", **files)


SOUND = "-- none is lost\nSELECT count(*) >= 10, count(*) AS left FROM staging.orders"


def test_a_level_is_not_blamed_for_what_another_broke(pgconc, shop):
    script = """DELETE FROM staging.orders
        WHERE id = 1 AND current_setting('transaction_isolation') = 'read committed'"""
    target = ["--dsn", shop.dsn, "--isolation", "read_committed,serializable", "-o", "r.json"]
    finished = run(pgconc, target, script=script, check=SOUND, status=3)
    cells = json.loads((pgconc.folder / "r.json").read_text())["cells"]
    verdicts = [(cell["checks"][0]["ok"], cell["checks"][0]["failed_runs"]) for cell in cells]
    assert verdicts == [(False, 1), (True, 0)]
    report = " ".join(finished.stdout.split())
    assert report.count("Check failed in s,") == 1
    assert "read committed, in 1 of 3 runs. Expected: none is lost. Found: left 9" in report
    assert "already false before" in report


def test_a_check_that_was_false_from_the_start_blames_no_cell_and_passes_none(pgconc, shop, once):
    shop.query("DELETE FROM staging.orders WHERE id > 7")
    finished = run(pgconc, once, check=SOUND, status=3)
    assert "left 7 before the load" in finished.stderr
    assert "undecided" in finished.stdout
    assert "FAILED" not in finished.stdout and "Every check passed" not in finished.stdout


def test_a_check_may_ask_for_work_that_the_load_has_yet_to_do(pgconc, once):
    files = {"setup": "CREATE TABLE t ()", "check": "SELECT count(*) = 2, count(*) AS n FROM t"}
    script = "INSERT INTO t DEFAULT VALUES"
    run(pgconc, once, "-t", 2, script=script, **files)
    assert "Check failed." in run(pgconc, once, "-t", 1, script=script, status=3, **files).stderr


def test_after_a_reset_each_run_is_judged_alone(pgconc, shop, once):
    shop.query("CREATE TABLE first AS SELECT 1 AS id")
    script = "DELETE FROM staging.orders WHERE id IN (TABLE first)"
    reset = "INSERT INTO staging.orders SELECT id FROM first; DELETE FROM first"
    finished = run(
        pgconc, once, "--repetitions", 3, script=script, reset=reset, check=SOUND, status=3
    )
    lines = [line for line in finished.stderr.splitlines() if line.startswith("[")]
    assert ["check failed" in line for line in lines] == [True, False, False]
    assert "in 1 of 3 runs" in " ".join(finished.stdout.split())


def test_rows_from_before_the_first_run_fail_no_run_that_follows_a_reset(pgconc, shop, once):
    files = {
        "script": "INSERT INTO staging.orders VALUES (0, 0)",
        "reset": "TRUNCATE staging.orders",
        "check": "SELECT count(*) = :committed FROM staging.orders",
    }
    assert "FAILED" not in run(pgconc, once, "--repetitions", 3, status=3, **files).stderr
