"""The order of runs, and runs in which nothing completes."""

import itertools
import re

import pytest


def order_of(pgconc, database, seed):
    arguments = ["--dsn", database.dsn, "-f", pgconc.write("s.sql", "SELECT 1;"), "-c", "1,2,3,4"]
    finished = pgconc(*arguments, "--isolation", "serializable", "--seed", seed)
    order = "".join(re.findall(r"\[\d+/12\].* (\d) client", finished.stderr))
    return [order[:4], order[4:8], order[8:]]


def test_the_seed_alone_decides_the_order_of_each_round(pgconc, database):
    # Worked out apart from pgconc, from xoroshiro128** and Fisher and Yates's shuffle.
    assert order_of(pgconc, database, 7) == ["4231", "2431", "1342"]
    assert order_of(pgconc, database, 8) == ["4231", "4213", "3421"]
    for cell in pgconc.json("report")["cells"]:
        assert [run["round"] for run in cell["runs"]] == [0, 1, 2]


def test_the_heats_and_fresh_runs_of_a_search_share_no_round(pgconc, once):
    script = pgconc.write("s.sql", "SELECT 1;")
    results = pgconc.json(*once, "-f", script, "-c", 1, "--tune", "geqo_effort=1..3")
    rounds = {"probe": set(), "fresh": set()}
    for cell in results["cells"]:
        own = [run["round"] for run in cell["runs"]]
        assert own == sorted(set(own))
        rounds[cell["conditions"]["phase"]].update(own)
    assert rounds == {"probe": {0, 1, 2}, "fresh": {3, 4, 5, 6, 7}}


def test_cells_that_share_a_kept_set_up_run_together(pgconc, database):
    files = ["-f", pgconc.write("s.sql", "SELECT :rows;")]
    files += ["--setup", pgconc.write("setup.sql", "CREATE TABLE t AS SELECT :rows AS n;")]
    files += ["--reset", pgconc.write("reset.sql", "UPDATE t SET n = 0;")]
    plan = ["--rows", "10,20", "-c", 1, "--repetitions", 2, "--seed", 1]
    order = re.findall(r"(\d0) rows", pgconc("--dsn", database.dsn, *files, *plan).stderr)
    for one_round in (order[:6], order[6:]):
        assert [len(list(runs)) for _, runs in itertools.groupby(one_round)] == [3, 3]


@pytest.mark.parametrize(
    ("first", "later", "cause"),
    [
        ("pg_sleep(60)", "pg_sleep(60)", "every transaction was cancelled: 1 had not finished"),
        ("1", "pg_sleep(60)", "every transaction after the warm-up was cancelled: 1 had not"),
        ("1", "1 / (random() * 0)::int", "every transaction after the warm-up failed: "),
    ],
)
def test_a_run_that_completes_nothing_fails(pgconc, once, first, later, cause):
    script = f"\\if :n = 0\nSELECT {first};\n\\else\nSELECT {later};\n\\endif\n\\set n :n + 1"
    load = ["-f", pgconc.write("s.sql", script), "-D", "n=0", "-c", 1]
    finished = pgconc(*once, *load, "--warmup", "500ms", "-T", "100ms", status=1)
    assert cause in finished.stderr
