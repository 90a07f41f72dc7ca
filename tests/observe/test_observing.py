"""Wait events, counters and `pgconc watch`, on a real server."""

import json
import signal
import subprocess

import pytest
from conftest import await_polls, wait_for

SAMPLER = "FROM pg_stat_activity WHERE application_name = 'pgconc sampler'"


def events(observed):
    return {wait["event"]: wait["share"] for wait in observed["waits"]}


@pytest.fixture
def locked(database, pgconc):
    """Holds the only row of a table, which the script update.sql wants."""
    database.query("CREATE TABLE t AS SELECT 0 AS n")
    pgconc.write("update.sql", "UPDATE t SET n = n + 1")
    holder = database.connect().cursor()
    holder.execute("BEGIN; SELECT FROM t FOR UPDATE")
    return holder


def test_only_the_runs_own_busy_backends_are_counted(pgconc, database, once, locked):
    # Seven of the ten connections are idle, and the holder is idle in a transaction.
    process = pgconc.start(
        *once, "-f", "update.sql", "-j", 3, "--sample-interval=2ms", "--format=json"
    )
    wait_for(lambda: len(database.blocked()) == 3, "the updates to block")
    await_polls(database, 150)
    locked.execute("COMMIT")
    (cell,) = json.loads(pgconc.finish(process).stdout)["cells"]
    assert events(cell)["tuple"] + events(cell)["transactionid"] > 0.8
    assert sum(wait["samples"] for wait in cell["waits"]) <= 3 * cell["sampling"]["polls"]
    assert sum(events(cell).values()) == pytest.approx(1)
    assert [finding["id"] for finding in cell["findings"]] == ["outside_blocker"]


def test_the_warm_up_is_not_sampled(pgconc, database, once):
    database.query("CREATE SEQUENCE s")
    script = pgconc.write("s.sql", "SELECT CASE WHEN nextval('s') = 1 THEN pg_sleep(0.1) END")
    (cell,) = pgconc.json(*once, "-f", script, "-c", 1, "--warmup=1500ms", "-T", "1s")["cells"]
    assert cell["sampling"]["polls"] > 0
    assert "PgSleep" not in events(cell)


def test_counters_leave_out_the_set_up_and_the_checks(pgconc, database):
    tasks = "update_random_row,select_single"
    options = ["--isolation=serializable", "-j", 1, "-t", 20, "--rows", 5000, "--repetitions", 2]
    updates, selects = pgconc.json("--dsn", database.dsn, "--task", tasks, *options)["cells"]
    for run in updates["runs"]:
        (table,) = run["tables"]
        assert table["name"] == "update_random_row"
        assert (table["seq_scans"], table["index_scans"], table["rows_written"]) == (20, None, 20)
        assert 0 < run["server"]["wal_bytes"] < 100_000
    assert updates["tables"][0]["seq_scans"] == 40
    assert selects["tables"][0]["rows_written"] == 0


def test_counters_leave_out_a_reset_of_the_users_own_tables(pgconc, database):
    database.query("CREATE TABLE t AS SELECT 0 AS n")
    files = ["-f", pgconc.write("s.sql", "SELECT * FROM t")]
    files += ["--reset", pgconc.write("r.sql", "UPDATE t SET n = 0")]
    results = pgconc.json(
        "--dsn", database.dsn, *files, "--isolation=serializable", "-j", 1, "-t", 5
    )
    (table,) = results["cells"][0]["tables"]
    assert (table["seq_scans"], table["rows_written"]) == (15, 0)


def test_sampling_can_be_turned_off(pgconc, once):
    output = pgconc(*once, "--task", "simple_insert", "--sample-interval", 0, "-o", "r.json").stdout
    (cell,) = json.loads((pgconc.folder / "r.json").read_text())["cells"]
    assert cell["waits"] == []
    assert cell["server"]["wal_bytes"] > 0
    assert "top wait" not in output


def test_too_few_samples_give_no_percentage(pgconc, once):
    assert "too few samples" in pgconc(*once, "--task=select_single", "--sample-interval=1h").stdout


