"""What `pgconc pgbench` adds to pgbench, and where it differs on purpose."""

import json
import re
import signal

import pgbench_output
import pytest
from conftest import Server, wait_for
from pgbouncer import pool_before


@pytest.fixture
def pgbench(pgconc, database):
    """Runs `script` with no vacuum, on a database with a table t."""
    database.query("CREATE TABLE t (a text)")

    def run(script, *arguments, **options):
        file = pgconc.write("script.sql", script)
        return pgconc("pgbench", "-n", "-f", file, *arguments, database.dsn, **options)

    return run


def test_percentiles_go_to_standard_error_and_the_run_is_saved(pgbench, pgconc):
    done = pgbench("SELECT 1;", "-c", 2, "-o", "old.json")
    assert pgbench_output.summary(done.stdout, timed=False)
    assert "p99" in done.stderr
    # Programs look for these in both streams together.
    assert not re.search("tps = |latency average|actually processed", done.stderr)
    (cell,) = pgconc.json("report")["cells"]
    assert (cell["task"], cell["summary"]["committed"], cell["max_tries"]) == ("script", 20, 1)
    pgbench("SELECT 2;", "-c", 2, "-o", "new.json")
    assert len(pgconc.json("compare", "old.json", "new.json")["cells"]) == 1


def test_levels_and_repetitions_give_a_summary_for_each_run(pgbench, database):
    script = "INSERT INTO t SELECT current_setting('transaction_isolation');"
    done = pgbench(script, "--isolation", "read_committed,serializable", "--repetitions", 2, "-l")
    assert done.stdout.count("actually processed: 10/10") == 4
    counts = database.query("SELECT a, count(*) FROM t GROUP BY 1 ORDER BY 1")
    assert counts == [("read committed", 20), ("serializable", 20)]


def test_the_results_name_the_servers_own_level(pgbench, pgconc, database):
    setting = "default_transaction_isolation = 'repeatable read'"
    database.query(f"ALTER DATABASE {database.name} SET {setting}")
    pgbench("SELECT 1;")
    assert pgconc.json("report")["cells"][0]["isolation"] == "repeatable_read"


def test_a_link_named_pgbench_stands_in_for_it(pgconc, database):
    (pgconc.folder / "pgbench").symlink_to(pgconc.path)
    pgconc.path = str(pgconc.folder / "pgbench")
    assert re.match(r"pgbench \(PostgreSQL\) 18\.0 by pgconc", pgconc("--version").stdout)
    pgconc("-i", "-d", database.dsn)
    assert pgbench_output.processed(pgconc("--dbname", database.dsn, "--debug").stdout) == 10
    assert database.value("SELECT count(*) FROM pgbench_history") == 10


def test_its_times_agree_with_its_log(pgbench, pgconc):
    done = pgbench(
        "\\set n random(1, 9)\n\\sleep :n ms\nSELECT 1;", "-R", 200, "-t", 40, "-l", "-r"
    )
    (log,) = pgconc.folder.glob("pgbench_log.*")
    lines = [line.split() for line in log.read_text().splitlines()]
    times, lags = ([int(line[column]) / 1000 for line in lines] for column in (2, 6))
    mean = sum(times) / 40
    deviation = (sum((time - mean) ** 2 for time in times) / 40) ** 0.5

    def printed(pattern):
        return pytest.approx(float(re.search(pattern, done.stdout)[1]), abs=0.002)

    assert mean == printed(r"latency average = (\S+)")
    assert deviation == printed(r"latency stddev = (\S+)")
    assert max(lags) == printed(r"\(max (\S+)\)")
    commands = re.findall(r"(?m)^ +(\d+\.\d+) +0 ", done.stdout)
    assert 1 <= float(commands[1]) <= sum(map(float, commands)) <= mean - sum(lags) / 40 + 0.003


def test_skipped_transactions_are_a_backlog_in_the_results(pgbench, pgconc):
    done = pgbench("SELECT pg_sleep(0.02);", "-R", 5000, "-L", 5, "-t", 50)
    skipped = int(re.search(r"skipped: (\d+)", done.stdout)[1])
    summary = pgconc.json("report")["cells"][0]["summary"]
    assert summary["backlog"] == skipped == 50 - summary["committed"] > 0


def test_a_run_that_lost_a_client_is_saved_as_failed(pgbench, pgconc):
    done = pgbench("SELECT 1 / :client_id;", "-c", 2, status=2)
    assert "client 0 script 0 aborted in command 0: ERROR:  division by zero" in done.stderr
    (cell,) = pgconc.json("report")["cells"]
    assert (cell["status"], cell["summary"]["committed"]) == ("failed", 10)
    assert "1 client ended at an error" in cell["error"]


