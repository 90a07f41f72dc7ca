"""Rounds that are added for noisy cells, and the CPU time of other processes."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def noticing(pgconc):
    del pgconc.environment["PGCONC_IGNORE_NOISE"]
    return pgconc


def test_a_noisy_cell_gets_more_runs_unless_their_number_is_given(noticing, database):
    database.query("CREATE SEQUENCE run")
    # A run fails from the fifth on, so that the test need not wait for the interval to narrow.
    script = "SELECT pg_sleep(0.3 * (n % 2)), 1 / (n / 5 - 1) FROM nextval('run') AS n"
    options = ["--dsn", database.dsn, "-f", noticing.write("s.sql", script), "-c", 1]
    options += ["--isolation=read_committed"]
    (cell,) = noticing.json(*options, status=1)["cells"]
    assert len(cell["runs"]) == 5 and cell["stops_when_precise"]
    database.query("ALTER SEQUENCE run RESTART")
    (cell,) = noticing.json(*options, "--repetitions=3")["cells"]
    assert len(cell["runs"]) == 3 and not cell["stops_when_precise"]


def test_no_run_is_added_that_would_write_to_the_users_tables(noticing, database):
    database.query("CREATE TABLE mine (n serial)")
    script = "INSERT INTO mine DEFAULT VALUES RETURNING pg_sleep(0.2 * (n % 2))"
    options = ["-f", noticing.write("s.sql", script), "-c", 1, "--isolation=read_committed"]
    noticing("--dsn", database.dsn, *options)
    assert database.value("SELECT max(n) FROM mine") == 3


def test_a_busy_machine_is_said_in_the_first_lines(noticing, once):
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(min(os.cpu_count(), 4))]
    try:
        script = noticing.write("s.sql", "SELECT pg_sleep(0.6)")
        (cell,) = noticing.json(*once, "-f", script, "-c", 1)["cells"]
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    (run,) = cell["runs"]
    assert run["others_cpu_ms"] > 0
    # A few processes cannot fill a large machine.
    is_busy = run["others_cpu_ms"] >= run["machine_cpu_ms"] / 4
    assert ("busy_machine" in [each["id"] for each in cell["findings"]]) == is_busy
    first_lines = noticing("report").stdout.split("\n\n")[1]
    assert first_lines.startswith("Warning: the machine was busy") == is_busy
