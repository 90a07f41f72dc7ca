"""What a set-up or a reset may do beside a user's own tables, once the user has agreed."""

import signal
import subprocess

import pytest
from conftest import clean_environment, wait_for
from users_database import OBJECTS, dump, run


@pytest.fixture
def once(once):
    return [*once, "--yes"]


@pytest.fixture
def shop(database):
    database.query(OBJECTS)
    return database


@pytest.fixture
def unchanged(pg_bin, shop):
    """Returns a function that asserts that the database is as it was at first."""
    before = dump(pg_bin, shop)

    def check():
        assert dump(pg_bin, shop) == before

    return check


def counts(shop):
    return shop.query("SELECT (SELECT count(*) FROM orders), count(*) FROM staging.orders")[0]


@pytest.mark.parametrize("between", ["DROP TABLE IF EXISTS scratch", "VACUUM orders"])
def test_a_set_ups_own_search_path_holds_to_its_end(pgconc, shop, once, between):
    setup = f"SET search_path = staging; {between}; TRUNCATE orders;"
    said = run(pgconc, once, setup=setup).stderr
    assert counts(shop) == (1000, 0)
    assert "staging.orders" in said and "public.orders" not in said


def test_a_drop_of_anything_of_the_users_is_refused_and_rolled_back(pgconc, once, unchanged):
    again = "CREATE TABLE orders (id int)"
    for setup, lost, *options in [
        ("DROP TABLE IF EXISTS lines; CREATE TABLE lines ()", "public.lines", "--schema", "public"),
        (f"DROP TABLE IF EXISTS orders CASCADE; {again}", "public.orders", "--schema", "public"),
        (f"DO $$ BEGIN DROP TABLE IF EXISTS orders CASCADE; END $$; {again}", "public.orders"),
        (f"SELECT 1 \\; DROP TABLE IF EXISTS orders CASCADE; {again}", "public.orders"),
        ("SET search_path = staging; DROP TABLE orders", "table staging.orders"),
        ("DROP TABLE public.orders CASCADE", "view public.large"),
        ("DROP SCHEMA staging CASCADE", "table staging.orders"),
        ("ALTER TABLE orders DROP COLUMN note", "column public.orders.note"),
        ("ALTER TABLE orders DROP CONSTRAINT orders_total_check", "orders_total_check"),
        ("SET search_path = public; DROP INDEX by_total", "index public.by_total"),
        ("SET search_path = public; DROP INDEX CONCURRENTLY by_total", "index public.by_total"),
        ("SELECT 1 \\; DROP FUNCTION twice", "function public.twice"),
        ("ALTER TABLE lines RENAME TO t; DROP TABLE public.t", "table public.lines"),
        ("ALTER TABLE lines SET SCHEMA pgconc; DROP TABLE lines", "table public.lines"),
        ("DROP DATABASE template1", "database template1"),
        (
            """CREATE TABLE t (); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
                 AS $$BEGIN EXECUTE 'DROP TABLE li' || 'nes'; RETURN NULL; END$$;
               CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED
                 FOR EACH ROW EXECUTE FUNCTION f();
               INSERT INTO t DEFAULT VALUES""",
            "table public.lines",
        ),
    ]:
        assert lost in run(pgconc, once, *options, setup=setup, status=1).stderr, setup
    unchanged()


def test_what_would_go_with_an_object_of_pgconcs_is_refused(pgconc, once, unchanged):
    for setup, named in [
        ("ALTER TABLE lines ADD x int; ALTER SEQUENCE tickets OWNED BY lines.x", "public.tickets"),
        ("ALTER TABLE lines ADD UNIQUE USING INDEX one_line_each", "public.one_line_each"),
        (
            """CREATE TABLE t (id int, total int) PARTITION BY LIST (id);
               ALTER TABLE t ATTACH PARTITION staging.orders DEFAULT""",
            "staging.orders",
        ),
        (
            """COMMENT ON TABLE lines IS 'Created by pgconc, which may drop it. Group: --setup';
               ALTER TABLE lines SET SCHEMA pgconc""",
            "public.lines",
        ),
    ]:
        assert named in run(pgconc, once, setup=setup, status=1).stderr, setup
    unchanged()


