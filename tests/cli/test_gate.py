"""The gate on latency, on cells without a partner, and on a baseline within one benchmark."""

import pytest
from saved_results import cell, save, steady, words

GATE = ["--fail-on-regression", "10%"]


def sides(pgconc, old_p99, new_p99, **conditions):
    return [
        save(pgconc, name, cell("a", steady(300), p99s=steady(p99), **conditions))
        for name, p99 in (("old.json", old_p99), ("new.json", new_p99))
    ]


def test_latency_at_a_set_rate_is_the_figure_that_is_compared(pgconc):
    files = sides(pgconc, 12.6, 144, rate=300)
    done = pgconc("compare", *files, *GATE, status=3)
    assert "FAILED: p99 rose by 10% or more in 1 cell: a (from 12.6 to 144 ms)" in words(
        done.stdout
    )
    assert "PASSED" not in done.stdout
    assert "REGRESSION in 1 cell" in done.stderr
    document = pgconc.json("compare", *files, *GATE, status=3)
    assert document["gate"]["outcome"] == "failed"
    assert [each["task"] for each in document["gate"]["latency_regressed"]] == ["a"]
    assert document["cells"][0]["latency"]["ratio"] == pytest.approx(12.6 / 144)
    assert "11× slower than the old one by p99" in words(pgconc("compare", *files).stdout)


@pytest.mark.parametrize(
    ("median", "status", "message"),
    [(2, 3, "7.0× slower than the old one by p99"), (1, 1, "its p99 is 7.0× as high, but varies")],
)
def test_a_great_rise_of_a_noisy_p99_does_not_pass_as_noise(pgconc, median, status, message):
    def side(name, p99, p50):
        made = cell("a", steady(300)[:3], p99s=[p99 / 4, p99, p99 * 4], rate=300)
        for run, each in zip(made["runs"], steady(p50), strict=False):
            run["latency_ms"]["p50"] = each
        return save(pgconc, name, made)

    files = side("old.json", 10, 1), side("new.json", 70, median)
    text = words(pgconc("compare", *files, *GATE, status=status).stdout)
    assert message in text and "not clearly slower" not in text


@pytest.mark.parametrize("conditions", [{}, {"rate": 300}])
@pytest.mark.parametrize(("limit", "status"), [("50%", 3), ("51%", 0), ("200%", 0)])
def test_the_limit_on_latency_is_on_its_rise(pgconc, conditions, limit, status):
    files = sides(pgconc, 10, 15, **conditions)
    done = pgconc("compare", *files, "--fail-on-latency", limit, status=status)
    assert ("FAILED: p99 rose" if status else "PASSED: no clear rise of p99") in done.stdout


def test_a_closed_loops_latency_is_told_but_not_gated_unasked(pgconc):
    text = words(pgconc("compare", *sides(pgconc, 10, 15), *GATE).stdout)
    assert "PASSED" in text and "p99 latency rose in 1 cell: a (from 10.0 to 15.0 ms)" in text


def test_a_limit_on_latency_does_not_pass_files_without_latencies(pgconc):
    files = [save(pgconc, name, cell("a", steady(300))) for name in ("old.json", "new.json")]
    assert "UNDECIDED" in pgconc("compare", *files, "--fail-on-latency=10%", status=1).stdout


def test_a_renamed_cell_warns_and_fails_on_request(pgconc):
    old = save(pgconc, "old.json", cell("a", steady(1000)), cell("pay", steady(1000)))
    new = save(pgconc, "new.json", cell("a", steady(1000)), cell("payment", steady(10)))
    done = pgconc("compare", old, new, *GATE)
    assert (
        "2 cells appeared in only one of the files, and could not be judged: pay; payment"
        in words(done.stdout)
    )
    assert "--fail-on-unmatched" in done.stderr
    failed = pgconc("compare", old, new, *GATE, "--fail-on-unmatched", status=3)
    assert "FAILED: 2 cells appeared in only one of the files: pay; payment" in failed.stdout
    assert "PASSED" in pgconc("compare", old, old, "--fail-on-unmatched").stdout


@pytest.mark.parametrize(
    ("new", "status", "message"),
    [
        ({"throughputs": steady(300), "p99s": steady(10)}, 0, "PASSED"),
        ({"throughputs": steady(200), "p99s": steady(10)}, 3, "FAILED: 1 cell slowed by 10%"),
        ({"throughputs": steady(300), "p99s": steady(20)}, 3, "FAILED: p99 rose by 10%"),
        ({"throughputs": [300], "p99s": [10]}, 1, "UNDECIDED"),
    ],
)
def test_a_baselines_gate_judges_latency_at_a_set_rate(pgconc, new, status, message):
    old = cell("old", steady(300), p99s=steady(10), rate=300)
    saved = save(pgconc, "both.json", old, cell("new", **new, rate=300))
    done = pgconc("report", saved, "--baseline", "old", *GATE, "-o", "gated.json", status=status)
    assert message in done.stdout
    # The file keeps the question and its answer, and only asking again sets the exit status.
    assert message in pgconc("report", "gated.json").stdout
    outcome = pgconc.json("report", "gated.json")["gate"]["outcome"]
    assert outcome == {0: "passed", 3: "failed", 1: "undecided"}[status]


def test_a_gate_needs_an_old_side_before_anything_runs(pgconc):
    assert "Name it with --baseline" in pgconc(*GATE, status=2).stderr


def test_a_script_made_slower_fails_the_gate_of_one_benchmark(pgconc, database):
    for side, seconds in (("old", 0), ("new", 0.2)):
        pgconc.write(f"{side}/nap.sql", f"SELECT pg_sleep({seconds});\n")
    load = ["--dsn", database.dsn, "-c", 1, "--isolation", "serializable", "--repetitions", 7]
    sides = ["--task", "old/nap.sql,new/nap.sql", "--baseline", "old/nap.sql"]
    done = pgconc(*load, *sides, *GATE, "-o", "comment.md", status=3)
    assert "REGRESSION in 1 cell" in done.stderr
    comment = (pgconc.folder / "comment.md").read_text()
    assert comment.startswith("**FAILED: 1 cell slowed by 10% or more: new/nap.sql")
