"""The patterns group: what each level lets through, and that every check can fail."""

import threading

import pytest
from conftest import ROOT, wait_for
from sabotage import add_trigger

TASKS = ROOT / "sql" / "tasks"
PROBLEMS = ROOT / "sql" / "problems"
PERMITTED = {
    ("counter_read_write", "read_committed"),
    ("write_skew", "read_committed"),
    ("write_skew", "repeatable_read"),
    ("write_skew_for_update", "repeatable_read"),
}


def run(pgconc, database, *arguments):
    return pgconc.json("--dsn", database.dsn, "--repetitions", 1, *arguments)["cells"]


def test_damage_appears_where_the_level_permits_it_and_nowhere_else(pgconc, database):
    database.make_overlap("hot_counter")
    database.make_overlap("room_booking")
    # With this seed, some of the first ten clients want the same room.
    cells = run(pgconc, database, "--task", "patterns", "--threads", 50, "--seed", 1)
    assert len(cells) == 13 * 3
    assert {cell["summary"]["committed"] for cell in cells} == {50}
    damaged = {(c["task"], c["isolation"]) for c in cells if c["summary"]["anomalies"]}
    assert damaged == PERMITTED
    uncounted = {cell["task"] for cell in cells if cell["summary"]["anomalies"] is None}
    assert uncounted == {"fk_insert_for_update", "fk_insert_no_key_update"}


@pytest.mark.parametrize(
    "protocol, level", [("simple", "serializable"), ("extended", "read_committed")]
)
def test_every_pattern_passes_its_checks_in_a_timed_run_on_the_event_loop(
    pgconc, database, protocol, level
):
    load = ["--clients", 4, "--warmup", "10ms", "--duration", "50ms"]
    cells = run(pgconc, database, "--task", "patterns", "-M", protocol, "--isolation", level, *load)
    assert [(cell["status"], cell["errors"]) for cell in cells] == [("ok", [])] * 13
    assert all(check["ok"] for cell in cells for check in cell["checks"])


def test_the_lost_updates_are_the_commits_that_the_counter_lacks(pgconc, database, once):
    database.make_overlap("hot_counter")
    (cell,) = pgconc.json(*once, "--task", "counter_read_write", "--keep-schema")["cells"]
    value = database.value("SELECT value FROM pgconc.hot_counter")
    assert cell["summary"]["anomalies"] == 100 - value >= 9


def test_a_stale_version_is_retried_even_at_read_committed(pgconc, database, once):
    database.make_overlap("hot_counter")
    (cell,) = pgconc.json(*once, "--task", "counter_optimistic")["cells"]
    summary = cell["summary"]
    assert summary["retries"] == summary["retries_by_cause"]["concurrent_update"] >= 9
    assert (summary["committed"], summary["anomalies"]) == (100, 0)


def test_only_unordered_transfers_deadlock(pgconc, database, once):
    add_trigger(database, "transfer_account", "PERFORM pg_sleep(0.001)", "AFTER UPDATE")
    tasks = ["--task", "transfer_unordered,transfer_ordered"]
    # About one transfer in 25 deadlocks, so some of these 640 all but surely do.
    load = ["--clients", 16, "--transactions", 40, "--seed", 1]
    unordered, ordered = pgconc.json(*once, *tasks, *load)["cells"]
    assert unordered["summary"]["retries_by_cause"]["deadlock"] > 0
    assert ordered["summary"]["retries"] == 0


@pytest.mark.parametrize("task", ["queue_for_update", "queue_skip_locked"])
def test_a_queue_with_fewer_jobs_than_workers_commits_no_idle_poll(pgconc, database, once, task):
    setup = (PROBLEMS / "queue" / "setup.sql").read_text().replace("10000", "2")
    files = ["-f", TASKS / task / "script.sql", "--setup", pgconc.write("setup.sql", setup)]
    (cell,) = pgconc.json(*once, *files, "--keep-schema")["cells"]
    assert cell["summary"]["committed"] == 100
    assert database.value("SELECT count(DISTINCT id) FROM pgconc.finished_job") == 100
    assert database.value("SELECT count(*) FROM pgconc.waiting_job") == 2


@pytest.mark.parametrize(
    "task, blocks", [("fk_insert_for_update", True), ("fk_insert_no_key_update", False)]
)
def test_a_held_parent_blocks_its_children_only_under_for_update(database, task, blocks):
    database.query((PROBLEMS / "parent" / "setup.sql").read_text())
    holder, inserter = database.connect().cursor(), database.connect().cursor()
    holder.execute((TASKS / task / "hold_parent.sql").read_text().split("\\sleep")[0])
    insert = (PROBLEMS / "parent" / "insert_child.sql").read_text()
    thread = threading.Thread(target=inserter.execute, args=[insert])
    thread.start()
    wait_for(lambda: database.blocked() or not thread.is_alive(), "the insert to end or block")
    assert bool(database.blocked()) == blocks
    holder.execute("COMMIT")
    thread.join()


def when(condition, action):
    return f"IF {condition} THEN {action}; END IF"


UPDATE, SKIP = "TG_OP = 'UPDATE'", "RETURN NULL"
COUNTER = ("counter_read_write", "hot_counter")
BOOKING = ("write_skew", "room_booking")
QUEUE = ("queue_skip_locked", "waiting_job")
TRANSFER = ("transfer_ordered", "transfer_account")
FINISHED = ("queue_for_update", "finished_job")
CHILD = ("fk_insert_for_update", "hot_parent_child")


@pytest.mark.parametrize(
    "victim, sabotage, check, anomalies",
    [
        (COUNTER, when(UPDATE, "NEW.value = NEW.value + 1"), "the counter moved", 0),
        (COUNTER, when("NEW.value > 5", SKIP), "no lost updates", 15),
        (BOOKING, when("NEW.slot > 0", SKIP), "the new bookings", 0),
        (BOOKING, when("NEW.slot > 0", "NEW.slot = NEW.slot + 1"), "no slot was skipped", 0),
        (BOOKING, when("NEW.slot > 0", "NEW.room_id = 1; NEW.slot = 1"), "no double bookings", 19),
        (FINISHED, SKIP, "the finished jobs", 0),
        (QUEUE, when("NEW.id = 10003", SKIP), "no jobs lost or done twice", 1),
        (QUEUE, when("OLD.id = 19", SKIP), "no jobs lost or done twice", 2),
        (TRANSFER, when(UPDATE, SKIP), "each commit changed two", 0),
        (TRANSFER, when(UPDATE, "NEW.balance = NEW.balance - 1"), "no money lost", 40),
        (CHILD, SKIP, "the children and the holds", None),
    ],
)
def test_a_server_that_mangles_the_data_fails_the_check_for_it(
    pgconc, database, victim, sabotage, check, anomalies
):
    task, table = victim
    add_trigger(database, table, sabotage)
    arguments = ["--dsn", database.dsn, "--task", task, "--isolation", "serializable"]
    load = ["--threads", 1, "--transactions", 20, "--repetitions", 1, "--seed", 1]
    (cell,) = pgconc.json(*arguments, *load, status=3)["cells"]
    (failed,) = (each["name"] for each in cell["checks"] if not each["ok"])
    assert failed.startswith(check)
    assert cell["summary"]["anomalies"] == anomalies
