"""pgconc compare"""

import csv
import io
import json

import pytest
from saved_results import cell, save, steady, words

GATE = ["--fail-on-regression", "10%"]


@pytest.fixture
def files(pgconc):
    before = [cell(task, steady(1000)) for task in ("same", "slow", "fast", "dropped")]
    after = [
        cell("same", steady(1000)),
        cell("slow", steady(800)),
        cell("fast", steady(2000)),
        cell("added", steady(1000)),
    ]
    return [save(pgconc, "old.json", *before, cores=2), save(pgconc, "new.json", *after, cores=8)]


def test_each_cell_gets_a_ratio_an_interval_and_a_verdict(pgconc, files):
    summary = words(pgconc("compare", *files).stdout)
    assert "slower than the old one in 1 of 3 tasks: slow (1.25×)" in summary
    assert "same 1,000 1,000 ~" in summary and "slow 1,000 800 1.25× slower" in summary
    text = words(pgconc("compare", *files, "--details").stdout)
    assert "slow 1,000 800 0.800× 0.791 to 0.809 1.3% slower" in text
    assert "same 1,000 1,000 1.00× 0.99 to 1.01 1.1% no clear change" in text
    assert "1 cell faster, 1 cell slower, 1 cell with no clear change" in text


def test_unmatched_cells_and_differences_are_listed(pgconc, files):
    text = words(pgconc("compare", *files).stdout)
    assert "1 cell only in the old file: dropped" in text
    assert "1 cell only in the new file: added" in text
    assert "cores 2 8" in text


def test_json_and_csv_hold_the_same_figures(pgconc, files):
    document = pgconc.json("compare", *files, *GATE, status=3)
    rows = list(csv.DictReader(io.StringIO(pgconc("compare", *files, "--format", "csv").stdout)))
    assert [each["ratio"] for each in document["cells"]] == pytest.approx([1, 0.8, 2])
    assert [float(row["ratio"]) for row in rows[:3]] == [c["ratio"] for c in document["cells"]]
    assert [(row["old_status"], row["new_status"]) for row in rows[3:]] == [
        ("ok", "absent"),
        ("absent", "ok"),
    ]
    assert document["gate"]["outcome"] == "failed"
    assert [each["task"] for each in document["gate"]["regressed"]] == ["slow"]


def test_the_threshold_decides_the_exit_status(pgconc, files):
    failed = pgconc("compare", *files, *GATE, "-o", "out.md", status=3)
    assert "FAILED: 1 cell slowed by 10% or more: slow" in failed.stdout
    assert "REGRESSION in 1 cell" in failed.stderr
    assert "slowed by 10%" in (pgconc.folder / "out.md").read_text()
    assert "PASSED" in pgconc("compare", *files, "--fail-on-regression", "25%").stdout


@pytest.mark.parametrize(
    ("after", "status", "message"),
    [
        (cell("a", [], status="failed"), 3, "1 cell broke: a"),
        (cell("a", steady(2000), check=False), 3, "failed its check 'balance'"),
        (cell("a", [0, 0]), 3, "committed nothing in 2 of 2 runs"),
        (cell("a", [1000]), 1, "A verdict takes two runs a side"),
        (cell("a", steady(1000), status="interrupted"), 1, "a: was interrupted"),
        (cell("a", steady(1000), threads=9), 1, "only in the new file: a, 9 threads"),
        (cell("a", [300, 900, 2000]), 0, "could hide a regression of 10%"),
    ],
)
def test_the_gate_never_passes_in_silence(pgconc, after, status, message):
    files = [save(pgconc, "old.json", cell("a", steady(1000))), save(pgconc, "new.json", after)]
    assert message in words(pgconc("compare", *files, *GATE, status=status).stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.json"], "name two results files"),
        (["old.json", "new.json", "new.json"], "name two results files"),
        (["old.json", "none.json"], "none.json"),
        (["old.json", "new.json", "--fail-on-regression", "10"], "not a percentage"),
        (["old.json", "new.json", "--fail-on-regression", "100%"], "cannot fall by 100%"),
        (["old.json", "new.json", "-o", "new.json"], "also being read"),
    ],
)
def test_mistakes_name_their_cause(pgconc, files, arguments, message):
    assert message in pgconc("compare", *arguments, status=2).stderr


def test_a_script_made_slower_is_caught_and_its_changed_line_shown(pgconc, database):
    for side, seconds in (("old", 0), ("new", 0.2)):
        script = pgconc.write(f"{side}/nap.sql", f"SELECT pg_sleep({seconds});\n")
        load = ["-j", 1, "--connections", 1, "--isolation", "serializable", "--repetitions", 7]
        pgconc("--dsn", database.dsn, "-f", script, *load, "-o", f"{side}.json")
    output = pgconc("compare", "old.json", "new.json", *GATE, "--format", "json", status=3).stdout
    assert {
        "what": "SQL of nap: nap.sql, line 1",
        "old": "SELECT pg_sleep(0);",
        "new": "SELECT pg_sleep(0.2);",
    } in json.loads(output)["differences"]