def test_a_set_up_cannot_commit_before_it_has_been_looked_at(pgconc, once, unchanged):
    drop = "DROP TABLE staging.orders"
    for setup, status, cause in [
        (f"SELECT 1 \\; COMMIT \\; {drop}", 2, "must stand alone"),
        (f"SELECT 1 \\; ROLLBACK \\; {drop}", 2, "cannot roll back"),
        (f"{drop}; PREPARE TRANSACTION 'g'", 2, "two-phase"),
        (f"SELECT :text; {drop}", 1, "must stand alone"),
        (f"DO $$ BEGIN {drop}; COMMIT; END $$", 1, "in it cannot commit"),
        (f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE \\; {drop}", 1, "setup.sql:1:1"),
    ]:
        pasted = ["-D", "text=1; COMMIT"] if ":text" in setup else []
        assert cause in run(pgconc, once, *pasted, setup=setup, status=status).stderr, setup
    unchanged()


def test_a_drop_that_names_the_schema_is_announced_and_done(pgconc, shop, once):
    setup = """DROP VIEW public.large; DROP TABLE IF EXISTS public.lines, staging.orders;
        DROP SCHEMA staging; DROP FUNCTION public.twice(int);
        DROP INDEX CONCURRENTLY public.by_total"""
    said = run(pgconc, once, setup=setup).stderr
    for name in ("view public.large", "table public.lines", "schema staging", "public.twice"):
        assert name in said.partition("setup.sql drops your")[2]
    assert "drops your index public.by_total" in said
    assert shop.query("SELECT to_regclass('lines'), to_regclass('by_total')") == [(None, None)]


def test_a_truncate_is_announced_before_it_commits(pgconc, shop, once):
    # pgconc marks the new table last of all, which this holds up.
    shop.after_set_up("pgconc.t", "PERFORM pg_advisory_xact_lock(1)")
    shop.query("SELECT pg_advisory_lock(1)")
    setup = pgconc.write("setup.sql", "TRUNCATE orders CASCADE; CREATE TABLE t ()")
    process = pgconc.start(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "--setup", setup)
    wait_for(shop.blocked, "the set-up to wait")
    process.send_signal(signal.SIGINT)
    said = pgconc.finish(process, status=130).stderr
    assert "empties or rewrites your table public.lines, table public.orders" in said
    assert counts(shop) == (1000, 10)


def test_other_changes_are_announced_by_name(pgconc, shop, once):
    setup = """DO $$ BEGIN
        TRUNCATE staging.orders;
        DELETE FROM orders WHERE id = 1;
        PERFORM setval('tickets', 7);
        ALTER VIEW large RENAME TO big;
        CREATE OR REPLACE FUNCTION public.twice(int) RETURNS int LANGUAGE sql AS 'SELECT 0';
        END $$; VACUUM FULL lines"""
    finished = run(pgconc, once, setup=setup)
    for sentence in [
        "setup.sql empties or rewrites your table staging.orders.",
        "setup.sql writes to your table public.lines, table public.orders.",
        "setup.sql advances your sequence public.tickets.",
        "setup.sql alters your function public.twice(integer), view public.large (now public.big).",
        "rewrites your table public.lines",
    ]:
        assert sentence in finished.stderr
        assert sentence in " ".join(finished.stdout.split())
    assert shop.value("SELECT twice(1)") == 0


def test_a_set_up_that_fails_names_the_sequence_that_it_advanced(pgconc, shop, once):
    said = run(pgconc, once, setup="SELECT nextval('tickets'); SELECT 1 / 0", status=1).stderr
    assert "advances your sequence public.tickets" in said


def test_a_set_up_that_only_reads_the_users_tables_gets_no_warning(pgconc, once, unchanged):
    setup = """DROP TABLE IF EXISTS orders; CREATE TABLE orders (LIKE public.orders);
        INSERT INTO orders SELECT * FROM public.orders; ALTER TABLE orders ADD PRIMARY KEY (id);
        ALTER TABLE orders ALTER total TYPE bigint; TRUNCATE orders; ANALYZE lines; VACUUM"""
    script = "INSERT INTO orders (id) VALUES (1)"
    assert "warning" not in run(pgconc, once, "--repetitions", 2, script=script, setup=setup).stderr
    unchanged()


CREATIONS = """
    CREATE INDEX ON orders (id);
    CREATE INDEX CONCURRENTLY /* on */ ON lines (amount);
    CREATE UNIQUE INDEX CONCURRENTLY "On" ON staging.orders (id);
    ALTER TABLE staging.orders ADD extra serial, ADD CONSTRAINT small CHECK (total < 99);
    CREATE TEMP TABLE scratch (x serial PRIMARY KEY);
    CREATE FUNCTION pg_temp.f() RETURNS int LANGUAGE sql AS 'SELECT 1';
    PREPARE p AS SELECT 1;
    CREATE SCHEMA app CREATE TABLE inner_table (x text PRIMARY KEY);
    CREATE PUBLICATION news FOR TABLE orders;
    CREATE TABLE public.t (id int REFERENCES orders);
    CREATE TABLE own (x serial);
    CREATE TABLE moved ();
    VACUUM own;
    COMMENT ON TABLE own IS 'mine'; COMMENT ON TABLE public.t IS 'mine';
    COMMENT ON SCHEMA pgconc IS 'mine';
    ALTER SEQUENCE own_x_seq OWNED BY NONE;
    ALTER TABLE moved SET SCHEMA staging;
    CREATE FUNCTION public.pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER pass BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION pass();
    CREATE POLICY everyone ON orders USING (true);
    CREATE RULE nothing AS ON UPDATE TO lines DO ALSO NOTHING;
    CREATE STATISTICS public.both_columns ON id, total FROM orders;
    CREATE TYPE public.mood AS ENUM ('fine');
    CREATE CAST (mood AS int) WITH INOUT;
    CREATE FOREIGN DATA WRAPPER wrapper; CREATE SERVER far FOREIGN DATA WRAPPER wrapper;
    CREATE USER MAPPING FOR PUBLIC SERVER far;
    CREATE EXTENSION hstore SCHEMA public;
    SELECT lo_create(4242);
    CREATE ROLE made_by_set_up; GRANT SELECT ON own TO made_by_set_up;
    GRANT CREATE ON SCHEMA app TO made_by_set_up;
    SET ROLE made_by_set_up; CREATE TYPE app.pair AS (a int, b int);"""


def has_role(database):
    return database.value("SELECT to_regrole('made_by_set_up') IS NOT NULL")


def test_whatever_a_set_up_creates_is_there_once_in_each_run_and_then_gone(
    pgconc, shop, once, unchanged
):
    indexes = "SELECT count(*) = {} FROM pg_index WHERE indrelid = '{}'::regclass;"
    check = indexes.format(3, "public.orders") + indexes.format(2, "lines")
    finished = run(pgconc, once, "--repetitions", 3, setup=CREATIONS, check=check)
    assert "adds index public.orders_id_idx" in finished.stderr
    assert "left" not in finished.stdout
    unchanged()
    assert not has_role(shop)


def test_the_same_set_up_works_in_each_run_on_the_throwaway_cluster(pgconc):
    once = ["--repetitions", 2, "--isolation", "read_committed"]
    assert "warning: setup" not in run(pgconc, once, setup=OBJECTS + CREATIONS).stderr


def test_drop_finds_all_of_it_after_a_kill(pgconc, shop, once, unchanged):
    shop.query("SELECT pg_advisory_lock(1)")
    files = ["-f", pgconc.write("s.sql", "SELECT pg_advisory_xact_lock(1)"), "-c", 1]
    process = pgconc.start(*once, *files, "--setup", pgconc.write("setup.sql", CREATIONS))
    # The set-up's CREATE INDEX CONCURRENTLY may wait for a lock too, but not for an advisory one.
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'advisory'"
    wait_for(lambda: shop.query(waiting), "the load to block")
    process.kill()
    process.wait()
    shop.query("SELECT pg_advisory_unlock(1)")
    assert "nothing" in pgconc("drop", "--dsn", shop.dsn, "--schema", "public").stdout
    assert "Dropped column staging.orders.extra" in pgconc("drop", "--dsn", shop.dsn).stdout
    unchanged()
    assert not has_role(shop)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_index_that_was_being_built_concurrently_is_found(pgconc, shop, once, unchanged, number):
    writer = shop.connect().cursor()
    writer.execute("BEGIN; LOCK orders IN ROW EXCLUSIVE MODE")
    setup = pgconc.write("setup.sql", "CREATE INDEX CONCURRENTLY by_note ON orders (note)")
    process = pgconc.start(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "--setup", setup)
    wait_for(shop.blocked, "the build to wait for the writer")
    process.send_signal(number)
    if number == signal.SIGINT:
        removal = "SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND NOT granted"
        wait_for(lambda: shop.value(removal), "the removal to wait for the writer")
    writer.execute("COMMIT")
    process.wait()
    if number == signal.SIGKILL:
        assert "Dropped index" in pgconc("drop", "--dsn", shop.dsn).stdout
    unchanged()


def test_what_cannot_be_marked_is_named_as_left_behind(pgconc, shop, once):
    setup = "ALTER DEFAULT PRIVILEGES IN SCHEMA staging GRANT SELECT ON TABLES TO PUBLIC"
    assert "cannot mark and leaves behind" in run(pgconc, once, setup=setup).stderr


def test_a_copy_of_a_mark_makes_nothing_pgconcs(pgconc, shop, once):
    run(pgconc, once, "--keep-schema", setup="CREATE INDEX ON lines (amount)")
    shop.query("CREATE TABLE mine (LIKE lines INCLUDING ALL)")
    pgconc("drop", "--dsn", shop.dsn)
    indexes = "SELECT tablename FROM pg_indexes WHERE indexname LIKE '%amount%'"
    assert shop.query(indexes) == [("mine",)]


def while_set_up_waits(pgconc, shop, once, meanwhile, then, status=0):
    shop.query("SELECT pg_advisory_lock(1)")
    setup = pgconc.write("setup.sql", f"CREATE TABLE t (); SELECT pg_advisory_xact_lock(1); {then}")
    process = pgconc.start(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "--setup", setup)
    wait_for(shop.blocked, "the set-up to wait")
    shop.query(meanwhile)
    shop.query("SELECT pg_advisory_unlock(1)")
    return pgconc.finish(process, status).stderr


def test_what_another_session_does_meanwhile_is_not_taken_for_the_set_ups(pgconc, shop, once):
    meanwhile = "CREATE TABLE theirs (); CREATE INDEX too ON lines (amount); DROP VIEW large"
    assert "warning" not in while_set_up_waits(pgconc, shop, once, meanwhile, "")
    assert shop.value("SELECT to_regclass('theirs') IS NOT NULL AND to_regclass('too') IS NOT NULL")


@pytest.mark.parametrize("meanwhile", ["CREATE TABLE theirs ()", "GRANT ALL ON theirs TO PUBLIC"])
def test_a_table_that_another_session_made_or_altered_meanwhile_is_safe_too(
    pgconc, shop, once, meanwhile
):
    if "GRANT" in meanwhile:
        shop.query("CREATE TABLE theirs ()")
    drop = "DO $$ BEGIN DROP TABLE theirs; END $$"
    assert "table public.theirs" in while_set_up_waits(pgconc, shop, once, meanwhile, drop, 1)
    assert shop.value("SELECT count(*) FROM theirs") == 0


def test_a_role_of_the_users_is_not_dropped(pgconc, server, shop, once):
    server.query("CREATE ROLE the_users")
    setup = "DROP ROLE IF EXISTS the_users; CREATE ROLE the_users"
    assert "role the_users" in run(pgconc, once, setup=setup, status=1).stderr
    server.query("DROP ROLE the_users")


def test_a_reset_alone_keeps_what_it_creates_and_drops_only_by_name(pgconc, shop, once):
    twice = ["--repetitions", 2]
    reset = "DROP TABLE {}; CREATE TABLE lines (x int)"
    said = run(pgconc, once, *twice, reset=reset.format("lines"), status=1).stderr
    assert "would drop your table public.lines" in said
    assert shop.value("SELECT count(*) FROM lines") == 20
    commits = "; DO $$ BEGIN INSERT INTO lines VALUES (1); COMMIT; END $$"
    said = run(pgconc, once, *twice, reset=reset.format("public.lines") + commits).stderr
    assert "drops your table public.lines" in said and "commits by itself" in said
    pgconc("drop", "--dsn", shop.dsn)
    assert shop.query("TABLE lines") == [(1,)]


@pytest.mark.parametrize("option", ["--setup", "--reset"])
def test_a_dump_or_a_psql_script_is_sent_to_load(pgconc, pg_bin, shop, option):
    def refusal(name):
        said = pgconc("-f", pgconc.write("s.sql", "SELECT 1"), option, name, status=2).stderr
        assert f"--load {name}" in said and "did you mean" not in said
        return said

    for form in ("plain", "custom", "tar", "directory"):
        command = [pg_bin / "pg_dump", "-F", form, "-f", pgconc.folder / form, shop.dsn]
        subprocess.run(command, env=clean_environment(), check=True)
        assert "written by pg_dump" in refusal(form)
    for line, cause in [
        ("\\set ON_ERROR_STOP on", "\\set"),
        ("\\echo it's loading", "\\echo"),
        ("\\timing", "\\timing"),
        ("\\i more.sql", "\\i"),
        ("SELECT 'VACUUM' \\gexec", "\\gexec"),
        ("\\d+ t", "\\d"),
        ("\\if :{?x}\n\\endif", "\\if"),
        ("COPY t FROM stdin;", "COPY FROM stdin"),
        ("COPY t (x) FROM STDIN;\nit's\n\\N\n\\.", "COPY FROM stdin"),
    ]:
        said = refusal(pgconc.write("psql.sql", f"CREATE TABLE t (x text);\n{line}\n"))
        assert "psql.sql:2:" in said and cause in said
