"""Unlogged tables and real standbys, in the throwaway cluster and on a user's own server."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from conftest import Server, wait_for
from run_order import IN_PLAN_ORDER
from standby import Standby

QUICK = ["--repetitions", "1", "--isolation", "read_committed"]
ENDLESS = ["-t", "1000000000"]


def processes_in(folder):
    """By their titles, those that work in a folder below `folder`."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "cwd").startswith(str(folder)):
                found[(process / "cmdline").read_text().replace("\0", " ")] = int(process.name)
    return found


def load(pgconc):
    """Arguments for commits that `is_loaded` can tell from those of the set-up."""
    script = pgconc.write("s.sql", "DO $$ BEGIN INSERT INTO t VALUES (1); END $$;")
    return ["-f", script, "--setup", pgconc.write("setup.sql", "CREATE TABLE t (n int);"), "-c", 2]


def is_loaded(folder):
    return any(" DO " in title for title in processes_in(folder))


def test_every_built_in_task_passes_its_checks_on_unlogged_tables(pgconc, database, once):
    groups = "classic,patterns,debit_credit"
    given = ["--task", groups, "-j", 2, "--connections", 2, "--sample-interval", 0, "--keep-schema"]
    results = pgconc.json(*once, *given, "--unlogged")
    assert {cell["unlogged"] for cell in results["cells"]} == {"on"}
    kinds = """SELECT relpersistence, count(*) > 20 FROM pg_class
               WHERE relkind = 'r' AND relnamespace = 'pgconc'::regnamespace GROUP BY 1"""
    assert database.query(kinds) == [("u", True)]

    pgconc(*once, "--task", "tpcb", "-j", 2, "--keep-schema")
    accounts = "SELECT relpersistence FROM pg_class WHERE relname = 'pgbench_accounts'"
    assert database.value(accounts) == "p"


def test_users_tables_are_unlogged_only_in_the_cells_that_ask(pgconc, database, once):
    database.query("CREATE TABLE public.seen (kind text, number serial)")
    script = "INSERT INTO seen SELECT relpersistence FROM pg_class WHERE relname = 'mine';"
    files = ["-f", pgconc.write("s.sql", script), "-j", 1]
    assert "add --setup" in pgconc(*once, *files, "--unlogged", status=2).stderr
    files += ["--setup", pgconc.write("setup.sql", "CREATE TABLE mine (n int);")]
    files += ["--reset", pgconc.write("reset.sql", "TRUNCATE mine;")]
    pgconc(*once, *files, "--unlogged=on,off", "--repetitions", 2, *IN_PLAN_ORDER)
    kinds = database.value("SELECT string_agg(kind, '' ORDER BY number) FROM seen")
    assert kinds in ("upup", "uppu")


def test_each_cell_has_its_own_number_of_synchronous_standbys(pgconc, scratch):
    script = """SELECT count(*) AS standbys FROM pg_stat_replication
                WHERE sync_state = 'sync' \\gset
                SELECT pg_logical_emit_message(true, '', repeat('x', 100));
                \\if :standbys = 2
                BEGIN;
                ROLLBACK;
                \\endif"""
    given = ["-f", pgconc.write("s.sql", script), "-c", 2, "-T", "1s", "--data-dir", scratch]
    two, one, none = pgconc.json(*QUICK, *given, "--replicas", "2,1,0", "-o", "r.html")["cells"]
    assert (two["summary"]["committed"], one["summary"]["rolled_back"]) == (0, 0)
    assert [cell["replication"]["synchronous"] for cell in (two, one)] == [2, 1]
    assert none["replication"] is None
    assert None not in two["replication"]["peak"].values()
    assert two["could_lose"] == "nothing, even if the disk is lost"
    assert none["could_lose"] == "nothing, unless the disk is lost"
    assert "lag kB" in (pgconc.folder / "r.html").read_text()
    assert not os.listdir(scratch) and not processes_in(scratch)


