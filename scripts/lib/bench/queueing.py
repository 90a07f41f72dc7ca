"""How near a search for capacity comes to queueing theory."""

import heapq
import os
import random
from collections.abc import Iterator

from programs import observe, results_of
from rounds import Round, Sample

CONNECTIONS = 4
LIMIT_MS = 50


def p99_ms(rate: float, service_ms: float) -> float:
    """Of a simulated M/D/c queue in its steady state."""
    draws = random.Random(1)
    free_at = [0.0] * CONNECTIONS
    now = 0.0
    latencies = []
    for _ in range(200_000):
        now += draws.expovariate(rate / 1000)
        end = max(now, free_at[0]) + service_ms
        heapq.heapreplace(free_at, end)
        latencies.append(end - now)
    return sorted(latencies)[len(latencies) * 99 // 100]


def highest_rate(service_ms: float) -> float:
    low, high = 0.0, CONNECTIONS * 1000 / service_ms
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (middle, high) if p99_ms(middle, service_ms) < LIMIT_MS else (low, middle)
    return low


def capacity(round_: Round) -> Iterator[Sample]:
    """the rate that a search finds on 4 connections, against that of a simulated queue"""
    script = round_.server.folder / "sleep.sql"
    script.write_text("SELECT pg_sleep(0.01)")
    load = f"-f {script} --clients 400 --connections {CONNECTIONS} --isolation read_committed"
    search = f"--tune rate=100..20000 --require p99<{LIMIT_MS}ms --repetitions 1"
    words = f"{load} {search} --local --format json --quiet".split()
    results = results_of(observe(os.environ["PGCONC"], *words))
    (tuning,) = results["tunings"]
    theory = highest_rate(results["cells"][tuning["winner"]]["summary"]["service_ms"]["mean"])
    error = 100 * abs(tuning["highest"] / theory - 1)
    runs = sum(len(cell["runs"]) for cell in results["cells"])
    yield Sample("distance from the simulated queue", "%", error, None, "<=", 10)
    yield Sample("probes and confirmations", "", runs, None, "<=", 12)