def test_exit_on_abort_cancels_the_other_clients(pgbench):
    script = "SELECT pg_sleep(600 * :client_id);\nSELECT 1 / 0;"
    done = pgbench(script, "-c", 3, "-j", 2, "--exit-on-abort", status=2)
    assert "processed" not in done.stdout
    assert re.findall(r"client (\d) script 0 aborted", done.stderr) == ["0"]


def test_a_retry_that_repeats_a_commit_is_told(pgbench, database):
    database.query("CREATE SEQUENCE calls")
    script = """INSERT INTO t VALUES (1);
        DO 'BEGIN IF nextval(''calls'') = 1 THEN RAISE serialization_failure; END IF; END';"""
    done = pgbench(script, "-t", 1, "--max-tries", 2)
    assert database.value("SELECT count(*) FROM t") == 2
    assert "repeated work that had already committed" in " ".join(done.stderr.split())


def test_a_negative_number_after_a_minus_starts_no_comment(pgbench, database):
    pgbench("\\set n -1\nINSERT INTO t SELECT 5-:n || ' 5-:n';", "-t", 1)
    assert database.query("TABLE t") == [("6 5--1",)]


@pytest.mark.parametrize(
    "command", ["\\shell touch made", "\\setshell n touch made", "\\fresh n int"]
)
def test_what_is_left_out_is_refused_by_name(pgbench, pgconc, command):
    assert f"script.sql:1:1: {command.split()[0]} is" in pgbench(command, status=1).stderr
    assert not (pgconc.folder / "made").exists()


def test_a_script_is_not_overwritten_by_a_report(pgconc, database):
    pgconc.write("s.txt", "SELECT 1;")
    pgconc("pgbench", "-n", "-f", "s.txt", "-o", "s.txt", database.dsn, status=1)
    assert (pgconc.folder / "s.txt").read_text() == "SELECT 1;"


@pytest.mark.parametrize("option", ["", "-d", "--dbn="])
def test_a_password_is_kept_out_of_the_results(pgconc, database, option):
    script = pgconc.write("s.sql", "SELECT 1;")
    done = pgconc("pgbench", "-nf", script, f"{option}{database.dsn} password=hush")
    assert "hush" not in done.stdout + done.stderr + json.dumps(pgconc.json("report"))


def test_an_interruption_prints_no_summary(pgconc, database):
    database.query("SELECT pg_advisory_lock(1)")
    script = pgconc.write("s.sql", "SELECT pg_advisory_lock(1);")
    process = pgconc.start("pgbench", "-nf", script, "-T", 600, database.dsn)
    wait_for(database.blocked, "the client to block")
    process.send_signal(signal.SIGINT)
    assert "processed" not in pgconc.finish(process, 130).stdout
    assert database.blocked() == []


def test_a_server_that_stops_ends_every_client_and_the_summary_stands(pgconc, pg_bin):
    script = pgconc.write("s.sql", "SELECT pg_advisory_lock(1) WHERE nextval('calls') > 5;")
    with Server(pg_bin) as server:
        database = server.database()
        database.query("CREATE SEQUENCE calls; SELECT pg_advisory_lock(1)")
        process = pgconc.start("pgbench", "-nf", script, "-c", 2, "-T", 600, database.dsn)
        wait_for(lambda: len(database.blocked()) == 2, "the clients to block")
        server.stop()
        assert pgbench_output.processed(pgconc.finish(process, 2).stdout) >= 5


def test_a_pooler_gets_the_script_and_nothing_else(pgconc, database):
    script = pgconc.write("s.sql", "SET work_mem = '5MB';\nBEGIN;\nCOMMIT AND CHAIN;\nCOMMIT;")
    with pool_before(database, "transaction") as dsn:
        pgconc("pgbench", "-i", dsn)
        assert pgbench_output.processed(pgconc("pgbench", "-c", 2, "-C", dsn).stdout) == 20
        assert pgbench_output.processed(pgconc("pgbench", "-nf", script, dsn).stdout) == 10


def test_a_prepared_transaction_is_processed_and_stays_and_is_named(pgconc, pg_bin):
    script = pgconc.write("s.sql", "BEGIN;\nPREPARE TRANSACTION 'own_:client_id';")
    with Server(pg_bin, max_prepared_transactions=2) as server:
        database = server.database()
        done = pgconc("pgbench", "-nf", script, "-c", 2, "-t", 1, database.dsn)
        assert database.value("SELECT count(*) FROM pg_prepared_xacts") == 2
    assert pgbench_output.processed(done.stdout) == 2
    assert "'own_0', 'own_1'" in " ".join(done.stderr.split())
