"""What a terminal and a pipe are shown while a benchmark runs, and after it."""

import fcntl
import os
import pty
import re
import signal
import struct
import termios

import pytest
from conftest import wait_for

LIVE = r"progress: ([\d.]+) s, ([\d,.]+) tps, (p99 \S+ ms|no p99), (\S+) retr\w+, (\S+) failed"


def on_terminal(pgconc, columns, *arguments):
    """All that it writes to a terminal of that width."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    env = {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": ""}
    process = pgconc.start(*arguments, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    written = b""
    try:
        while more := os.read(ours, 65536):
            written += more
    except OSError:
        pass  # the other end is closed
    os.close(ours)
    assert process.wait() == 0, written
    return written.decode()


def lines_left(written):
    """A status line is drawn over, from the start of the line."""
    lines = written.replace("\x1b[K", "").removesuffix("\r\n").split("\r\n")
    return [line.rpartition("\r")[2] for line in lines]


def test_the_main_command_fits_35_lines_of_80_columns(pgconc):
    lines = lines_left(on_terminal(pgconc, 80, "--threads", 800, "--isolation", "serializable"))
    # An old server gets a note of its own.
    lines = [line for line in lines if "needs PostgreSQL 15" not in line]
    # Where the temporary folder is in memory, a warning and a note say so, in three lines each.
    assert len(lines) <= (41 if "tmpfs" in "".join(lines) else 35), "\n".join(lines)
    assert max(map(len, lines)) <= 80, "\n".join(lines)
    assert "36 runs will take about 15 s at 2,000 tps" in "".join(lines[:6])
    assert "Every check passed." in " ".join(lines)
    assert lines[-1].startswith("More: pgconc report --details")
    for columns in (80, 132):
        details = lines_left(on_terminal(pgconc, columns, "report", "--details"))
        assert columns - 20 < max(map(len, details)) <= columns


def test_a_terminal_shows_live_figures_within_its_width(pgconc, once):
    task = ["--task", "select_for_update_skip_locked_many", "-c", 2, "-R", 50, "-T", "2500ms"]
    written = on_terminal(pgconc, 80, *once, *task)
    statuses = re.findall(r"\r([^\r\n]+)\x1b\[K", written)
    assert any(re.search(r"tps, .*retries, 0 failed, backlog \d", line) for line in statuses)
    assert max(map(len, statuses)) < 80


@pytest.mark.parametrize("scheduler", [["-j", 6, "--connections", 3], ["-c", 6, "-j", 3]])
def test_progress_lines_in_a_pipe_add_up_to_the_report(pgconc, once, scheduler):
    script = pgconc.write("s.sql", "\\set n random(0, 3)\nSELECT 1 / :n, pg_sleep(0.002);")
    load = ["-f", script, *scheduler, "-T", 1, "--warmup", "500ms"]
    done = pgconc(*once, *load, "-P", 0.2, "--quiet", "-o", "r.json", status=1)
    lines = re.findall(LIVE, done.stderr)
    assert lines[-1][0] == "1.0" and "progress: warming up" in done.stderr
    failed = sum(int(line[4].replace(",", "")) for line in lines)
    reported = pgconc.json("report", "r.json")["cells"][0]["summary"]["failed"]
    # Each client may be recording one transaction as the last line is made.
    assert reported > 0 and reported - 6 <= failed <= reported


def test_a_stall_shows_as_no_throughput_and_a_growing_backlog(pgconc, database, once):
    database.query("SELECT pg_advisory_lock(1)")
    script = pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1);")
    process = pgconc.start(*once, "-f", script, "-c", 2, "-R", 1000, "-T", 60, "-P", 0.2, "-q")
    wait_for(database.blocked, "the stall")
    lines = [process.stderr.readline() for _ in range(3)]
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, 130)
    found = [re.match(LIVE + r", backlog ([\d,]+)", line) for line in lines]
    assert [each[2] for each in found] == ["0", "0", "0"]
    for each in found:
        # The time is rounded to 0.1 s, and arrivals are random.
        due = 1000 * float(each[1])
        assert abs(int(each[6].replace(",", "")) - due) < 52 + 6 * due**0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-T", 50, "--warmup", "10s"], "9 runs will take about 9 min 00 s, plus set-up."),
        (["-c", 10, "-t", 100, "-R", 500], "9 runs will take about 18 s, plus set-up."),
        (["-T", 10, "--precision", "2%"], "Up to 90 runs will take at most 15 min 00 s"),
        (["-T", 1, "--tune", "commit_delay=0..9"], "Up to 174 runs will take at most 2 min 54 s"),
    ],
)
def test_the_length_of_a_plan_is_told_before_it_starts(pgconc, arguments, message):
    assert message in pgconc("--task", "simple_insert", *arguments, "--dry-run").stderr


def test_a_mix_takes_a_name_that_its_suggested_commands_keep(pgconc, once):
    files = [word for name in "ab" for word in ("-f", pgconc.write(f"{name}.sql", "SELECT 1;"))]
    results = pgconc.json(*once, *files, "--name", "my shop", "-c", 1)
    assert results["cells"][0]["task"] == "my shop"
    assert results["tasks"][0]["arguments"][-2:] == ["--name", "my shop"]
    assert "my shop takes" in pgconc("report").stdout
    assert "give them with -f" in pgconc("--name", "shop", status=2).stderr
    clash = pgconc(*files, "--task", "tpcb", "--name", "tpcb", status=2)
    assert "another task is called 'tpcb'" in clash.stderr
