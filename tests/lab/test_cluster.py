"""The throwaway cluster leaves nothing behind."""

import itertools
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from conftest import as_ordinary_user, open_folder, wait_for
from installation import wrap_installation
from run_order import IN_PLAN_ORDER

ENDLESS = ["--task", "select_single", "--clients", 1, "--rate", 1, "--duration", "1h"]
SHORT = ["--task", "select_single", "--clients", 1, "--repetitions", 1]


@pytest.fixture
def in_memory():
    yield from open_folder("/dev/shm")


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if os.readlink(link).startswith(str(folder)):
                found.append(link.parent.name)
        except OSError:
            continue
    return found


def start_and_await_load(pgconc, scratch):
    process = pgconc.start(*ENDLESS, env={"TMPDIR": str(scratch)})
    assert "throwaway" in process.stderr.readline()
    assert processes_in(scratch)
    return process


@pytest.mark.parametrize(("script", "status"), [("SELECT 1", 0), ("SELECT nothing", 1)])
def test_it_is_gone_after_success_and_error(pgconc, scratch, script, status):
    pgconc("-f", pgconc.write("s.sql", script), "-c", 1, "--data-dir", scratch, status=status)
    assert (list(scratch.iterdir()), processes_in(scratch)) == ([], [])


def test_it_is_gone_after_ctrl_c(pgconc, scratch):
    process = start_and_await_load(pgconc, scratch)
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    assert (list(scratch.iterdir()), processes_in(scratch)) == ([], [])


def test_after_kill_9_the_server_ends_and_the_next_start_sweeps_only_its_files(pgconc, scratch):
    (scratch / "pgconc-mine").mkdir()
    start_and_await_load(pgconc, scratch)
    living = set(scratch.iterdir())
    killed = start_and_await_load(pgconc, scratch)
    (orphan,) = set(scratch.iterdir()) - living
    killed.kill()
    killed.wait()
    wait_for(lambda: not processes_in(orphan), "the server to end")
    pgconc("--test-connection", env={"TMPDIR": str(scratch)})
    assert set(scratch.iterdir()) == living
    pgconc.kill_all()
    wait_for(lambda: not processes_in(scratch), "the other server to end")


def test_it_works_for_an_ordinary_user_in_a_deep_folder(pgconc, scratch):
    pgconc.path = shutil.copy(pgconc.path, scratch)
    pgconc.folder = scratch
    env = {"XDG_STATE_HOME": str(scratch / "state")}
    results = pgconc.json(
        *SHORT, "--data-dir", scratch / ("a, b " * 30), env=env, **as_ordinary_user()
    )
    assert results["complete"]


def test_max_connections_fits_the_plan(pgconc):
    results = pgconc.json(*SHORT, "--clients", 150, "--isolation", "serializable")
    assert results["cells"][1]["summary"]["committed"] == 150


def test_a_folder_in_memory_is_warned_of(pgconc, in_memory):
    finished = pgconc(*SHORT, "--data-dir", in_memory)
    assert "tmpfs" in finished.stderr
    assert "tmpfs" in finished.stdout


def test_it_starts_under_a_parent_that_ignores_its_children(pgconc):
    results = pgconc.json(*SHORT, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert results["complete"]


@pytest.mark.parametrize("phase", ["--task", "--setup"])
def test_a_full_wal_disk_is_named_at_once(pgconc, pg_bin, scratch, phase):
    # Every write to the second segment fails as on a full disk, in recovery too.
    full = 'ln -s /dev/full "$data/pg_wal/000000010000000000000002"'
    programs = wrap_installation(scratch / "bin", pg_bin, full)
    filling = "SELECT pg_switch_wal();\nSELECT pg_logical_emit_message(true, '', '');"
    files = {"--task": pgconc.write("s.sql", "SELECT 1"), phase: pgconc.write("fill.sql", filling)}
    given = [*itertools.chain(*files.items()), "-c", 1, "--pg-bin", programs, *IN_PLAN_ORDER]
    start = time.monotonic()
    first, *later = pgconc.json(*given, status=1)["cells"]
    # Waiting for the server to come back would take 30 s.
    assert time.monotonic() - start < 25
    assert first["error"].startswith("the throwaway server is down and cannot recover")
    assert "No space left on device" in first["error"]
    assert [cell["status"] for cell in later] == ["pending", "pending"]
