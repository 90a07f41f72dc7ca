"""Results files with invented figures, no two alike, so that a misplaced one is noticed."""

import itertools
import json
import random
import statistics

LEVELS = ["read_committed", "repeatable_read", "serializable"]
THREADS = [100, 200, 400, 800, 1600]
T_FOR_THREE_RUNS = 4.302653

AWKWARD_NAMES = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    '<b id="mine">&amp;\'',
    "a,b;c|d",
    "größe 表",
]


def estimate(values):
    mean, stddev = statistics.fmean(values), statistics.stdev(values)
    margin = T_FOR_THREE_RUNS * stddev / len(values) ** 0.5
    return {"mean": mean, "stddev": stddev, "ci95": [mean - margin, mean + margin]}


def percentiles(top):
    shares = {"min": 0.01, "p50": 0.5, "p90": 0.9, "p99": 0.99, "p999": 0.999, "max": 1}
    return {name: share * top for name, share in shares.items()}


def cell_of(task, level, threads, timed, draw):
    runs = []
    usual = threads * draw(0.2, 5)
    for _ in range(3):
        elapsed = 1000 if timed else usual * draw(0.95, 1.05)
        committed = round(usual * draw(9.5, 10.5)) if timed else threads
        run = {"elapsed_ms": elapsed, "committed": committed, "tps": 1000 * committed / elapsed}
        run |= {"retries": int(draw(0, 5000)), "latency_ms": percentiles(usual)}
        run["series"] = [
            {
                "start_ms": start,
                "length_ms": 100,
                "committed": committed // 10,
                "p99_ms": draw(1, 9),
            }
            for start in range(0, 1000 if timed else 0, 100)
        ]
        runs.append(run)
    summary = {key: estimate([run[key] for run in runs]) for key in ["elapsed_ms", "tps"]}
    summary |= {key: sum(run[key] for run in runs) for key in ["committed", "retries"]}
    summary["latency_ms"] = percentiles(usual)
    buckets = [[int(usual * 1e4 * step), threads] for step in range(1, 101)]
    conditions = {"task": task, "isolation": level, "threads": threads, "connections": 10}
    return conditions | {
        "conditions": conditions,
        "scheduler": "threads",
        "clients": threads,
        "transactions": None if timed else 1,
        "duration_ms": 1000 if timed else None,
        "status": "ok",
        "runs": runs,
        "summary": summary,
        "checks": [{"name": "rows equal commits", "ok": True}],
        "histograms": {
            "latency": {"min_ns": buckets[0][0], "max_ns": buckets[-1][0], "buckets": buckets}
        },
    }


def invent(tasks=12, threads=THREADS, timed=False):
    """`tasks` is a number of them, or their names."""
    names = [f"task_{number}" for number in range(tasks)] if isinstance(tasks, int) else tasks
    draw = random.Random(1).uniform
    return {
        "format": 1,
        "complete": True,
        "environment": {"version": "0.1.0", "seed": 2**62 + 1, "repetitions": 3, "cpu": "A CPU"},
        "targets": [{"throwaway": True, "version": "15.18", "settings": {"work_mem": "8MB"}}],
        "axes": ["task", "isolation"] + (["threads"] if len(threads) > 1 else []),
        "tasks": [
            {"name": name, "files": [{"name": "run.sql", "text": "SELECT 1 < 2;"}]}
            for name in names
        ],
        "cells": [
            cell_of(*conditions, timed, draw)
            for conditions in itertools.product(names, LEVELS, threads)
        ],
    }


def render(pgconc, results, extension, **environment):
    """Gives the path of what `pgconc report` makes of the results."""
    saved = pgconc.write("results.json", json.dumps(results))
    pgconc("report", saved, "-o", f"report.{extension}", env=environment)
    return pgconc.folder / f"report.{extension}"
