"""A private copy harms nothing else, and leaves nothing behind."""

import signal
from pathlib import Path

import pytest
from conftest import wait_for
from shop import ONE_RUN, asking, everything_shared, private_databases, run_client

NOTHING = "SELECT true;"


@pytest.fixture
def live(database, server):
    """A user's database. The test fails unless it and its server end as they began."""
    database.query("CREATE TABLE orders AS SELECT generate_series(1, 100) AS id")
    server.query("DROP ROLE IF EXISTS with_password")  # another file's tests may have left it
    before = everything_shared(server)
    yield database
    assert database.value("SELECT count(*) FROM orders") == 100
    assert everything_shared(server) == before


@pytest.fixture
def archive(pgconc, live, pg_bin):
    def write():
        return pgconc.write("live.dump", run_client(pg_bin / "pg_dump", "-Fc", live.dsn))

    return write


@pytest.mark.parametrize(
    "line",
    [
        "\\connect {name}",
        "\\c {name} postgres {host} 5432",
        "SELECT '{dsn}' AS there \\gset\n\\c -reuse-previous=off :there",
    ],
    ids=["name", "parts", "variable"],
)
def test_connect_reaches_no_database_of_the_users(pgconc, live, line):
    connect = line.format(name=live.name, host=live.host, dsn=live.dsn)
    pgconc.write("inner.sql", connect + "\nTRUNCATE orders;\n")
    load = ["--dsn", live.dsn, "--load", pgconc.write("outer.sql", "\\i inner.sql")]
    result = pgconc(*load, *asking(pgconc, NOTHING), status=1)
    assert f"inner.sql:{connect.count(chr(10)) + 1}: \\connect can reach only" in result.stderr


def test_a_psql_that_the_script_starts_reaches_no_other_server(pgconc, live):
    script = pgconc.write("in.sql", f"\\! psql -X '{live.dsn}' -c 'TRUNCATE orders'\n")
    result = pgconc("--dsn", live.dsn, "--load", script, *asking(pgconc, NOTHING), status=1)
    assert "pgconc_loads_only_its_own_cluster" in result.stderr


def test_statements_for_a_whole_server_do_not_reach_the_users(pgconc, live):
    script = f"""
        CREATE TABLE t AS SELECT 1 AS n;
        DROP DATABASE IF EXISTS {live.name} WITH (FORCE);
        ALTER DATABASE postgres SET work_mem = '9MB';
        ALTER SYSTEM SET work_mem = '9MB';
        ALTER ROLE postgres SET work_mem = '9MB';
        CREATE ROLE left_behind;
        ALTER TABLE t OWNER TO left_behind;
        CREATE SUBSCRIPTION s CONNECTION '{live.dsn} password=secret' PUBLICATION p;
        """
    check = "SELECT n = 1, current_setting('work_mem') = '4MB' FROM t;"
    result = pgconc(
        "--dsn", live.dsn, "--load", pgconc.write("in.sql", script), *asking(pgconc, check)
    )
    assert "in.sql:9: pgconc leaves subscriptions out" in result.stderr
    assert "changes work_mem with ALTER SYSTEM, which was undone" in result.stderr
    assert "secret" not in result.stderr + result.stdout


def test_a_file_of_pg_dumpall_loads_beside_the_server_that_it_came_from(pgconc, live, pg_bin):
    others = [f"--exclude-database={name}" for name in ("shop", "template1")]
    everything = run_client(pg_bin / "pg_dumpall", "--clean", *others, "-d", live.dsn)
    check = asking(pgconc, "SELECT count(*) = 100 FROM orders;")
    pgconc("--dsn", live.dsn, "--load", pgconc.write("all.sql", everything), *check)


