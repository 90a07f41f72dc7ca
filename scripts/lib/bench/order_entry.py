"""The order-entry task: its load, its styles, and pgconc's share of the CPU."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from programs import observe, pgconc_command, results_of
from rounds import Round, Sample
from sampling import exited_backends_seconds
from server import Server

STYLES = ("interactive", "pipeline", "function")


@dataclass(frozen=True)
class Cost:
    """Of a whole process. The server's part is that of its backends, without its helpers."""

    seconds: float
    client_cpu: float
    server_cpu: float
    nopm: float

    def client_percent(self, fixed: "Cost") -> float:
        client = self.client_cpu - fixed.client_cpu
        return 100 * client / (client + self.server_cpu - fixed.server_cpu)


def cost_of(server: Server, options: str) -> Cost:
    postmaster = (server.folder / "data" / "postmaster.pid").read_text().split()[0]
    shared = "--task tpcc --scale 4 --isolation read_committed --keep-schema"
    before = exited_backends_seconds(postmaster)
    finished = observe(*pgconc_command(server, f"{shared} {options}"))
    # Meanwhile the last backend exits, and the next process starts with no pages to write.
    server.sql("CHECKPOINT")
    server_cpu = exited_backends_seconds(postmaster) - before
    nopm = results_of(finished)["cells"][0]["order_entry"]["nopm"]["mean"]
    return Cost(finished.seconds, finished.cpu_seconds, server_cpu, nopm)


def tpcc(round_: Round) -> Iterator[Sample]:
    """order entry at 4 warehouses and 8 connections: the load, and the best style"""
    server = round_.server
    # The second finds the tables loaded, and so costs what every process spends on its checks.
    loading, fixed = (cost_of(server, "-c 1") for _ in range(2))
    first = round_.number % len(STYLES)
    runs = {
        style: cost_of(server, f"-c 8 --warmup 1s --duration 8s --style {style}")
        for style in STYLES[first:] + STYLES[:first]
    }
    observe(os.environ["PGCONC"], "drop", "--dsn", server.dsn)
    best = max(runs.values(), key=lambda run: run.nopm)
    plain = runs["interactive"]
    yield Sample("NOPM, best style / interactive", "", best.nopm, plain.nopm, ">=", 1.5)
    yield Sample("pgconc's CPU, best style", "%", best.client_percent(fixed), None, "<", 5)
    yield Sample("pgconc's CPU, loading", "%", loading.client_percent(fixed), None, "<", 20)
    yield Sample("thousand NOPM, for 2 cores", "", best.nopm / 1000, None, ">=", 38.4)
    seconds = loading.seconds - fixed.seconds
    yield Sample("loading 4 warehouses, for 2 cores", "s", seconds, None, "<=", 11.3)
