"""Bad input, limits, signals and output files."""

import json
import os
import pty
import resource
import signal

import pytest
from conftest import ROOT, wait_for
from run_order import IN_PLAN_ORDER


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--thraeds 8", "'--threads'"),
        ("list update_random", "'update_random_row'"),
        ("--pg-bin /nowhere", "initdb"),
        ("-o nowhere/r.json", "cannot write nowhere/r.json"),
        ("drop", "--dsn"),
        ("report", "no last run"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(pgconc, arguments, message):
    finished = pgconc(*arguments.split(), status=2)
    assert message in finished.stderr
    assert finished.stdout == ""


def test_a_dry_run_says_how_long_timed_runs_take(pgconc):
    assert "108 runs in all, at least 108 minutes" in pgconc("-c", 2, "-T", 60, "--dry-run").stdout


@pytest.mark.parametrize(
    ("sql", "noted"),
    [
        ("SELECT 1;\nbegin isolation\n level serializable; commit", True),
        ("BEGIN;\nSET LOCAL transaction_isolation = 'serializable'; COMMIT", True),
        ("BEGIN;\nSELECT current_setting('transaction_isolation'); COMMIT", False),
    ],
)
def test_a_level_that_the_script_names_is_noted(pgconc, once, sql, noted):
    finished = pgconc(*once, "-f", pgconc.write("s.sql", sql), "-c", 1)
    for said in (finished.stdout, finished.stderr):
        assert ("s.sql:2:1 names an isolation level" in " ".join(said.split())) == noted


def test_help_and_list_fit_the_terminal(pgconc):
    for arguments in (["--help"], ["-h"], ["report", "--help"], ["list"]):
        assert 40 < max(map(len, pgconc(*arguments).stdout.splitlines())) <= 100
    assert "FOR UPDATE SKIP LOCKED" in pgconc("list", "select_for_update_skip_locked").stdout


def test_the_list_has_every_task(pgconc):
    listed = {line.split()[0] for line in pgconc("list").stdout.splitlines() if line}
    assert {path.parent.name for path in ROOT.glob("sql/tasks/*/task.toml")} <= listed


def test_too_few_descriptors_or_threads_is_an_error_before_any_run(pgconc, once):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60))

    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    files = pgconc(*once, "--clients", "1,50", preexec_fn=few_files, status=1).stderr
    threads = pgconc(*once, "--threads", "1,5000", preexec_fn=little_memory, status=1).stderr
    assert "the limit is 60" in files and "ulimit -n" in files
    assert "of 5,000 threads" in threads and "--clients" in threads
    assert "[1/" not in files + threads


@pytest.mark.parametrize("scheduler", ["--threads", "--clients"])
def test_ctrl_c_cancels_cleans_up_and_keeps_finished_cells(pgconc, database, once, scheduler):
    database.query("SELECT pg_advisory_lock(1)")
    pgconc.write("stuck.sql", "SELECT pg_advisory_xact_lock(1)")
    tasks = "simple_insert,stuck.sql,select_many"
    process = pgconc.start(*once, *IN_PLAN_ORDER, "--task", tasks, scheduler, 10, "-o", "r.json")
    wait_for(lambda: len(database.blocked()) == 10, "every connection to block")
    process.send_signal(signal.SIGINT)
    finished = pgconc.finish(process, status=130)
    results = json.loads((pgconc.folder / "r.json").read_text())
    assert [cell["status"] for cell in results["cells"]] == ["ok", "interrupted", "pending"]
    assert not results["complete"]
    assert "simple_insert" in finished.stdout
    assert database.blocked() == []
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_ctrl_c_cancels_a_set_up(pgconc, database, once):
    database.query("SELECT pg_advisory_lock(1)")
    pgconc.write("setup.sql", "CREATE TABLE t (); SELECT pg_advisory_xact_lock(1)")
    process = pgconc.start(*once, "-f", pgconc.write("s.sql", "TABLE t"), "--setup", "setup.sql")
    wait_for(database.blocked, "the set-up to block")
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    assert database.blocked() == []
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_every_file_is_written_and_the_run_is_the_last_run(pgconc, once):
    pgconc.write("real.md", "old")
    (pgconc.folder / "link.md").symlink_to("real.md")
    files = ["-o", "r.json", "-o", "r.csv", "-o", "link.md"]
    finished = pgconc(*once, "--task", "select_single", *files, "--quiet")
    assert finished.stderr == ""
    assert pgconc("report").stdout == finished.stdout
    for name, kind in [("r.json", "json"), ("r.csv", "csv"), ("real.md", "markdown")]:
        assert pgconc("report", "--format", kind).stdout == (pgconc.folder / name).read_text()
    assert not list(pgconc.folder.glob(".*"))


def read_terminal(pgconc, *arguments, env):
    ours, theirs = pty.openpty()
    process = pgconc.start(*arguments, env={"TERM": "xterm"} | env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
    pgconc.finish(process)
    return shown.decode()


def test_a_terminal_gets_time_remaining_and_colour_unless_no_color(pgconc, once):
    arguments = [*once, "--task", "select_single,select_many"]
    shown = read_terminal(pgconc, *arguments, env={})
    assert "s left" in shown
    assert "\x1b[0m" in shown
    assert "\x1b[0m" not in read_terminal(pgconc, *arguments, env={"NO_COLOR": "1"})
