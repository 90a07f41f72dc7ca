"""What sampling costs: the CPU time of pgconc's sampler thread, and of the backend that it asks."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from programs import observe, results_of
from server import BenchError, Server


def exited_backends_seconds(postmaster: str) -> float:
    fields = Path(f"/proc/{postmaster}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def sampling_percent(server: Server, options: str) -> float:
    """Of the CPU time of pgconc on the clock and of all its backends, set-up included."""
    postmaster = (server.folder / "data" / "postmaster.pid").read_text().split()[0]
    command = [os.environ["PGCONC"], "--dsn", server.dsn, "--format", "json", *options.split()]
    find = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgconc sampler'"
    before = exited_backends_seconds(postmaster)
    backend, backend_seconds = "", 0.0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(observe, *command)
        while not running.done():
            time.sleep(0.02 if backend else 0.2)
            if not backend:
                backend = server.sql(find)
                continue
            # The last reading before it exits stands.
            with suppress(OSError):
                backend_seconds = (
                    int(Path(f"/proc/{backend}/schedstat").read_text().split()[0]) / 1e9
                )
    (cell,) = results_of(running.result())["cells"]
    if not backend_seconds:
        raise BenchError("the sampler's backend was never seen")
    client_seconds = sum(run["client_cpu_us"] for run in cell["runs"]) / 1e6
    spent = client_seconds + exited_backends_seconds(postmaster) - before
    return float(100 * (cell["sampling"]["cpu_us"] / 1e6 + backend_seconds) / spent)