@pytest.mark.parametrize("form", ["script", "database"])
def test_a_foreign_table_does_not_lead_back_to_live_data(pgconc, live, form):
    script = f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER live FOREIGN DATA WRAPPER postgres_fdw
          OPTIONS (host '{live.host}', port '5432', dbname '{live.name}');
        CREATE USER MAPPING FOR PUBLIC SERVER live OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE far (id int) SERVER live OPTIONS (table_name 'orders');"""
    if form == "script":
        source, cause = ["--load", pgconc.write("in.sql", script)], "could not connect"
    else:
        live.query(script)
        source, cause = ["--copy-from", live.dsn, "--dsn", live.dsn], "user mapping not found"
    plan = [*ONE_RUN, "-f", pgconc.write("delete.sql", "DELETE FROM far;")]
    assert cause in pgconc(*source, *plan, status=1).stderr


@pytest.fixture
def with_password(server, live):
    server.query("CREATE ROLE with_password LOGIN PASSWORD 'top''secret'")
    live.query("GRANT SELECT ON orders TO with_password")
    yield f"host={live.host} user=with_password dbname={live.name}"
    live.query("DROP OWNED BY with_password")
    server.query("DROP ROLE with_password")


def test_an_ordinary_role_needs_createdb_and_no_more(pgconc, live, server, with_password, archive):
    live.query("""CREATE EXTENSION citext; CREATE ROLE gone; ALTER TABLE orders OWNER TO gone;
        CREATE POLICY own ON orders TO gone USING (true)""")
    file = archive()
    live.query("REASSIGN OWNED BY gone TO postgres; DROP OWNED BY gone; DROP ROLE gone")
    passwords = pgconc.write("pgpass", f"*:*:{live.name}:with_password:top'secret\n")
    (pgconc.folder / passwords).chmod(0o600)
    check = """SELECT count(*) = 100,
        NOT has_database_privilege('public', current_database(), 'CONNECT') FROM orders;"""
    plan = ["--dsn", with_password, "--load", file, *asking(pgconc, check)]
    refused = pgconc(*plan, env={"PGPASSFILE": passwords}, status=1)
    assert "ALTER ROLE with_password CREATEDB" in refused.stderr
    server.query("ALTER ROLE with_password CREATEDB")
    assert 'role "gone" does not exist' in pgconc(*plan, env={"PGPASSFILE": passwords}).stderr


def waiting_on(server, event):
    sql = f"SELECT pid FROM pg_stat_activity WHERE {event}"
    return wait_for(lambda: server.query(sql), event)


def children_of(process):
    tasks = Path(f"/proc/{process.pid}/task")
    return [pid for task in tasks.iterdir() for pid in (task / "children").read_text().split()]


def test_passwords_stay_off_command_lines_and_out_of_results(pgconc, live, with_password):
    source = with_password + " password='top\\'secret' sslpassword=secret"
    with live.connect().cursor() as holder:
        holder.execute("BEGIN; LOCK orders")
        plan = ["--dsn", live.dsn, *asking(pgconc, NOTHING), "--format", "json"]
        process = pgconc.start("--copy-from", source, *plan)
        wait_for(live.blocked, "pg_dump")
        (child,) = children_of(process)
        line = Path(f"/proc/{child}/cmdline").read_text()
        holder.execute("COMMIT")
    assert "pg_dump" in line and "secret" not in line
    result = pgconc.finish(process)
    assert "--copy-from" in result.stdout and "secret" not in result.stdout + result.stderr


# Each is slow at one stage, for as long as the function is: on restoring, analyzing or running.
SLOW = """
    CREATE FUNCTION slow(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
      IF current_database() ~ '^pgconc_' AND current_query() ~* '{}' THEN
        PERFORM pg_catalog.pg_sleep(600); END IF;
      RETURN $1; END $$;
    CREATE INDEX ON orders (slow(id))"""


def start_slowly(pgconc, live, archive, stage, **options):
    live.query(SLOW.format(stage))
    plan = [*ONE_RUN, "-f", pgconc.write("add.sql", "INSERT INTO orders VALUES (0);")]
    process = pgconc.start("--dsn", live.dsn, "--load", archive(), *plan, **options)
    waiting_on(live, "wait_event = 'PgSleep'")
    return process


@pytest.mark.parametrize("stage", ["create index", "^analyze", "^insert"])
def test_ctrl_c_leaves_nothing(pgconc, live, archive, stage, scratch):
    process = start_slowly(pgconc, live, archive, stage, env={"TMPDIR": str(scratch)})
    assert private_databases(live)
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    assert not private_databases(live) and not list(scratch.iterdir())


def test_ctrl_c_while_dumping_leaves_no_lock_request_on_the_source(pgconc, live, scratch):
    with live.connect().cursor() as holder:
        holder.execute("BEGIN; LOCK orders")
        process = pgconc.start("--copy-from", live.dsn, env={"TMPDIR": str(scratch)})
        wait_for(live.blocked, "pg_dump")
        process.send_signal(signal.SIGINT)
        pgconc.finish(process, status=130)
        wait_for(lambda: not live.blocked(), "pg_dump's backend to go")
        holder.execute("COMMIT")
    assert not list(scratch.iterdir())


def test_ctrl_c_while_cloning_leaves_nothing(pgconc, live, archive):
    plan = [*asking(pgconc, NOTHING), "--repetitions", 10000, "--quiet"]
    process = pgconc.start("--dsn", live.dsn, "--load", archive(), *plan)
    wait_for(lambda: len(private_databases(live)) == 2, "the first clone")
    template = private_databases(live)[1]
    with live.connect().cursor() as holder:
        holder.execute(f"BEGIN; ALTER DATABASE {template} RENAME TO held")
        waiting_on(live, "wait_event_type = 'Lock' AND query ~ '^CREATE DATABASE'")
        process.send_signal(signal.SIGINT)
        waiting_on(live, "wait_event_type = 'Lock' AND query ~ '^DROP DATABASE'")
        holder.execute("ROLLBACK")
    pgconc.finish(process, status=130)
    assert not private_databases(live)


def test_ctrl_c_during_a_script_leaves_no_cluster_and_no_program(pgconc, live, scratch):
    script = pgconc.write("in.sql", "\\! echo $$ >pid.new; mv pid.new pid; exec sleep 600")
    process = pgconc.start("--dsn", live.dsn, "--load", script, env={"TMPDIR": str(scratch)})
    wait_for((pgconc.folder / "pid").exists, "the script")
    sleeper = Path("/proc", (pgconc.folder / "pid").read_text().strip(), "cwd")
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    wait_for(lambda: not sleeper.exists(), "the script's program to end")
    assert not list(scratch.iterdir())


def test_drop_removes_what_a_killed_pgconc_left_and_nothing_else(pgconc, live, server, archive):
    lookalike = "pgconc_0123456789abcde_run"
    process = start_slowly(pgconc, live, archive, "^insert")
    running = private_databases(live)
    pgconc("--dsn", live.dsn, "--load", "live.dump", *asking(pgconc, NOTHING))
    assert "a running pgconc is using" in pgconc("drop", "--dsn", server.dsn).stdout
    assert private_databases(live) == running and len(running) == 2
    process.kill()
    process.communicate()
    server.query(f"CREATE DATABASE {lookalike}")
    dropped = pgconc("drop", "--dsn", server.dsn).stdout
    assert dropped.splitlines() == [f"Dropped database {name}" for name in running]
    assert private_databases(live) == [lookalike]
    server.query(f"DROP DATABASE {lookalike}")


def test_keep_schema_leaves_the_last_clone_for_drop(pgconc, live, archive):
    plan = ["--dsn", live.dsn, "--load", archive(), *asking(pgconc, NOTHING)]
    result = pgconc(*plan, "--keep-schema")
    (kept,) = private_databases(live)
    assert f"is kept as {kept}" in result.stderr
    assert pgconc("drop", "--dsn", live.dsn).stdout == f"Dropped database {kept}\n"
