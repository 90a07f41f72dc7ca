"""--flush-latency and --flush-iops slow the throwaway cluster's commits, and nothing else."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
INSERTS = [*ONCE, "--task", "simple_insert", "--clients", 1]


@pytest.fixture
def scratch():
    """A folder that the server's user can reach, with a name that the loader would split."""
    folder = Path(tempfile.mkdtemp(prefix="slow: disk "))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


def test_each_cell_gets_its_own_disk_from_a_copied_program(pgconc, scratch):
    pgconc.path = shutil.copy(pgconc.path, pgconc.folder)
    plan = pgconc.write(
        "plan.toml",
        '[[variant]]\nname = "slow"\nflush-latency = "20ms"\n'
        '[[variant]]\nname = "capped"\nflush-iops = 20\n'
        '[[variant]]\nname = "real"\n',
    )
    arguments = [*INSERTS, "-t", 9, "--config", plan, "--data-dir", scratch, "-o", "out.json"]
    report = pgconc(*arguments).stdout
    assert "simulated: at least 20 ms a flush; measured" in report
    assert "simulated: at most 20 IOPS; measured" in report
    slow, capped, real = json.loads((pgconc.folder / "out.json").read_text())["cells"]
    assert slow["flush_ms"] >= 20
    assert slow["summary"]["latency_ms"]["min"] >= 20
    # The ninth flush belongs to the fifth window.
    assert capped["runs"][0]["elapsed_ms"] >= 300
    assert real["flush_ms"] > 0
    assert list(scratch.iterdir()) == []


def test_loading_is_not_slowed(pgconc):
    # At a second each, these commits would outlast the test's deadline.
    reset = pgconc.write("reset.sql", "SELECT pg_logical_emit_message(true, '', '');\n" * 150)
    script = pgconc.write("read.sql", "SELECT 1;\n")
    arguments = ["-f", script, "--reset", reset, "-c", 1, "--flush-latency", "1s"]
    results = pgconc.json("--isolation", "read_committed", "--repetitions", 2, *arguments)
    assert results["cells"][0]["summary"]["committed"] == 2


def test_a_server_that_does_not_load_the_library_is_an_error(pgconc, pg_bin, scratch):
    for name in ("initdb", "postgres"):
        wrapper = scratch / name
        wrapper.write_text(f'#!/bin/sh\nunset LD_PRELOAD\nexec "{pg_bin / name}" "$@"\n')
        wrapper.chmod(0o755)
    failed = pgconc(*INSERTS, "--pg-bin", scratch, "--flush-latency", "1ms", status=1)
    assert "cannot slow the disk" in failed.stderr


@pytest.mark.parametrize("option", ["--flush-latency=0,1ms", "--flush-iops=1000"])
def test_another_target_is_a_usage_error(pgconc, once, option):
    message = pgconc(*once, option, status=2).stderr
    assert f"{option.split('=')[0]}: this is for the throwaway cluster" in message


def test_a_variant_cannot_slow_another_target_unless_overridden(pgconc, once):
    plan = pgconc.write("plan.toml", '[[variant]]\nname = "capped"\nflush-iops = 20\n')
    assert "plan.toml:3" in pgconc(*once, "--config", plan, status=2).stderr
    results = pgconc.json(*once, "--config", plan, "--flush-iops", 0, "--dry-run")
    assert results["cells"][0]["conditions"]["flush_iops"] == 0


def test_every_way_to_flush_the_wal_is_slowed_and_measured(pgconc):
    methods = ["--set", "wal_sync_method=fdatasync,fsync,open_datasync,open_sync"]
    cells = pgconc.json(*INSERTS, "-t", 3, "--flush-latency", "50ms", *methods)["cells"]
    assert len(cells) == 4
    for cell in cells:
        assert cell["summary"]["latency_ms"]["min"] >= 50
        assert cell["flush_ms"] >= 50
        assert cell["notes"] == []


def test_a_cell_that_never_flushes_says_that_the_slow_disk_had_no_effect(pgconc):
    given = ["--set", "fsync=false", "--set", "wal_sync_method=fdatasync,open_datasync"]
    for cell in pgconc.json(*INSERTS, "--flush-latency", "1s", *given)["cells"]:
        assert cell["flush_ms"] is None
        (note,) = cell["notes"]
        assert "the slow disk had no effect" in note and "fsync=off" in note
