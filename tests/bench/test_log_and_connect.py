"""--log and --connect, in pgconc's own mode."""

import collections
import csv
import fcntl
import json
import os
import re
import subprocess

import pytest
from conftest import DEADLINE, wait_for


def lines_of(pgconc, run):
    texts = [(pgconc.folder / path).read_text() for path in run["logs"]]
    return [line.split() for text in texts for line in text.splitlines()]


@pytest.mark.parametrize("load", [["-j", 12, "--connections", 3], ["-c", 12, "-j", 2]], ids=str)
def test_the_log_has_each_transaction_of_each_run(pgconc, database, load):
    given = ["--task", "update_single_row", "--isolation", "read_committed,serializable", "-t", 5]
    cells = pgconc.json("--dsn", database.dsn, *given, *load, "--repetitions", 2, "-l")["cells"]
    runs = [run for cell in cells for run in cell["runs"]]
    named = sorted(path for run in runs for path in run["logs"])
    assert named == sorted(path.name for path in pgconc.folder.glob("pgbench_log.*"))
    assert runs[2]["logs"][0].endswith(".cell2.run1")
    for run in runs:
        lines = lines_of(pgconc, run)
        numbers = sorted((int(line[0]), int(line[1])) for line in lines)
        assert numbers == [(client, n) for client in range(12) for n in range(1, 6)]
        assert sum(int(line[6]) for line in lines) == run["retries"]
        mean = sum(int(line[2]) for line in lines) / 60 / 1000
        assert mean == pytest.approx(run["latency_ms"]["mean"], abs=0.001)


def test_failures_are_named_and_the_warm_up_is_left_out(pgconc, once):
    script = "\\set n random(0, 1)\nSELECT 1 / :n;"
    given = ["-f", pgconc.write("s.sql", script), "-c", 2, "-T", "500ms", "--warmup", "100ms"]
    (run,) = pgconc.json(*once, *given, "-l", "--log-prefix", "mine", status=1)["cells"][0]["runs"]
    outcomes = collections.Counter(line[2].isdigit() or line[2] for line in lines_of(pgconc, run))
    assert outcomes == {
        True: run["committed"] + run["drain"]["committed"],
        "failed": run["failed"] + run["drain"]["failed"],
    }


def test_a_sample_has_about_its_share(pgconc, once):
    given = ["-f", pgconc.write("s.sql", "\\set n 1"), "-c", 4, "-t", 5000, "--seed", 1, "-l"]
    (run,) = pgconc.json(*once, *given, "--sampling-rate", 0.1)["cells"][0]["runs"]
    assert 1800 < len(lines_of(pgconc, run)) < 2200


def test_intervals_hold_what_the_server_saw_in_them(pgconc, once, database):
    database.query("CREATE TABLE t (at timestamptz DEFAULT clock_timestamp())")
    given = [
        "-f",
        pgconc.write("s.sql", "INSERT INTO t DEFAULT VALUES"),
        "-c",
        1,
        "-T",
        2,
        "-R",
        50,
    ]
    (run,) = pgconc.json(*once, *given, "-l", "--aggregate-interval", 1)["cells"][0]["runs"]
    lines = lines_of(pgconc, run)
    assert len(lines) >= 2
    for start, count, total, _, least, most, *_ in ([int(word) for word in line] for line in lines):
        seen = database.value(
            f"SELECT count(*) FROM t WHERE floor(extract(epoch FROM at)) = {start}"
        )
        assert abs(count - seen) <= 1  # the one in flight at either end
        assert least * count <= total <= most * count


def test_a_log_that_cannot_be_written_does_not_hold_the_load_up(pgconc, once, database):
    database.query("CREATE TABLE t (n int)")
    script = "\\set n :n + 1\n\\if :n = 400000\nINSERT INTO t VALUES (1);\n\\endif"
    given = [*once, "-f", pgconc.write("s.sql", script), "-D", "n=0", "-c", 1, "-t", 400_000, "-l"]
    # The log is a pipe that nobody reads until the last transaction is in the table.
    shell = ["sh", "-c", 'mkfifo pgbench_log.$$ && exec "$@" --format json', "sh", pgconc.path]
    options = {"cwd": pgconc.folder, "env": pgconc.environment, "stdout": subprocess.PIPE}
    with subprocess.Popen([*shell, *map(str, given)], **options) as process:
        pgconc.started.append(process)
        pipe = pgconc.folder / f"pgbench_log.{process.pid}"
        wait_for(pipe.exists, "the pipe")
        with open(os.open(pipe, os.O_RDONLY)) as log:
            fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 1 << 16)
            wait_for(lambda: database.query("TABLE t"), "the last transaction")
            logged = len(log.readlines())
        (cell,) = json.loads(process.communicate(timeout=DEADLINE)[0])["cells"]
    assert cell["summary"]["committed"] == 400_000
    assert f"lacks {400_000 - logged:,} transactions" in cell["untested"][0]["reason"]
    assert process.returncode == 1


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["--log-prefix", "x"], "needs --log"),
        (["-l", "--log-prefix", "no/folder"], "no/folder"),
        (["-l", "--sampling-rate", "0"], "above 0"),
        (["-C", "--rtt", "1ms"], "--rtt cannot go with --connect"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(pgconc, once, given, words):
    assert words in pgconc(*once, *given, status=2).stderr


def test_connecting_is_an_axis_with_a_figure_of_its_own(pgconc, once, database):
    database.query("CREATE TABLE t (pid int)")
    script = pgconc.write("s.sql", "INSERT INTO t SELECT pg_backend_pid();")
    done = pgconc(*once, "-f", script, "-c", 2, "-t", 10, "--connect=off,on", "-o", "r.csv")
    kept, new = pgconc.json("report")["cells"]
    assert database.value("SELECT count(DISTINCT pid) FROM t") == 2 + 20
    assert kept["summary"]["connect_ms"] is None
    assert 0 < new["summary"]["connect_ms"]["mean"] < new["summary"]["latency_ms"]["mean"]
    assert re.search(r"connect\s+connect +time ms|p99 ms +connect ms", done.stdout)
    with open(pgconc.folder / "r.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["connect"], bool(row["connect_ms_p99"])) for row in rows] == [
        ("off", False),
        ("on", True),
    ]


def test_waits_are_sampled_on_connections_that_come_and_go(pgconc, once):
    script = pgconc.write("s.sql", "SELECT pg_sleep(0.05);")
    (cell,) = pgconc.json(*once, "-f", script, "-C", "-c", 4, "-t", 10)["cells"]
    assert cell["waits"][0]["event"] == "PgSleep"


@pytest.mark.usefixtures("each_transport")
def test_a_refused_connection_is_a_failure_and_an_outage(pgconc, once, database, server):
    database.query("SELECT pg_advisory_lock(1)")
    script = pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1);")
    process = pgconc.start(*once, "-f", script, "-C", "-c", 1, "-t", 3, "--format", "json")
    wait_for(database.blocked, "the client to block")
    log = server.host / "log"
    server.query(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")
    database.query("SELECT pg_advisory_unlock(1)")
    # Other tests leave text in other encodings in this log.
    refusal = f'"{database.name}" is not currently'.encode()
    wait_for(lambda: refusal in log.read_bytes(), "a refusal")
    server.query(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")
    (cell,) = json.loads(pgconc.finish(process, 1).stdout)["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["failed"]) == (2, 1)
    assert "not currently accepting" in cell["runs"][0]["outages"][0]["cause"]
