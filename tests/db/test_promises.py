"""What pgconc promises to a user's server."""

import json
from urllib.parse import quote

import pytest
from conftest import wait_for

SMALL = ["--task", "simple_insert", "--threads", 4]
PASSWORD = "s3cr'et @x"


def tables(database, schema="pgconc"):
    rows = database.query(f"SELECT tablename FROM pg_tables WHERE schemaname = $${schema}$$")
    return sorted(name for (name,) in rows)


def has_schema(database, schema="pgconc"):
    return database.value(f"SELECT count(*) = 1 FROM pg_namespace WHERE nspname = $${schema}$$")


@pytest.fixture
def role(server, database):
    """An ordinary role that must give its password."""
    server.query(
        "DROP ROLE IF EXISTS with_password;"
        f"CREATE ROLE with_password LOGIN PASSWORD $${PASSWORD}$$"
    )
    database.query(f"GRANT CREATE ON DATABASE {database.name} TO with_password")
    return ["--host", database.host, "--user", "with_password", "--db", database.name]


def test_tables_go_unless_kept_and_drop_removes_them(pgconc, database, once):
    pgconc(*once, *SMALL)
    assert not has_schema(database)
    for _ in range(2):
        pgconc(*once, *SMALL, "--keep-schema")
        assert database.value("SELECT count(*) FROM pgconc.simple_insert") == 4
    assert "simple_insert" in pgconc("drop", "--dsn", database.dsn).stdout
    assert not has_schema(database)
    assert "nothing" in pgconc("drop", "--dsn", database.dsn).stdout


def test_an_existing_schema_with_an_odd_name_is_used_and_never_dropped(pgconc, database, once):
    name = 'Mÿ "app"; it\'s'
    database.query('CREATE SCHEMA "Mÿ ""app""; it\'s" CREATE TABLE mine (x int)')
    pgconc(*once, "--schema", name, "--task", "select_for_update_with_fk", "--threads", 4)
    assert tables(database, name) == ["mine"]
    database.query('DROP TABLE "Mÿ ""app""; it\'s".mine')
    pgconc("drop", "--dsn", database.dsn, "--schema", name)
    assert has_schema(database, name)


def test_a_clash_of_names_is_refused_before_any_run(pgconc, database, once):
    database.query("CREATE TABLE select_many AS SELECT 42 AS x")
    finished = pgconc(*once, "--schema", "public", status=1)
    assert "select_many" in finished.stderr
    assert "[1/" not in finished.stderr
    assert database.query("TABLE select_many") == [(42,)]
    assert tables(database, "public") == ["select_many"]


def test_what_depends_on_a_table_keeps_it(pgconc, database, once):
    pgconc(*once, "--task", "simple_insert,select_many", "--threads", 4, "--keep-schema")
    database.query("CREATE VIEW mine AS TABLE pgconc.simple_insert")
    assert "view mine" in pgconc("drop", "--dsn", database.dsn, status=1).stderr
    assert tables(database) == ["simple_insert"]
    assert "view mine" in pgconc(*once, *SMALL, status=1).stderr
    assert database.value("SELECT count(*) FROM mine") == 4


def test_a_set_up_takes_only_what_it_creates(pgconc, database, once):
    database.query("CREATE TABLE t AS SELECT 42 AS x; CREATE TABLE moved (x int)")
    pgconc.write(
        "setup.sql",
        """
        BEGIN;
        DROP TABLE IF EXISTS t;
        CREATE TYPE mood AS ENUM ('fine');
        CREATE TYPE duo AS (a int, b int);
        CREATE TABLE t (id serial PRIMARY KEY, m mood, other int) PARTITION BY HASH (id);
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE u (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, t int REFERENCES t);
        ALTER TABLE t ADD FOREIGN KEY (other) REFERENCES u;
        COMMIT;
        VACUUM t;
        CREATE VIEW v AS TABLE t;
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
        CREATE TRIGGER g BEFORE INSERT ON u FOR EACH ROW EXECUTE FUNCTION f();
        ALTER TABLE IF EXISTS public.moved SET SCHEMA pgconc;""",
    )
    pgconc.write("s.sql", "INSERT INTO t (m) VALUES ('fine')")
    finished = pgconc(*once, "-f", "s.sql", "--setup", "setup.sql", "--repetitions", 2, "--yes")
    assert database.query("TABLE public.t") == [(42,)]
    assert tables(database) == ["moved"]
    assert "moved" in finished.stdout
    database.query("DROP TABLE pgconc.moved; DROP SCHEMA pgconc RESTRICT")


