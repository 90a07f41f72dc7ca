"""What several ranks give, and what an order-entry terminal costs the machine that runs it."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from programs import Finished, observe, pgconc_command, results_of
from rounds import Round, Sample
from server import BenchError, Server


def has_mpi() -> bool:
    return (Path(os.environ["PGCONC"]).resolve().parent / "pgconc-mpi.so").exists()


def launcher(count: int) -> list[str]:
    """MPIEXEC names another launcher than the PATH's."""
    program = os.environ.get("MPIEXEC") or shutil.which("mpiexec")
    if not program:
        raise BenchError("mpiexec was not found")
    # Open MPI would refuse root, and more ranks than cores. MPICH ignores these.
    permissions = [
        "OMPI_ALLOW_RUN_AS_ROOT=1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
        "OMPI_MCA_rmaps_base_oversubscribe=1",
        "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    ]
    return ["env", *permissions, program, "--bind-to", "none", "-n", str(count)]


def run_ranks(server: Server, options: str, count: int = 1) -> tuple[Finished, Any]:
    """The process, and its one run. The tables stay for the next."""
    command = pgconc_command(server, f"--isolation read_committed --keep-schema {options}")
    finished = observe(*(launcher(count) if count > 1 else []), *command)
    (run,) = results_of(finished)["cells"][0]["runs"]
    if max(len(run["ranks"]), 1) != count:
        raise BenchError(f"the results do not show {count} ranks")
    return finished, run


def distant_tps(server: Server, count: int) -> float:
    """Sixteen clients to a rank, which spend nearly all their time waiting for the network."""
    options = f"--task select_only --scale 1 --rtt 10ms --clients {16 * count} --duration 5s"
    return float(run_ranks(server, options, count)[1]["tps"])


def terminal_costs(server: Server) -> tuple[float, float]:
    """CPU microseconds for a transaction, and bytes for a terminal.

    The terminals of 18,000 warehouses work on two, at a rate that leaves them mostly idle, as
    pacing does. Each answer then wakes its event loop alone, which is the dearest case.
    """
    terminals, few = 180_000, 20
    load = "--task tpcc --scale 2 --connections 8 --threads 1 --rate 100 --sample-interval 0"
    # The first run loads the tables, which takes memory of its own.
    run_ranks(server, f"{load} --clients {few} --duration 1s")
    small, run = run_ranks(server, f"{load} --clients {terminals} --duration 10s")
    large, _ = run_ranks(server, f"{load} --clients {2 * terminals} --duration 1s")
    cpu = run["client_cpu_us"] / (run["committed"] + run["rolled_back"])
    return cpu, (large.peak_megabytes - small.peak_megabytes) * 1e6 / terminals


def ranks(round_: Round) -> Iterator[Sample]:
    """4 ranks of 16 clients against one, 10 ms from the server"""
    if not has_mpi():
        if round_.number == 0:
            print("ranks: not measured, since this pgconc was built without MPI")
        return
    server = round_.server
    four, one = round_.both(partial(distant_tps, server, 4), partial(distant_tps, server, 1))
    observe(os.environ["PGCONC"], "drop", "--dsn", server.dsn)
    yield Sample("4 ranks / 1, select_only at 10 ms", "tps", four, one, ">=", 3.6)


def terminal(round_: Round) -> Iterator[Sample]:
    """the CPU time and memory of mostly idle order-entry terminals"""
    cpu, memory = terminal_costs(round_.server)
    observe(os.environ["PGCONC"], "drop", "--dsn", round_.server.dsn)
    yield Sample("CPU for an order-entry transaction", "µs", cpu, None, "<", 1000)
    yield Sample("memory for a terminal", "B", memory, None, "<", 1000)
