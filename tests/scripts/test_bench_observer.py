"""What scripts/bench reads of a process is that process's own."""

import importlib
import sys
from pathlib import Path

import pytest


@pytest.fixture
def programs(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts/lib/bench")
    return importlib.import_module("programs")


def test_peak_memory_is_the_programs_however_large_the_observer(programs):
    ballast = b"x" * 200_000_000
    small = programs.observe("true").peak_megabytes
    large = programs.observe(sys.executable, "-c", "b'x' * 100_000_000").peak_megabytes
    assert 0 < small < 10
    assert 100 < large < 150 < len(ballast) / 1e6


def test_a_program_that_fails_gives_no_figure(programs):
    with pytest.raises(programs.BenchError, match="no such table"):
        programs.observe(sys.executable, "-c", "raise SystemExit('no such ' + 'table')")
