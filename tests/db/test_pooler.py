"""Runs through a real PgBouncer."""

import contextlib
import json
import signal

import psycopg2
import pytest
from conftest import wait_for
from pgbouncer import POOL, carries_prepared_statements, pool_before

pytestmark = pytest.mark.usefixtures("each_transport")

ONCE = ["--repetitions", 1]
LEVELS = ["read committed", "repeatable read", "serializable"]


@pytest.fixture
def pooler(database):
    """Starts PgBouncer in front of `database`, and returns the DSN of a pool."""
    with contextlib.ExitStack() as stack:
        yield lambda *how, **settings: stack.enter_context(pool_before(database, *how, **settings))


def leftovers(dsn, size=POOL):
    """What differs from a new session, on each of the pool's backends.

    PgBouncer itself passes each client's application name on to the next that has none, and keeps
    the statements that it has prepared.
    """
    found = []
    with contextlib.ExitStack() as stack:
        for _ in range(size):
            connection = stack.enter_context(contextlib.closing(psycopg2.connect(dsn)))
            cursor = connection.cursor()
            cursor.execute("""
                SELECT name FROM pg_settings WHERE source = 'session'
                  AND setting NOT IN (reset_val, 'pgconc')
                UNION ALL SELECT name FROM pg_prepared_statements WHERE name !~ '^PGBOUNCER_'
                UNION ALL SELECT 'a lock' FROM pg_locks WHERE locktype = 'advisory'""")
            found += cursor.fetchall()
    return found


RECORD = (
    "INSERT INTO seen VALUES ('{}', current_setting('transaction_isolation'), "
    "current_setting('work_mem'), current_setting('search_path'));\n"
)
FORMS = {
    "alone": "{}",
    "block": "BEGIN;\n{}COMMIT;\n",
    "own level": "BEGIN ISOLATION LEVEL REPEATABLE READ;\n{}COMMIT;\n",
    "set level": "BEGIN;\nSET TRANSACTION ISOLATION LEVEL REPEATABLE READ;\n{}END;\n",
}


def script_of(pipelined):
    parts = [form.format(RECORD.format(name)) for name, form in FORMS.items()]
    wrap = "\\startpipeline\n{}\\endpipeline\n" if pipelined else "{}"
    return "".join(wrap.format(part) for part in parts)


@pytest.mark.parametrize(
    ("mode", "protocol", "pipelined"),
    [
        ("session", "prepared", False),
        ("transaction", "simple", False),
        ("transaction", "extended", False),
        ("transaction", "extended", True),
        ("transaction", "prepared", False),
        ("transaction", "prepared", True),
    ],
)
def test_the_level_and_settings_apply_and_nothing_leaks(
    pgconc, database, pooler, mode, protocol, pipelined
):
    if (mode, protocol) == ("transaction", "prepared") and not carries_prepared_statements():
        pytest.skip("needs PgBouncer 1.21")
    dsn = pooler(mode)
    database.query("""CREATE SCHEMA "A, b" CREATE TABLE seen (
        form text, level text, memory text, path text)""")
    script = ["-f", pgconc.write("s.sql", script_of(pipelined)), "-M", protocol, "--schema", "A, b"]
    clients = 3 if mode == "session" else 20
    load = ["-c", clients, "-t", 2, "--set", "work_mem=77kB"]
    results = pgconc.json("--dsn", dsn, *ONCE, *script, *load)
    assert results["targets"][0]["pooler"] == mode
    assert f"pooler in {mode} mode" in " ".join(pgconc("report").stdout.split())
    seen = database.query('SELECT form, level, count(*) FROM "A, b".seen GROUP BY 1, 2')
    assert set(seen) == {
        *((form, level, 2 * clients) for form in ("alone", "block") for level in LEVELS),
        *((form, "repeatable read", 6 * clients) for form in ("own level", "set level")),
    }
    assert database.query('SELECT DISTINCT memory, path FROM "A, b".seen') == [
        ("77kB", '"A, b", "$user", public')
    ]
    assert leftovers(dsn) == []


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_built_in_tasks_need_no_way_past_it(pgconc, database, pooler, mode):
    dsn = pooler(mode, server_round_robin=1)
    tasks = ["--task", "update_random_row_indexed,counter_atomic,tpcb", "-M", "extended"]
    results = pgconc.json("--dsn", dsn, *ONCE, *tasks, "-c", 4, "-t", 10, "--isolation", LEVELS[2])
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [40] * 3
    assert results["targets"][0]["pooler"] == mode
    assert database.value("SELECT to_regnamespace('pgconc') IS NULL")
    assert leftovers(dsn) == []


