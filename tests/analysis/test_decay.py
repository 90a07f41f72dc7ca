"""A load that changes as it runs, and what is beside it."""

SELL = """BEGIN;
UPDATE stock SET units = units - 1 RETURNING units \\gset
\\if :units < 0
ROLLBACK;
\\else
COMMIT;
\\endif"""


def findings(results):
    (cell,) = results["cells"]
    return {finding["id"]: finding["text"] for finding in cell["findings"]}


def test_stock_that_runs_out_from_run_to_run_is_drift(pgconc, database):
    database.query("CREATE TABLE stock AS SELECT 60 AS units")
    options = ["--dsn", database.dsn, "--isolation", "read_committed", "--yes", "-c", 1, "-t", 40]
    found = findings(pgconc.json(*options, "-f", pgconc.write("sell.sql", SELL)))
    assert "rise from 0% to 100%" in found["drift"]


def test_stock_that_runs_out_within_a_run_is_decay(pgconc, once):
    setup = pgconc.write("setup.sql", "CREATE TABLE stock AS SELECT 200 AS units")
    options = ["--setup", setup, "-f", pgconc.write("sell.sql", SELL), "-c", 1, "-T", "2s"]
    assert "the data may run out" in findings(pgconc.json(*once, *options))["decay"]


def test_an_old_snapshot_is_named(pgconc, database, once):
    idle = database.connect()
    idle.cursor().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS monthly_report")
    options = ["--task", "update_random_row_indexed", "-c", 2, "-T", "3s"]
    text = findings(pgconc.json(*once, *options))["old_snapshot"]
    assert str(idle.get_backend_pid()) in text
    assert "monthly_report" in text


def test_a_sleep_for_commit_delay_is_not_cpu(pgconc):
    options = ["--task", "simple_insert", "--isolation", "read_committed", "--repetitions", 1]
    options += ["--set", "commit_delay=50000", "--set", "commit_siblings=0", "-c", 1, "-T", "1s"]
    (cell,) = pgconc.json(*options, "--sample-interval", "10ms")["cells"]
    assert cell["waits"][0]["event"] == "CommitDelay"