def test_a_plan_that_leaves_no_slot_for_the_sampler_still_runs(pgconc, database):
    role = f"limited_{database.name}"
    database.query(f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 3")
    target = ["--dsn", f"{database.dsn} user={role}", "--isolation=serializable", "--repetitions=1"]
    results = pgconc.json(*target, "-f", pgconc.write("s.sql", "SELECT 1"), "-c", 2)
    assert sum("no connection left for the sampler" in note for note in results["notes"]) == 1
    assert results["cells"][0]["server"]["deadlocks"] == 0


def test_a_killed_sampler_costs_one_run_its_waits_and_nothing_else(pgconc, database, once, locked):
    process = pgconc.start(*once, "--repetitions=2", "-f", "update.sql", "-c", 1, "--format=json")
    wait_for(database.blocked, "the update to block")
    database.query(f"SELECT pg_terminate_backend(pid) {SAMPLER}")
    wait_for(lambda: not database.query(f"SELECT 1 {SAMPLER}"), "the sampler's backend to exit")
    locked.execute("COMMIT")
    results = json.loads(pgconc.finish(process).stdout)
    assert results["complete"]
    assert results["cells"][0]["runs"][1]["sampling"]["cpu_us"] > 0


def test_a_forbidden_view_is_a_note_and_not_a_zero(pgconc, database):
    role = f"plain_{database.name}"
    database.query(f"CREATE ROLE {role} LOGIN; REVOKE SELECT ON pg_stat_database FROM PUBLIC")
    target = ["--dsn", f"{database.dsn} user={role}", "--isolation=serializable", "--repetitions=2"]
    results = pgconc.json(*target, "-f", pgconc.write("s.sql", "SELECT pg_sleep(0.4)"), "-c", 2)
    assert results["cells"][0]["server"]["deadlocks"] is None
    assert sum("permission denied" in note for note in results["notes"]) == 1
    assert results["cells"][0]["waits"][0]["event"] == "PgSleep"


def test_checkpoints_are_counted_and_marked_on_the_page(pgconc, database, once):
    script = pgconc.write("s.sql", "SELECT pg_sleep(0.05)")
    process = pgconc.start(*once, "-f", script, "-c", 8, "-T", 2, "-o", "r.html", "--format=json")
    await_polls(database, 3)
    database.query("CHECKPOINT")
    (run,) = json.loads(pgconc.finish(process).stdout)["cells"][0]["runs"]
    assert run["server"]["checkpoints"] == len(run["timeline"]["checkpoints_ms"]) == 1
    page = (pgconc.folder / "r.html").read_text()
    assert all(part in page for part in ("waits in run 1", "Timeout:PgSleep", ">checkpoint<"))


def test_watch_shows_row_locks_on_top_beside_pgbench(pgconc, database, pg_bin):
    subprocess.run([pg_bin / "pgbench", "-iq", database.dsn], check=True, capture_output=True)
    load = [pg_bin / "pgbench", "-n", "-c", "16", "-T", "60", database.dsn]
    with subprocess.Popen(load, stdout=subprocess.DEVNULL) as pgbench:
        try:
            wait_for(database.blocked, "pgbench to start")
            for name in ("1.json", "2.json"):
                output = pgconc("watch", "--dsn", database.dsn, "-T", "1500ms", "-o", name).stdout
        finally:
            pgbench.kill()
    watches = [json.loads((pgconc.folder / f"{i}.json").read_text())["watch"] for i in (1, 2)]
    assert watches[1]["waits"][0]["type"] == "Lock"
    assert watches[1]["findings"][0]["id"] == "hot_row"
    assert output.endswith(pgconc("report").stdout)
    total = sum(wait["samples"] for wait in pgconc.json("report", "1.json", "2.json")["waits"])
    assert total == sum(wait["samples"] for watch in watches for wait in watch["waits"])


@pytest.mark.parametrize(("options", "status"), [([], 0), (["-T", "1h"], 130)])
def test_ctrl_c_ends_a_watch_and_keeps_what_it_saw(pgconc, database, locked, options, status):
    process = pgconc.start(
        "watch", "--dsn", database.dsn, "--sample-interval=5ms", "--format=json", *options
    )
    await_polls(database, 5)
    process.send_signal(signal.SIGINT)
    results = json.loads(pgconc.finish(process, status).stdout)
    assert results["complete"] == (status == 0)
    assert "ClientRead" in events(results["watch"])


def test_watch_says_when_backends_are_hidden_from_its_role(pgconc, database, locked):
    role = f"watcher_{database.name}"
    database.query(f"CREATE ROLE {role} LOGIN")
    results = pgconc.json("watch", "--dsn", f"{database.dsn} user={role}", "-T", "200ms")
    assert results["watch"]["waits"] == []
    assert any("pg_read_all_stats" in note for note in results["notes"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["watch"], "name the server"),
        (["watch", "--sample-interval=0"], "nothing to watch"),
        (["--sample-interval=10us"], "from 1ms to 1h"),
    ],
)
def test_bad_usage_is_refused(pgconc, arguments, message):
    assert message in pgconc(*arguments, status=2).stderr


def test_a_note_that_quotes_the_servers_hint_ends_in_one_full_stop(pgconc, database, once):
    database.query("ALTER FUNCTION pg_current_wal_insert_lsn RENAME TO renamed")
    notes = pgconc.json(*once, "-f", pgconc.write("s.sql", "SELECT"), "-c", 1)["notes"]
    (note,) = (note for note in notes if note.startswith("WAL bytes are not counted"))
    assert note.endswith("explicit type casts.")