def test_a_pool_that_rotates_two_backends_is_not_taken_for_one_in_session_mode(pgconc, pooler):
    dsn = pooler("transaction", size=2, server_round_robin=1)
    with psycopg2.connect(dsn) as first, psycopg2.connect(dsn) as second:
        for connection in (first, second):
            connection.cursor().execute("SELECT")
    assert "pooler in transaction mode" in pgconc("--dsn", dsn, "--test-connection").stdout


def test_where_prepared_statements_fail_it_names_the_protocol_that_works(pgconc, pooler):
    disabled = {"max_prepared_statements": 0} if carries_prepared_statements() else {}
    dsn = pooler("transaction", **disabled)
    task = ["--dsn", dsn, *ONCE, "--task", "select_single", "--isolation", "serializable"]
    assert "--protocol extended" in pgconc(*task, status=1).stderr
    cells = pgconc.json(*task, "-M", "prepared,simple")["cells"]
    assert [cell["status"] for cell in cells] == ["skipped", "ok"]
    assert leftovers(dsn) == []


def test_no_cell_inherits_a_plan_that_the_pooler_kept(pgconc, database, pooler):
    if not carries_prepared_statements():
        pytest.skip("needs PgBouncer 1.21")
    # The planner calls an immutable function, and the plan holds its answer.
    database.query("""CREATE TABLE seen (planned text, run text);
        CREATE FUNCTION planned() RETURNS text IMMUTABLE LANGUAGE plpgsql
        AS $$ BEGIN RETURN current_setting('work_mem'); END $$""")
    script = pgconc.write("s.sql", "INSERT INTO seen SELECT planned(), current_setting('work_mem')")
    load = ["-f", script, "-c", 4, "-t", 20, "--isolation", "read_committed"]
    pgconc("--dsn", pooler("transaction", size=3), *ONCE, *load, "--set", "work_mem=77kB,88kB")
    assert set(database.query("SELECT * FROM seen")) == {("77kB", "77kB"), ("88kB", "88kB")}


@pytest.mark.parametrize(
    ("script", "setup", "message"),
    [
        ("SET work_mem = '1MB'; SELECT 1", "SELECT", "other clients"),
        ("BEGIN; COMMIT \\; SELECT 1", "SELECT", "would lack the cell's settings"),
        ("SELECT 1", "SET work_mem = '1MB'", "--admin-dsn"),
        ("SELECT 1", "CREATE TABLE t (x int); CREATE INDEX CONCURRENTLY ON t (x)", "--admin-dsn"),
    ],
)
def test_what_would_leak_or_escape_is_refused(pgconc, pooler, script, setup, message):
    dsn = pooler("transaction")
    files = ["-f", pgconc.write("s.sql", script), "--setup", pgconc.write("setup.sql", setup)]
    assert message in pgconc("--dsn", dsn, *ONCE, *files, "-M", "simple", status=1).stderr
    assert leftovers(dsn) == []


def test_statement_mode_is_refused(pgconc, pooler):
    assert "allows no transactions" in pgconc("--dsn", pooler("statement"), status=1).stderr


def test_more_connections_than_it_serves_is_an_error(pgconc, pooler):
    dsn = pooler("session") + " connect_timeout=2"
    task = ["--task", "select_single", "--isolation", "serializable", "-c", 20]
    said = pgconc("--dsn", dsn, *ONCE, *task, status=1).stderr
    assert "only 5 of 20 connections" in said
    assert "pool_size" in said


