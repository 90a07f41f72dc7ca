"""A copy that cannot go on ends, and names the cause. Meanwhile its files are private."""

import os
import resource
import signal
from pathlib import Path

from conftest import Server, wait_for
from shop import asking


def test_a_source_that_is_slow_is_awaited_and_one_that_freezes_is_named(pgconc, pg_bin, database):
    with Server(pg_bin, log_disconnections="on") as source:
        live = source.database()
        live.query("CREATE TABLE a (); CREATE TABLE b ()")
        holders = {table: live.connect().cursor() for table in "ab"}
        for table, holder in holders.items():
            holder.execute(f"BEGIN; LOCK {table}")
        copy = ["--copy-from", f"{live.dsn} connect_timeout=2", "--dsn", database.dsn]
        process = pgconc.start(*copy)
        wait_for(live.blocked, "pg_dump")
        ended = source.log().count("disconnection")
        wait_for(lambda: source.log().count("disconnection") > ended, "pgconc to ask")
        holders["a"].execute("COMMIT")
        at_b = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'b'::regclass"
        frozen = [source.process.pid, wait_for(lambda: live.query(at_b), "pg_dump to go on")[0][0]]
        try:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            result = pgconc.finish(process, status=1)
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
        assert f"{source.folder}:5432/postgres stopped answering" in result.stderr


def test_a_full_local_disk_is_not_blamed_on_the_source(pgconc, database, scratch):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    database.query("CREATE TABLE t AS SELECT generate_series(1, 50000)")
    copy = ["--copy-from", database.dsn, "--dsn", database.dsn]
    result = pgconc(*copy, env={"TMPDIR": str(scratch)}, preexec_fn=limit_files, status=1)
    assert f"this machine's disk, in {scratch}" in result.stderr
    assert database.name not in result.stderr


def test_no_other_user_can_open_a_file_of_a_load(pgconc, scratch):
    script = "CREATE TABLE t AS SELECT 'private';\n\\! touch began; exec sleep 600\n"
    plan = ["--load", "-", *asking(pgconc, "SELECT true;")]
    with open(pgconc.folder / pgconc.write("in.sql", script)) as dump:
        process = pgconc.start(*plan, stdin=dump, env={"TMPDIR": str(scratch)}, umask=0)
    wait_for((pgconc.folder / "began").exists, "the script")
    (folder,) = scratch.iterdir()
    opened = [fd for fd in Path(f"/proc/{process.pid}/fd").iterdir() if fd.is_file()]
    temporary = [fd for fd in opened if os.readlink(fd).startswith(str(scratch))]
    assert script in [fd.read_text() for fd in temporary]
    modes = {path: path.stat().st_mode & 0o77 for path in [*folder.iterdir(), *temporary]}
    assert not any(modes.values()), modes
    assert not folder.stat().st_mode & 0o66
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
