"""--baseline, --require and --precision"""

import csv
import io
import re

import pytest
from saved_results import cell, save, steady, words

SMALL = ["--task", "simple_insert", "--threads", 4, "--connections", 2]


def test_a_baseline_is_saved_with_the_run(pgconc, database):
    run = pgconc("--dsn", database.dsn, *SMALL, "--baseline", "Read Committed", "-o", "r.json")
    assert "Against read committed" in run.stdout
    assert pgconc("report", "r.json").stdout == run.stdout
    base, *others = pgconc.json("report", "r.json")["cells"]
    assert base["against_baseline"] is None
    assert [each["against_baseline"]["cell"] for each in others] == [0, 0]


def test_report_takes_a_baseline_afterwards(pgconc):
    file = save(pgconc, "r.json", cell("a", steady(1000)), cell("b", steady(250)))
    assert "b 1,000 250 0.250× 0.247 to 0.253" in words(
        pgconc("report", file, "--baseline", "a", "--details").stdout
    )
    output = pgconc("report", file, "--baseline", "task=b", "--format", "csv").stdout
    assert [row["baseline_verdict"] for row in csv.DictReader(io.StringIO(output))] == [
        "faster",
        "",
    ]


def test_a_missed_requirement_exits_with_3_and_is_shown_again_later(pgconc, once):
    run = pgconc(*once, *SMALL, "--require", "failed=0", "--require", "p99<1us", status=3)
    assert "REQUIREMENTS MISSED" in run.stderr
    assert re.search(r"simple_insert 0 ✗ [\d.,]+ ms MISS", words(run.stdout))
    assert pgconc("report").stdout == run.stdout
    assert "requirements are met" in pgconc("report", "--require", "p99<1h,failed<0.1%").stdout


def test_a_config_file_holds_requirements(pgconc, once):
    config = pgconc.write("gate.toml", 'require = ["p99<1h", "tps>0.01"]\n')
    assert pgconc.json(*once, *SMALL, "--config", config)["requirements"] == ["p99<1h", "tps>0.01"]


def test_a_sweep_fails_only_if_no_pool_passes(pgconc):
    pools = [cell("a", steady(100 * size), connections=size) for size in (20, 5, 10)]
    file = save(pgconc, "r.json", *pools, axes=["connections"])
    passed = pgconc("report", file, "--require", "tps>900")
    assert "a: the smallest pool that passes is 10 connections." in passed.stdout
    assert "a: no pool passes." in pgconc("report", file, "--require", "tps>5000", status=3).stdout


def test_an_unreachable_precision_stops_at_the_cap_and_says_so(pgconc, database):
    goal = ["--precision", "0.000001%", "--max-repetitions", 7]
    run = pgconc("--dsn", database.dsn, *SMALL, *goal)
    assert "was not reached in 3 of 3 cells, with a cap of 7 runs" in words(run.stdout)
    levels = re.findall(r"^\[\d+/\d+\] simple_insert, (.*?):", run.stderr, re.MULTILINE)
    rounds = [sorted(levels[first : first + 3]) for first in range(0, len(levels), 3)]
    assert rounds == [["read committed", "repeatable read", "serializable"]] * 7


def test_a_loose_precision_still_takes_five_runs(pgconc, once):
    script = pgconc.write("nap.sql", "SELECT pg_sleep(0.1);\n")
    (result,) = pgconc.json(*once, "-f", script, "-j", 1, "--precision", "99%")["cells"]
    assert len(result["runs"]) == 5
    assert result["precision"]["reached"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "serialisable"], "did you mean 'serializable'?"),
        (["--baseline", "simple_insert"], "a value of a condition that varies: isolation"),
    ],
)
def test_mistakes_are_found_before_anything_runs(pgconc, arguments, message):
    stderr = pgconc("--local", *SMALL, *arguments, status=2).stderr
    assert message in stderr
    assert "Running on" not in stderr