def test_admin_dsn_sets_up_and_samples_past_a_full_pool(pgconc, database, pooler):
    dsn = pooler("transaction", size=2)
    pgconc.write("setup.sql", "SET work_mem = '1MB'; CREATE TABLE t (); VACUUM t")
    script = ["-f", pgconc.write("s.sql", "SELECT pg_sleep(0.2)"), "--setup", "setup.sql"]
    load = ["-c", 6, "-M", "simple", "--isolation", "serializable", "--format", "json"]
    finished = pgconc(
        "--dsn", dsn, "--admin-dsn", database.dsn + " password=s3cret", *ONCE, *script, *load
    )
    results = json.loads(finished.stdout)
    assert results["cells"][0]["waits"][0]["event"] == "PgSleep"
    assert "--admin-dsn" in results["environment"]["target_arguments"]
    assert "s3cret" not in finished.stdout + finished.stderr
    assert leftovers(dsn, 2) == []


def test_admin_dsn_must_lead_to_the_same_database(pgconc, server, pooler):
    target = ["--dsn", pooler("transaction"), "--admin-dsn", server.dsn]
    assert "same database" in pgconc(*target, "--test-connection", status=1).stderr


def test_another_admin_role_makes_tables_that_the_load_may_use(pgconc, server, database):
    server.query("DROP ROLE IF EXISTS for_load; CREATE ROLE for_load LOGIN")
    database.query(f"GRANT CREATE ON DATABASE {database.name} TO for_load")
    target = ["--dsn", database.dsn + " user=for_load", "--admin-dsn", database.dsn]
    pgconc(
        *target, *ONCE, "--task", "simple_insert", "--isolation", "serializable", "--keep-schema"
    )
    assert (
        database.value("SELECT tableowner FROM pg_tables WHERE schemaname = 'pgconc'") == "for_load"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--admin-dsn", "dbname=a"], "--dsn"),
        (["--dsn", "dbname=a", "--dsn", "dbname=b", "--admin-dsn", "dbname=a"], "one for each"),
        (["--dsn", "dbname=a", "--admin-dsn", "password=a s3cret"], "not a valid connection"),
        (["--config", "bad.toml"], "bad.toml"),
    ],
)
def test_bad_use_of_admin_dsn_is_refused_without_its_password(pgconc, arguments, message):
    pgconc.write("bad.toml", "admin-dsn = s3cret")
    said = pgconc(*arguments, "--dry-run", status=2).stderr
    assert message in said
    assert "s3cret" not in said


@pytest.mark.parametrize(("mode", "left"), [("transaction", ["theirs"]), ("session", [])])
def test_watch_leaves_no_statement_and_spares_other_clients(pgconc, pooler, mode, left):
    dsn = pooler(mode, 2)

    def on_each_backend(sql):
        with contextlib.ExitStack() as stack:
            for _ in range(2):
                cursor = stack.enter_context(contextlib.closing(psycopg2.connect(dsn))).cursor()
                cursor.execute(sql)
                yield [name for (name,) in cursor]
                stack.callback(cursor.connection.commit)

    names = "SELECT name FROM pg_prepared_statements"
    if left:
        assert list(on_each_backend(f"PREPARE theirs AS SELECT; {names}")) == [left, left]
    assert pgconc.json("watch", "--dsn", dsn, "-T", "200ms")["watch"]["sampling"]["polls"] > 0
    assert list(on_each_backend(names)) == [left, left]


def test_the_lock_holds_and_ctrl_c_and_drop_leave_nothing(pgconc, database, pooler):
    dsn = pooler("transaction")
    database.query("SELECT pg_advisory_lock(1)")
    pgconc.write("setup.sql", "CREATE TABLE t ()")
    script = [
        "-f",
        pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1)"),
        "--setup",
        "setup.sql",
    ]
    process = pgconc.start("--dsn", dsn, *script, "-M", "extended", "-c", 3, "--keep-schema")
    wait_for(lambda: len(database.blocked()) == 3, "the clients to block")
    assert "another pgconc" in pgconc("drop", "--dsn", dsn, status=1).stderr
    assert "pooler in transaction mode" in pgconc("watch", "--dsn", dsn, "-T", "100ms").stderr
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    assert not database.blocked()
    database.query("SELECT pg_advisory_unlock(1)")
    assert "Dropped table" in pgconc("drop", "--dsn", dsn).stdout
    assert leftovers(dsn) == []


def test_anomalies_are_probed_past_it(pgconc, database, pooler):
    target = ["anomalies", "g0", "--dsn", pooler("transaction")]
    assert "--admin-dsn" in pgconc(*target, status=1).stderr
    assert pgconc.json(*target, "--admin-dsn", database.dsn)["complete"]