def test_a_drop_outside_a_transaction_cannot_reach_the_users_index(pgconc, database, once):
    database.query("CREATE TABLE t (x int); CREATE INDEX by_x ON t (x)")
    setup = """
        CREATE TABLE t (x int);
        DROP INDEX CONCURRENTLY IF EXISTS by_x;
        CREATE INDEX CONCURRENTLY by_x ON t (x);"""
    pgconc.write("setup.sql", setup)
    pgconc(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "--setup", "setup.sql", "--keep-schema")
    indexes = database.query("SELECT schemaname FROM pg_indexes WHERE indexname = 'by_x'")
    assert sorted(indexes) == [("pgconc",), ("public",)]


def test_what_is_joined_to_a_set_ups_begin_is_refused_and_not_left_out(pgconc, once):
    pgconc.write("setup.sql", "BEGIN \\; CREATE TABLE t (); COMMIT")
    files = ["-f", pgconc.write("s.sql", "SELECT 1"), "--setup", "setup.sql"]
    assert "must stand alone" in pgconc(*once, *files, status=2).stderr


def test_a_users_partition_keeps_its_parent(pgconc, database, once):
    pgconc.write("setup.sql", "CREATE TABLE t (x int) PARTITION BY LIST (x)")
    pgconc(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "--setup", "setup.sql", "--keep-schema")
    database.query("CREATE TABLE mine PARTITION OF pgconc.t DEFAULT")
    assert "mine" in pgconc("drop", "--dsn", database.dsn, status=1).stderr
    assert tables(database, "public") == ["mine"]


def test_a_second_run_on_a_schema_is_told(pgconc, database, once):
    pgconc.start(*once, "--task", "select_single", "--clients", 1, "--rate", 1, "-T", "1h")
    wait_for(lambda: tables(database), "the first run's table")
    assert "another pgconc" in pgconc(*once, *SMALL, status=1).stderr
    assert "another pgconc" in pgconc("drop", "--dsn", database.dsn, status=1).stderr
    pgconc(*once, *SMALL, "--schema", "other")
    assert tables(database) == ["select_single"]


def test_too_few_connection_slots_is_an_error_with_the_limit(pgconc, server, once, role):
    assert "max_connections is 100" in pgconc(*once, "--clients", "1,200", status=1).stderr
    server.query("ALTER ROLE with_password CONNECTION LIMIT 5")
    assert "CONNECTION LIMIT is 5" in pgconc(*role, "--pass", PASSWORD, status=1).stderr