def test_a_delayed_standby_holds_up_commits_or_falls_behind(pgconc):
    script = pgconc.write("s.sql", "SELECT pg_logical_emit_message(true, '', repeat('x', 200000));")

    def findings(guarantee, delay):
        given = ["-f", script, "-c", 4, "-T", "3s", "-R", 40, "--replicas", 1]
        # A stalling disk would hold up the commits itself, and keep the lag from growing.
        given += ["--set", "fsync=off", "--set", f"synchronous_commit={guarantee}"]
        given += ["--set", f"recovery_min_apply_delay={delay}"]
        (cell,) = pgconc.json(*QUICK, *given)["cells"]
        return {finding["id"]: finding for finding in cell["findings"]}

    waiting = findings("remote_apply", "300ms")
    assert "to replay their commits" in waiting["sync_rep_bound"]["text"]
    assert "replay_lag_growing" not in waiting
    assert "remote_apply" in findings("off", "1h")["replay_lag_growing"]["command"]


def test_a_standby_that_dies_fails_its_cell_and_the_next_gets_a_new_one(pgconc, scratch):
    config = pgconc.write(
        "plan.toml",
        "[[variant]]\nname = 'endless'\ntransactions = 1000000000\n"
        "[[variant]]\nname = 'short'\ntransactions = 1\n",
    )
    given = [*load(pgconc), "--config", config, "--replicas", 1, "--data-dir", scratch]
    process = pgconc.start(*QUICK, *given, *IN_PLAN_ORDER, "--format", "json")
    wait_for(lambda: is_loaded(scratch), "the load")
    (standby,) = (pid for title, pid in processes_in(scratch).items() if "=standby1" in title)
    os.kill(standby, signal.SIGQUIT)
    endless, short = json.loads(pgconc.finish(process, status=1).stdout)["cells"]
    assert endless["error"] == "the standby 'standby1' died or stopped streaming"
    assert endless["runs"] == []
    assert (short["status"], short["replication"]["synchronous"]) == ("ok", 1)


@pytest.mark.parametrize("moment", ["pg_basebackup", "load"])
def test_ctrl_c_leaves_no_standby(pgconc, scratch, moment):
    process = pgconc.start(*QUICK, *load(pgconc), *ENDLESS, "--replicas", 2, "--data-dir", scratch)
    if moment == "load":
        wait_for(lambda: is_loaded(scratch), "the load")
    else:
        wait_for(lambda: list(scratch.glob("*/server/standby1")), "the first copy")
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    assert not os.listdir(scratch) and not processes_in(scratch)


def test_a_users_standby_is_sampled_and_its_death_hangs_nothing(pgconc, pg_bin):
    with Server(pg_bin, synchronous_standby_names="spare") as primary:
        database = primary.database()
        given = [*QUICK, "--dsn", database.dsn]
        assert "would wait for ever" in pgconc(*given, status=1).stderr
        with Standby(primary) as standby:
            streaming = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"
            wait_for(lambda: database.value(streaming), "the standby")
            watch = pgconc.json("watch", "--dsn", database.dsn, "-T", "500ms")["watch"]
            assert watch["replication"]["synchronous"] == 1 and watch["timeline"]["lag"]

            process = pgconc.start(*given, *load(pgconc), *ENDLESS, "--set", "work_mem=1MB,2MB")
            wait_for(lambda: is_loaded(primary.folder), "the load")
            standby.stop()
            errors = pgconc.finish(process, status=1).stderr
        assert "the standby 'spare' died" in errors and "'spare' is not streaming" in errors
        assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_one_standby_of_the_two_that_commits_wait_for_hangs_nothing(pgconc, pg_bin):
    # Both are called "spare", and so both count.
    with Server(
        pg_bin, synchronous_standby_names="FIRST 2 (spare)", wal_keep_size="1GB"
    ) as primary:
        database = primary.database()
        given = [*QUICK, "--dsn", database.dsn, *load(pgconc)]
        streaming = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"
        with Standby(primary):
            wait_for(lambda: database.value(streaming) == 1, "the first standby")
            assert "would wait for ever" in pgconc(*given, status=1).stderr

            local = {"PGOPTIONS": "-c synchronous_commit=local"}
            pgconc(*given, "--set", "synchronous_commit=false", env=local)
            refused = pgconc(*given, "--set", "synchronous_commit=off,true", env=local, status=1)
            assert "synchronous_commit=on would wait for ever" in refused.stderr

            with Standby(primary) as second:
                wait_for(lambda: database.value(streaming) == 2, "the second standby")
                process = pgconc.start(*given, *ENDLESS)
                wait_for(lambda: is_loaded(primary.folder), "the load")
                second.stop()
                assert "the standby 'spare' died" in pgconc.finish(process, status=1).stderr
            assert database.value("SELECT to_regnamespace('pgconc')") is None
