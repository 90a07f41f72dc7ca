"""Each way of carrying statements, against the next. One is kept only if it saves a tenth."""

import errno
import json
import subprocess
from collections.abc import Iterator
from functools import partial

import seccomp  # type: ignore[import-not-found]
from lightness import primary_key_select
from programs import pgconc_command
from rounds import Round, Sample
from server import BenchError


def forbid_io_uring() -> None:
    """As many container runtimes do."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "io_uring_setup")
    rules.load()


def paths(round_: Round) -> Iterator[Sample]:
    """io_uring against epoll, and the direct transport against libpq on each scheduler"""
    work = f"{primary_key_select(round_)} --isolation read_committed --duration 2s"

    def cpu_microseconds(load: str, transport: str, io: str) -> float:
        done = subprocess.run(
            pgconc_command(round_.server, f"{work} {load} --transport {transport}"),
            capture_output=True,
            check=True,
            preexec_fn=forbid_io_uring if io == "epoll" else None,
        )
        (run,) = json.loads(done.stdout)["cells"][0]["runs"]
        if run["io"] != [io]:
            raise BenchError(f"pgconc used {run['io'][0]}, and not {io}")
        return float(run["client_cpu_us"] / run["committed"])

    for figure, load, better, next_best in (
        ("io_uring / epoll", "-c 100 -j 1", ("direct", "io_uring"), ("direct", "epoll")),
        ("direct / libpq, on epoll", "-c 100 -j 1", ("direct", "epoll"), ("libpq", "epoll")),
        ("direct / libpq, 800 threads", "-j 800", ("direct", "blocking"), ("libpq", "blocking")),
    ):
        ours, theirs = round_.both(
            partial(cpu_microseconds, load, *better), partial(cpu_microseconds, load, *next_best)
        )
        yield Sample(f"client CPU, {figure}", "µs", ours, theirs, "<=", 0.9)
