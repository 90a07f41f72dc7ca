"""Results files with throughputs that a test chooses."""

import json
import statistics


def steady(tps):
    """Five runs, about 1% apart."""
    return [tps * factor for factor in (0.99, 1, 1.01, 0.995, 1.005)]


def cell(task, throughputs, status="ok", check=True, p99s=(), **conditions):
    conditions = {"task": task, "isolation": "serializable", "threads": 8} | conditions
    runs = [{"elapsed_ms": 1000, "committed": round(tps), "tps": tps} for tps in throughputs]
    summary = {
        "committed": sum(run["committed"] for run in runs),
        "tps": {"mean": statistics.mean(throughputs)} if runs else None,
    }
    for run, p99 in zip(runs, p99s, strict=False):
        run["latency_ms"] = {"p99": p99}
        summary["latency_ms"] = {"p99": statistics.median(p99s)}
    return conditions | {
        "conditions": conditions,
        "status": status,
        "runs": runs,
        "summary": summary,
        "checks": [{"name": "balance", "ok": check}],
    }


def save(pgconc, name, *cells, day=1, axes=("task",), **environment):
    document = {
        "format": 1,
        "complete": all(each["status"] == "ok" for each in cells),
        "environment": {"started": f"2025-03-{day:02}T02:00:00Z"} | environment,
        "axes": axes,
        "cells": cells,
    }
    return pgconc.write(name, json.dumps(document))


def words(text):
    """Without the padding of tables and the wrapping of notes."""
    return " ".join(text.split())
