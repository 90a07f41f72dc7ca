"""Ctrl-C and SIGTERM at each stage, and outputs that fail."""

import json
import os
import signal
import subprocess

import pytest
from conftest import wait_for

EITHER = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
SMALL = ["--task", "select_single", "--clients", 2]


def interrupt_when_blocked(pgconc, database, count, number, *arguments):
    """The test keeps its lock, so a backend that was not cancelled would still be waiting."""
    process = pgconc.start(*arguments, "--format", "json")
    wait_for(lambda: len(database.blocked()) == count, "pgconc to block")
    process.send_signal(number)
    results = json.loads(pgconc.finish(process, status=130).stdout)
    assert not database.blocked()
    assert not results["complete"]
    return results


@EITHER
def test_during_a_set_up_that_waits_for_a_lock(pgconc, database, once, number):
    database.query("SELECT pg_advisory_lock(1)")
    pgconc.write("setup.sql", "CREATE TABLE t (); SELECT pg_advisory_xact_lock(1)")
    script = ["-f", pgconc.write("s.sql", "TABLE t"), "--setup", "setup.sql"]
    interrupt_when_blocked(pgconc, database, 1, number, *once, *script)
    assert database.value("SELECT to_regnamespace('pgconc') IS NULL")


def test_during_a_load_that_waits_for_a_lock(pgconc, database, once):
    database.query("""SELECT pg_advisory_lock(1);
        CREATE FUNCTION hold() RETURNS boolean LANGUAGE sql AS
          'SELECT pg_advisory_xact_lock(1) IS NOT NULL'""")
    database.after_set_up(
        "pgconc.pgbench_accounts", "ALTER TABLE pgconc.pgbench_accounts ADD CHECK (public.hold())"
    )
    interrupt_when_blocked(pgconc, database, 1, signal.SIGINT, *once, "--task", "tpcb")
    assert database.value("SELECT to_regnamespace('pgconc') IS NULL")


def test_while_a_statement_is_prepared_on_a_locked_table(pgconc, database, once):
    database.query("CREATE TABLE t ()")
    database.connect().cursor().execute("BEGIN; LOCK t")
    script = pgconc.write("s.sql", "TABLE t")
    interrupt_when_blocked(pgconc, database, 1, signal.SIGINT, *once, "-f", script)


@EITHER
@pytest.mark.parametrize("load", [["--threads", 30], ["--clients", 10, "-T", "1h"]])
def test_while_every_client_waits_for_a_lock(pgconc, database, once, number, load):
    database.query("SELECT pg_advisory_lock(1)")
    script = pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1)")
    results = interrupt_when_blocked(pgconc, database, 10, number, *once, "-f", script, *load)
    assert results["cells"][0]["status"] == "interrupted"


def test_while_the_clean_up_waits_for_a_lock(pgconc, database, once):
    process = pgconc.start(*once, *SMALL, "--rate", 1, "-T", "1h")
    wait_for(lambda: database.value("SELECT to_regclass('pgconc.select_single')"), "the table")
    database.connect().cursor().execute("BEGIN; TABLE pgconc.select_single")
    process.send_signal(signal.SIGINT)
    assert "pgconc drop" in " ".join(pgconc.finish(process, status=130).stdout.split())
    assert not database.blocked()


def start_with_full_pipe(pgconc, once):
    """Returns once pgconc has written its files, and must wait for its report to be read."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):  # noqa: PT012
        while True:
            os.write(writer, b"\n" * 4096)
    os.set_blocking(writer, True)
    process = pgconc.start(*once, *SMALL, "-o", "r.md", stdout=writer)
    os.close(writer)
    wait_for((pgconc.folder / "r.md").exists, "the report")
    return process, os.fdopen(reader)


def test_during_the_report_it_is_finished(pgconc, once):
    process, pipe = start_with_full_pipe(pgconc, once)
    process.send_signal(signal.SIGINT)
    wait_for(lambda: not is_pending(process), "the signal to be taken")
    with pipe:
        assert "select_single" in pipe.read()
    assert process.wait(60) in (0, 130)


def is_pending(process):
    with open(f"/proc/{process.pid}/status") as status:
        return any(line.startswith("ShdPnd") and int(line.split()[1], 16) for line in status)


def test_a_second_signal_leaves_at_once(pgconc, once):
    process, pipe = start_with_full_pipe(pgconc, once)
    with pipe:
        # Nothing else would end it, since nobody reads the pipe.
        wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll(), "it to leave")
    assert process.returncode == 130
    assert pgconc.json("report")["complete"]


def test_a_closed_pipe_loses_no_file_and_leaves_no_table(pgconc, database, once):
    reader, writer = os.pipe()
    os.close(reader)
    pgconc(*once, *SMALL, "-o", "r.json", stdout=writer, stderr=subprocess.STDOUT)
    os.close(writer)
    assert pgconc.json("report", "r.json")["complete"]
    assert database.value("SELECT to_regnamespace('pgconc') IS NULL")


def test_a_full_standard_output_is_an_error(pgconc, once):
    with open("/dev/full", "w") as full:
        assert "No space left" in pgconc(*once, *SMALL, stdout=full, status=1).stderr
    assert pgconc.json("report")["complete"]


def test_the_results_file_is_valid_whenever_it_is_read_and_after_kill_9(pgconc, once):
    process = pgconc.start(*once, *SMALL, "--repetitions", 100_000, "-o", "r.json", "--quiet")
    path, sizes = pgconc.folder / "r.json", set()
    wait_for(path.exists, "the first save")

    def has_grown_twice():
        sizes.add(len(json.loads(path.read_text())["cells"][0]["runs"]))
        return len(sizes) > 2

    wait_for(has_grown_twice, "more runs")
    process.kill()
    process.wait()
    (cell,) = pgconc.json("report", "r.json")["cells"]
    assert cell["status"] == "interrupted"
    assert len(cell["runs"]) >= max(sizes)