def test_every_way_to_name_a_target_works_and_hides_the_password(pgconc, database, role):
    uri = f"postgresql://with_password:{quote(PASSWORD, '')}@/{database.name}?host={database.host}"
    conninfo = f"{database.dsn} user=with_password password='s3cr\\'et @x'"
    pgconc.write(
        "services", f"[mine]\nhost={database.host}\nuser=with_password\ndbname={database.name}\n"
    )
    secret = {"PGPASSWORD": PASSWORD}
    variables = {
        "PGHOST": str(database.host),
        "PGUSER": "with_password",
        "PGDATABASE": database.name,
    }
    for arguments, env in [
        ([*role, "--pass", PASSWORD], {}),
        ([*role, f"--pass={PASSWORD}"], {}),
        ([f"--dsn={uri}"], {}),
        (["--dsn", conninfo], {}),
        (["-n", uri], {}),
        ([], variables | secret),
        ([], {"PGSERVICE": "mine", "PGSERVICEFILE": "services"} | secret),
    ]:
        finished = pgconc(
            *SMALL,
            "--isolation",
            "serializable",
            "--repetitions",
            1,
            "--verbose",
            "--format",
            "json",
            *arguments,
            env=env,
        )
        assert json.loads(finished.stdout)["targets"][0]["name"].startswith("with_password@")
        assert "s3cr" not in finished.stdout + finished.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--dsn", "postgres://me:s3cret%zz@/db"],
        ["--dsn", "postgres://me:a@s3cret@/db"],
        ["--dsn", "postgres://me:s3cret/s3cret@/db"],
        ["--dsn", "postgres://me:a@b/s3cret@/db"],
        ["--dsn", "postgres://me:s3cret/s3cret@db"],
        ["--dsn", "postgres://me:1/s3cret@/db"],
        ["-n", "db", "postgres://me:a@s3cret@/db"],
        ["--host", "postgres://me:s3cret@/db"],
        ["--dsn", "password=a s3cret"],
        ["--password=s3cret"],
        ["--password", "s3cret"],
        ["postgres://me:s3cret@/db"],
    ],
)
def test_a_usage_error_hides_the_password(pgconc, arguments):
    assert "s3cret" not in pgconc(*arguments, "--dry-run", status=2).stderr


@pytest.mark.parametrize(
    "uri",
    [
        "postgres://me@/a@b",
        "postgres://me@:1/a@b",
        "postgres://:1/a@b",
        "postgres://:1/db?user=me@there",
    ],
)
def test_a_uri_may_hold_an_at_sign_that_cannot_end_a_password(pgconc, uri):
    assert pgconc.json("--dsn", uri, "--dry-run")["environment"]["target_arguments"][1] == uri


def test_a_services_options_last_beside_a_setting_sent_on_connecting(pgconc, database):
    service = f"[mine]\nhost={database.host}\nuser=postgres\ndbname={database.name}\n"
    env = {"PGSERVICEFILE": pgconc.write("services", service + "options=-c work_mem=77kB\n")}
    pgconc.write("s.sql", "SELECT 1 / (current_setting('work_mem') = '77kB')::int")
    arguments = ["--dsn", "service=mine", "-f", "s.sql", "--set", "ignore_system_indexes=off"]
    arguments += ["--threads", 1, "--repetitions", 1, "--isolation", "serializable"]
    (cell,) = pgconc.json(*arguments, env=env)["cells"]
    assert cell["summary"]["committed"] == 1


def test_a_target_whose_commits_are_not_awaited_is_named_so(pgconc, database):
    for value in ("on", "off"):
        env = {"PGOPTIONS": f"-c synchronous_commit={value}"}
        said = pgconc("--dsn", database.dsn, "--test-connection", env=env).stdout
        assert ("synchronous_commit off" in said) == (value == "off")


def test_test_connection_says_what_it_found_and_creates_nothing(pgconc, database, role):
    assert "PostgreSQL" in pgconc("--dsn", database.dsn, "--test-connection").stdout
    assert not has_schema(database)
    assert "password" in pgconc(*role, "--pass", "wrong", "--test-connection", status=1).stderr


def test_a_remote_target_from_the_environment_needs_consent(pgconc):
    # libpq rejects the sslmode before any look-up, so nothing is contacted even if the guard fails.
    env = {"PGHOST": "db.invalid", "PGSSLMODE": "never-connect"}
    assert "--yes" in pgconc(env=env, status=2).stderr
    assert "sslmode" in pgconc("--yes", env=env, status=1).stderr
    assert "throwaway" in pgconc("--local", "--test-connection", env=env).stdout
