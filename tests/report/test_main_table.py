"""The table that a first run prints. Its figures are invented, since their widths decide."""

import json

from invented_results import invent, render


def test_the_main_table_keeps_its_figures_within_80_columns(pgconc):
    results = invent(["simple_insert", "select_for_update_skip_locked_many"], threads=[100])
    results["axes"] = ["task"]
    results["cells"] = [cell for cell in results["cells"] if cell["isolation"] == "serializable"]
    for cell in results["cells"]:
        cell["waits"] = [{"type": "Lock", "event": "transactionid", "samples": 90, "share": 1}]
        cell["sampling"] = {"polls": 30}
    lines = render(pgconc, results, "txt").read_text().splitlines()
    (header,) = (line for line in lines if line.startswith("task "))
    assert " ".join(header.split()) == "task time ms tps p50 ms p99 ms retries"
    assert max(map(len, lines)) <= 80


def test_markdown_folds_in_the_details_of_events(pgconc):
    results = invent(tasks=1, threads=[8], timed=True)
    for cell in results["cells"]:
        cell["runs"][0]["events"] = [{"what": "crash", "before": {"tps": 9, "p99_ms": 4321}}]
    summary, details = render(pgconc, results, "md").read_text().split("<details>")
    assert "what each event did" in summary and "4,321" not in summary
    assert "4,321" in details.split("latency around each event")[1]


def test_a_plan_that_changed_in_every_cell_is_said_once(pgconc):
    files = []
    for index in ["users_email", ""]:
        results = invent(tasks=1, threads=[8])
        scans = [{"table": "users", "index": index}]
        for cell in results["cells"]:
            cell["statements"] = [{"name": "a.sql:2 SELECT", "plan": f"by {index}", "scans": scans}]
        files.append(pgconc.write(f"{len(files)}.json", json.dumps(results)))
    pgconc("compare", *files, "-o", "report.md")
    lines = (pgconc.folder / "report.md").read_text().splitlines()
    assert "Plan: a.sql:2 now scans users; it used users_email." in lines
