"""Full disks, standbys, time limits, and scripts that misbehave."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest
from conftest import Server

pytestmark = pytest.mark.usefixtures("each_transport")

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]


@contextlib.contextmanager
def small_disk(folder, size):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size},mode=777", "small", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
        pytest.skip("this user may not mount a file system")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_under_the_output_spoils_no_file(pgconc, once):
    with small_disk(pgconc.folder / "disk", "8k") as disk:
        (disk / "r.json").write_text("as before")
        files = ["-o", "disk/r.json", "-o", "r.md"]
        finished = pgconc(*once, "--task", "select_single,select_many", *files, status=1)
        assert {path.name: path.read_text() for path in disk.iterdir()} == {"r.json": "as before"}
    assert "disk/r.json: No space left" in finished.stderr
    assert "select_many" in finished.stdout
    assert "select_many" in (pgconc.folder / "r.md").read_text()
    assert pgconc.json("report")["complete"]


def test_a_full_disk_under_a_table_fails_transactions_and_miscounts_none(
    pgconc, server, database, once
):
    with small_disk(server.host / f"small-{database.name}", "256k") as disk:
        os.chown(disk, server.host.stat().st_uid, -1)
        server.query(f"CREATE TABLESPACE small LOCATION '{disk}'")
        pgconc.write("setup.sql", "CREATE TABLE t (x text) TABLESPACE small")
        pgconc.write("check.sql", "SELECT count(*) = :committed FROM t")
        script = ["-f", pgconc.write("s.sql", "INSERT INTO t VALUES (repeat('x', 1900))")]
        files = ["--setup", "setup.sql", "--check", "check.sql"]
        (cell,) = pgconc.json(*once, *script, *files, "-c", 2, "-t", 100, status=1)["cells"]
        server.query("DROP TABLESPACE small")
    assert cell["errors"][0]["sqlstate"] == "53100"
    assert cell["summary"]["committed"] + cell["errors"][0]["count"] == 200


def test_a_full_disk_under_the_wal_is_named_as_the_cause(pgconc, pg_bin):
    with Server(pg_bin, restart_after_crash="off") as server:
        server.stop()
        with small_disk(server.folder / "wal", "20m") as disk:
            shutil.move(server.data / "pg_wal", disk)
            subprocess.run(["chown", "-R", f"--reference={server.data}", disk], check=True)
            (server.data / "pg_wal").symlink_to(disk / "pg_wal")
            server.start()
            dsn = server.database().dsn + " connect_timeout=1"
            fill = "SELECT pg_logical_emit_message(true, '', repeat('x', 1000000))"
            script = ["-f", pgconc.write("s.sql", fill), "-c", 1, "-t", 100]
            (cell,) = pgconc.json("--dsn", dsn, *ONCE, *script, status=1)["cells"]
    assert "No space left" in cell["error"]


def test_a_standby_runs_what_only_reads_and_refuses_the_rest(pgconc, pg_bin):
    with Server(pg_bin) as server:
        server.database().query("CREATE TABLE t AS SELECT 1 AS x")
        server.stop()
        (server.data / "standby.signal").touch()
        server.start()
        target = ["--dsn", server.database().dsn, "--repetitions", 1, "-c", 2]
        assert "read-only standby" in pgconc(*target, status=1).stderr
        pgconc.write("read.sql", "TABLE t")
        pgconc.write("write.sql", "DELETE FROM t")
        cells = pgconc.json(*target, "--task", "read.sql,write.sql", status=1)["cells"]
    by_name = {(cell["task"].removesuffix(".sql"), cell["isolation"]): cell for cell in cells}
    assert by_name["read", "repeatable_read"]["summary"]["committed"] == 2
    assert "hot standby" in by_name["read", "serializable"]["error"]
    assert "read-only transaction" in by_name["write", "read_committed"]["error"]


def test_statement_timeout_applies_to_the_load_and_to_nothing_else(pgconc, database, once):
    database.query(f"ALTER DATABASE {database.name} SET statement_timeout = '500ms'")
    unlimited = "current_setting('statement_timeout') = '0'"
    pgconc.write("setup.sql", f"CREATE TABLE t AS SELECT {unlimited} AS unlimited")
    pgconc.write("check.sql", f"SELECT unlimited, {unlimited} FROM t")
    script = ["-f", pgconc.write("s.sql", "SELECT pg_sleep(600 * :client_id)"), "-c", 2]
    results = pgconc.json(*once, *script, "--setup", "setup.sql", "--check", "check.sql", status=1)
    (cell,) = results["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["failed"]) == (1, 1)
    assert (cell["errors"][0]["sqlstate"], cell["summary"]["cancelled"]) == ("57014", 0)
    assert results["targets"][0]["settings"]["statement_timeout"] == "500ms"


def test_a_script_that_ends_inside_a_transaction_commits_nothing(pgconc, database, once):
    database.query("CREATE TABLE t AS SELECT 0 AS n")
    pgconc.write("open.sql", "BEGIN; UPDATE t SET n = n + 1;")
    left_open, later = pgconc.json(*once, "--task", "open.sql,select_single", status=1)["cells"]
    assert "ended inside a transaction" in left_open["error"]
    assert later["status"] == "ok"
    assert database.value("SELECT n FROM t") == 0


@pytest.mark.parametrize(
    ("form", "rows"),
    [("{};", 2_000_000), ("{} \\aset", 20_000), ("\\startpipeline\n{};\n\\endpipeline", 20_000)],
)
def test_a_result_of_200_mb_takes_no_memory(pgconc, once, form, rows):
    script = form.format(
        f"SELECT repeat('x', {200_000_000 // rows}) AS x, generate_series(1, {rows})"
    )
    arguments = ["-f", pgconc.write("s.sql", script), "-c", 1, "-o", "r.json", "--quiet"]
    # A process's peak includes that of its parent, which for pytest depends on the tests before.
    program, pgconc.path = pgconc.path, "time"
    pgconc("--format=%M", "--output=peak_kb", program, *once, *arguments)
    assert int((pgconc.folder / "peak_kb").read_text()) < 150 * 1024
    assert json.loads((pgconc.folder / "r.json").read_text())["cells"][0]["summary"]["committed"]


def test_endless_rows_are_cancelled_when_the_time_is_over(pgconc, once):
    script = pgconc.write("s.sql", "SELECT generate_series(1, 1000000000000)")
    (cell,) = pgconc.json(*once, "-f", script, "--threads", 1, "-T", "1s", status=1)["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["cancelled"]) == (0, 1)
