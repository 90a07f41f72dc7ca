"""The main job, the matrix and the checks."""

import re

import pytest

CLASSIC = [
    "simple_insert",
    "update_single_row",
    "update_random_row",
    "update_random_row_indexed",
    "select_single",
    "select_many",
    "select_for_update_single_row",
    "select_for_update_many_rows",
    "select_for_update_skip_locked",
    "select_for_update_skip_locked_many",
    "select_for_update_all_fk",
    "select_for_update_with_fk",
]


def test_the_main_job_runs_every_classic_task_800_times(pgconc):
    results = pgconc.json("--threads", 800, "--isolation", "serializable", "--repetitions", 1)
    assert results["complete"]
    assert results["targets"][0]["fsync"]
    assert results["targets"][0]["flush_ms"] > 0
    assert [cell["task"] for cell in results["cells"]] == CLASSIC
    for cell in results["cells"]:
        (run,) = cell["runs"]
        assert (cell["scheduler"], cell["threads"], cell["connections"]) == ("threads", 800, 10)
        assert run["committed"] + run["rolled_back"] == 800
        assert (run["rolled_back"] > 0) == (cell["task"] == "select_for_update_with_fk")
        assert run["tps"] == pytest.approx(run["committed"] / run["elapsed_ms"] * 1000)
        assert cell["summary"]["tps"]["ci95"] is None
        assert {check["ok"] for check in cell["checks"]} == {True}
    table = pgconc("report").stdout
    assert max(map(len, table.splitlines())) <= 100
    assert "enable_seqscan" in table


@pytest.mark.parametrize(
    ("task", "tampering"),
    [
        ("simple_insert", "INSERT INTO pgconc.simple_insert VALUES (0, 0)"),
        ("update_single_row", "UPDATE pgconc.update_single_row SET value = value + 1 WHERE id = 2"),
        ("select_many", "DELETE FROM pgconc.select_many WHERE id = 5"),
        (
            "update_random_row_indexed",
            "ALTER TABLE pgconc.update_random_row_indexed "
            "DROP CONSTRAINT update_random_row_indexed_pkey",
        ),
    ],
)
def test_a_check_fails_when_the_table_is_tampered_with(pgconc, database, once, task, tampering):
    database.after_set_up(f"pgconc.{task}", tampering)
    finished = pgconc(*once, "--task", task, "--threads", 4, status=3)
    assert "Check failed." in finished.stderr
    assert "FAILED" in finished.stdout


def test_lists_multiply_except_where_an_axis_means_nothing(pgconc):
    results = pgconc.json(
        "--dry-run",
        "--task",
        "simple_insert,update_random_row",
        "--rows",
        "10,20",
        "--isolation",
        "Read-Committed,SERIALIZABLE",
        "--protocol",
        "simple,prepared",
    )
    assert results["axes"] == ["task", "isolation", "rows", "protocol"]
    rows = [cell["conditions"]["rows"] for cell in results["cells"]]
    assert rows == [None] * 4 + [10, 10, 20, 20] * 2


def test_repetitions_are_interleaved_and_summarized(pgconc, database):
    arguments = ["--dsn", database.dsn, "--task", "select_single", "--clients", "1,2"]
    finished = pgconc(*arguments, "--isolation", "serializable", "-o", "r.json")
    order = re.findall(r"\[\d/6\].* (\d) client", finished.stderr)
    assert [sorted(order[i : i + 2]) for i in (0, 2, 4)] == [["1", "2"]] * 3
    assert "\x1b" not in finished.stdout + finished.stderr
    summary = pgconc.json("report", "r.json")["cells"][1]["summary"]
    assert summary["committed"] == 6
    low, high = summary["tps"]["ci95"]
    assert high - low == pytest.approx(2 * 4.302653 * summary["tps"]["stddev"] / 3**0.5)


def test_a_seed_repeats_the_inputs_on_either_scheduler(pgconc, database, once):
    def values(*arguments):
        pgconc(*once, "--task", "update_random_row", "--keep-schema", "-t", 5, *arguments)
        return database.query("SELECT id, value FROM pgconc.update_random_row ORDER BY id")

    first = values("--seed", 7, "--threads", 20)
    assert values("--seed", 7, "--clients", 20, "--connections", 3) == first
    assert values("--seed", 8, "--threads", 20) != first


def test_an_impossible_cell_is_skipped_with_its_reason(pgconc, once):
    results = pgconc.json(*once, "--task", "select_single", "--clients", "1,2", "--threads", 2)
    assert [cell["status"] for cell in results["cells"]] == ["skipped", "ok"]
    assert "event loops" in results["cells"][0]["error"]
    assert results["complete"]


def test_a_cell_that_fails_does_not_stop_the_others(pgconc, once):
    pgconc.write("broken.sql", "SELECT 1;\nSELECT nothing")
    pgconc.write("failing.sql", "SELECT 1 / (random() * 0)::int")
    results = pgconc.json(*once, "--task", "broken.sql,failing.sql,select_single", status=1)
    broken, failing, sound = results["cells"]
    assert not results["complete"]
    assert (broken["status"], failing["status"], sound["status"]) == ("failed", "failed", "ok")
    assert "broken.sql:2:1" in broken["error"]
    assert failing["errors"][0]["sqlstate"] == "22012"


def test_cells_share_inputs_only_where_each_gets_new_tables(pgconc, database, once):
    database.query("CREATE TABLE public.drawn (value bigint)")
    script = "\\set n random(1, 1000000000000)\nINSERT INTO drawn VALUES (:n);"
    given = [*once, "-f", pgconc.write("s.sql", script), "-c", 1, "-M", "prepared,simple"]
    distinct = "WITH gone AS (DELETE FROM drawn RETURNING *) SELECT count(DISTINCT value) FROM gone"
    pgconc(*given)
    assert database.value(distinct) == 2
    pgconc(*given, "--setup", pgconc.write("setup.sql", "CREATE TABLE t (n int);"))
    assert database.value(distinct) == 1


def test_variants_that_give_one_name_to_different_scripts_keep_both(pgconc, once):
    config = 'name = "pay"\n'
    for side in ("old", "new"):
        pgconc.write(f"{side}.sql", f"SELECT '{side}'")
        config += f'[[variant]]\nname = "{side}"\nfile = "{side}.sql"\n'
    tasks = pgconc.json(*once, "--config", pgconc.write("c.toml", config), "-c", 1)["tasks"]
    assert [(task["files"][0]["text"], task["variants"]) for task in tasks] == [
        ("SELECT 'old'", []),
        ("SELECT 'new'", ["new"]),
    ]
