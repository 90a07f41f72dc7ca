"""What pgconc watch shows while it runs, and whom it blames."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios
import threading

import pytest
from conftest import await_polls, wait_for

CARD = "4111-1111"


@pytest.fixture
def incident(database):
    """An idle session holds a row, for which three others wait. Yields its PID."""
    database.query("CREATE TABLE t (id int, card text); INSERT INTO t VALUES (1)")
    holder = database.connect()
    holder.cursor().execute(
        f"SET application_name = console; BEGIN; UPDATE t SET card = '{CARD}' /* \x1b[31m */"
    )
    threads = []
    for _ in range(3):
        sql = f"UPDATE t SET card = '{CARD}' WHERE id = 1"
        threads.append(threading.Thread(target=database.connect().cursor().execute, args=[sql]))
        threads[-1].start()
        wait_for(lambda: len(database.blocked()) == len(threads), "the update to wait")
    idle = "SELECT count(*) FROM pg_stat_activity WHERE now() - state_change > '300 ms' AND pid = "
    wait_for(lambda: database.value(f"{idle}{holder.get_backend_pid()}"), "it to be idle")
    yield holder.get_backend_pid()
    holder.cursor().execute("ROLLBACK")
    for thread in threads:
        thread.join()


def test_a_pipe_gets_lines_and_an_idle_holder_is_no_hot_row(pgconc, database, incident):
    read_only = f"{database.dsn} options='-c default_transaction_read_only=on'"
    process = pgconc.start("watch", "--dsn", read_only, "--sample-interval=5ms", "-o", "now.json")
    await_polls(database, 40)
    process.send_signal(signal.SIGINT)
    output = pgconc.finish(process).stdout
    assert f"   PID {incident} (console) idle in transaction, xact age " in output
    assert "waits for a row" in output and "(and 1 more) UPDATE t SET card = ? WHERE" in output
    assert CARD not in output + (pgconc.folder / "now.json").read_text() and "\x1b" not in output
    findings = {each["id"]: each["text"] for each in pgconc.json("report")["watch"]["findings"]}
    assert "hot_row" not in findings
    assert "an idle session" in findings["outside_blocker"]
    assert f"PID {incident} (console, idle in transaction after" in findings["outside_blocker"]


def test_an_unprivileged_role_gets_the_tree_and_is_told_what_it_lacks(pgconc, database, incident):
    database.query(f"CREATE ROLE live_{database.name} LOGIN")
    dsn = f"{database.dsn} user=live_{database.name}"
    output = pgconc("watch", "--dsn", dsn, "-T", "100ms").stdout
    assert f"PID {incident} (console) hidden" in output and "cannot see the state" in output


def test_a_terminal_gets_a_view_that_fits_and_is_given_back(pgconc, database, incident):
    ours, theirs = pty.openpty()
    seen = b""

    def resize(columns, lines):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def frames():
        nonlocal seen
        while select.select([ours], [], [], 0)[0]:
            seen += os.read(ours, 1 << 16)
        whole = [part.rpartition(b"\x1b[H")[2] for part in seen.split(b"\x1b[J")[:-1]]
        return [frame.decode().replace("\x1b[K", "").splitlines() for frame in whole]

    resize(80, 24)
    environment = {"TERM": "xterm", "NO_COLOR": "1"}
    process = pgconc.start("watch", "--dsn", database.dsn, stdout=theirs, env=environment)
    narrow = wait_for(frames, "a frame")[0]
    assert max(map(len, narrow)) <= 80 and len(narrow) < 24 and "\x1b" not in "".join(narrow)
    assert any(line.split()[:4] == ["PID", str(incident), "console", "idle"] for line in narrow)
    resize(200, 40)
    wait_for(
        lambda: any(f"PID {incident}" in line and CARD in line for line in frames()[-1]),
        "a session and its query on one line",
    )
    process.send_signal(signal.SIGINT)
    wait_for(lambda: frames() and process.poll() is not None, "it to end")
    frames()
    assert process.returncode == 0 and b"pgconc watch" in seen.partition(b"\x1b[?1049l")[2]
    os.close(ours)
    os.close(theirs)
