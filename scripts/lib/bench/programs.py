"""Runs pgconc and pgbench, and observes both from outside in the same way."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from server import BenchError, Server


@dataclass(frozen=True)
class Finished:
    """A whole process, from its start to its exit."""

    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def observe(*command: str | Path) -> Finished:
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("w+") as peak,
    ):
        # Linux hands this script's own peak memory on to a child. `time` is smaller than any
        # program measured, so the peak of its child is the child's own.
        watched = ("time", "--format=%M", "--output", peak.name, *command)
        start = time.perf_counter()
        with subprocess.Popen(watched, stdout=output, stderr=errors, preexec_fn=os.setpgrp) as job:
            try:
                _, status, usage = os.wait4(job.pid, 0)
            except BaseException:
                os.killpg(job.pid, signal.SIGKILL)
                raise
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            raise BenchError(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        output.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(output.read(), seconds, cpu_seconds, int(peak.read()) * 1024 / 1e6)


def pgconc_command(server: Server, options: str) -> list[str]:
    """One run of each cell. Given a server, pgconc starts no process of its own."""
    fixed = ["--dsn", server.dsn, "--repetitions", "1", "--format", "json", "--quiet"]
    return [os.environ["PGCONC"], *fixed, *options.split()]


def run_pgconc(server: Server, options: str, transactions: int) -> Finished:
    finished = observe(*pgconc_command(server, options))
    for cell in results_of(finished)["cells"]:
        ended = cell["summary"]["committed"] + cell["summary"]["rolled_back"]
        if ended != transactions:
            raise BenchError(f"pgconc finished {ended} of {transactions} in {cell['task']}")
    return finished


def results_of(pgconc: Finished) -> Any:
    return json.loads(pgconc.output)


def run_pgbench(server: Server, options: str, transactions: int) -> Finished:
    finished = observe(
        server.programs / "pgbench", "-n", "-M", "prepared", *options.split(), server.dsn
    )
    if f"actually processed: {transactions}/" not in finished.output:
        raise BenchError(f"pgbench did not finish {transactions}:\n{finished.output}")
    return finished


def tps_of(pgbench: Finished) -> float:
    match = re.search(r"tps = ([\d.]+) \(without initial connection time\)", pgbench.output)
    if not match:
        raise BenchError(f"pgbench 14 or later is needed; this one printed:\n{pgbench.output}")
    return float(match[1])
