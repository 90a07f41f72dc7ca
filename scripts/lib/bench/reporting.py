"""What it costs to write a large results file in each format."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from programs import observe, pgconc_command, results_of
from rounds import Round, Sample
from server import Server

FORMATS = ("txt", "md", "csv", "json", "html", "ods", "xlsx")


def save_large_results(server: Server, path: Path) -> None:
    """The main job's 36 cells, copied to 56 thread counts, since to run them would take an hour."""
    results = results_of(observe(*pgconc_command(server, "--threads 100")))
    results["axes"].append("threads")
    results["cells"] = [
        cell | {"threads": count, "conditions": cell["conditions"] | {"threads": count}}
        for cell in results["cells"]
        for count in range(100, 156)
    ]
    path.write_text(json.dumps(results))


def reports(round_: Round) -> Iterator[Sample]:
    """the CPU time of `pgconc report` on 2,016 cells, in each format"""
    saved = round_.server.folder / "large.json"
    if round_.number == 0:
        save_large_results(round_.server, saved)
    for extension in FORMATS:
        output = saved.with_name(f"report.{extension}")
        seconds = observe(os.environ["PGCONC"], "report", saved, "-o", output).cpu_seconds
        yield Sample(f"report of 2,016 cells, .{extension}", "s", seconds, None, "<", 5)
