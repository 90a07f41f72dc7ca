"""Exploring changes nothing of the user's, and puts its own rows back exactly."""

import signal

import pytest
from conftest import wait_for
from exploring import SELL, STOCK, arguments, assert_nothing_found, explore, names

OWN = """
    CREATE TABLE public.mine (id int PRIMARY KEY, n int);
    INSERT INTO mine VALUES (1, 0);
    CREATE FUNCTION public.bump() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN UPDATE public.mine SET n = n + 1; RETURN NULL; END';
    CREATE FUNCTION public.hidden() RETURNS void LANGUAGE plpgsql
      AS 'BEGIN EXECUTE ''DELETE FROM public.'' || ''mine''; END';"""
DEFERRED = """CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON stock INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION public.bump()"""


def leftovers(database):
    return database.query("SELECT nspname FROM pg_namespace WHERE nspname = 'pgconc'")


@pytest.mark.parametrize(
    ("setup", "script"),
    [
        (None, "UPDATE mine SET n = 1"),
        (STOCK, "UPDATE mine SET n = 1"),
        (STOCK, "SELECT * FROM mine"),
        (STOCK, "SELECT hidden()"),
        (STOCK, "BEGIN; SELECT hidden(); COMMIT AND CHAIN; ROLLBACK;"),
        (STOCK, "\\startpipeline\nSELECT hidden();\n\\endpipeline"),
        (STOCK + DEFERRED, SELL),
        (STOCK + "UPDATE mine SET n = 5", SELL),
    ],
)
def test_the_users_own_tables_are_refused(pgconc, database, setup, script):
    database.query(OWN)
    failed = pgconc(*arguments(pgconc, setup, {"s": script}), "--dsn", database.dsn, status=2)
    assert all(option in failed.stderr for option in ("--load", "--copy-from", "--setup"))
    assert database.query("SELECT * FROM mine") == [(1, 0)]
    assert leftovers(database) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("SELECT setval('public.ids', 1)", "setval can set a sequence"),
        ("SELECT restart()", "restart can set a sequence"),
        ("SELECT lo_unlink(4711)", "lo_unlink can set a sequence or write a large object"),
        ("DO 'BEGIN UPDATE stock SET units = 0; COMMIT; END'", "this commits by itself"),
    ],
)
def test_what_a_rollback_cannot_undo_is_refused(pgconc, database, script, cause):
    database.query(
        """CREATE SEQUENCE ids; SELECT setval('ids', 7), lo_create(4711);
        CREATE FUNCTION restart() RETURNS bigint LANGUAGE sql AS $$SELECT setval('ids', 1)$$"""
    )
    failed = pgconc(*arguments(pgconc, STOCK, {"s": script}), "--dsn", database.dsn, status=2)
    assert cause in failed.stderr
    assert database.value("SELECT last_value FROM ids") == 7
    assert database.value("SELECT count(*) FROM pg_largeobject_metadata") == 1


def test_a_copy_is_explored_and_its_source_only_read(pgconc, database):
    database.query(STOCK)
    found = explore(pgconc, None, None, {"sell": SELL}, "--copy-from", database.dsn, plays=200)
    assert names(found) == [["lost update"], [], []]
    assert "--copy-from" in found["command"]
    assert database.query(
        "SELECT DISTINCT units, xmin::text = (SELECT min(xmin::text) FROM stock) FROM stock"
    ) == [(50, True)]
    assert database.value("SELECT count(*) FROM pg_trigger") == 0


AWKWARD = r"""
    CREATE TABLE parent (
      id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone int, "odd ""name" text, n int,
      f float8, twice int GENERATED ALWAYS AS (2 * n) STORED,
      doc json, list text[], bytes bytea, span interval);
    ALTER TABLE parent DROP COLUMN gone;
    CREATE TABLE child (parent int REFERENCES parent ON DELETE CASCADE, label text);
    CREATE TABLE part (id int, n int) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF part FOR VALUES FROM (0) TO (10);
    CREATE TABLE high PARTITION OF part FOR VALUES FROM (10) TO (1000);
    CREATE TABLE audit (n int);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO audit VALUES (1); RETURN NULL; END';
    INSERT INTO parent ("odd ""name", n, f, doc, list, bytes, span)
      VALUES (E'a,"b"\\ (c)\n', 1, 0.1 + 0.2, '{"k":  1}', '{"", NULL}',
              '\x00ff', '-1 day +2 hours'),
             ('', 2, 'NaN', NULL, NULL, NULL, NULL);
    INSERT INTO child VALUES (1, 'same'), (1, 'same'), (2, NULL), (2, '');
    INSERT INTO part VALUES (1, 1);
    CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON parent
      FOR EACH ROW EXECUTE FUNCTION note();"""
UPHEAVAL = """
    SET extra_float_digits = -5;
    BEGIN;
    LOCK parent, child, part;
    UPDATE parent SET n = n + 1, "odd ""name" = NULL WHERE id = 1;
    DELETE FROM parent WHERE id = 2;
    INSERT INTO parent (n) VALUES (7);
    UPDATE child SET label = label || '!';
    UPDATE part SET id = id + 10;
    COMMIT;"""


@pytest.mark.parametrize("role", ["postgres", "explorer"])
def test_every_row_is_put_back_with_or_without_a_superuser(pgconc, database, role):
    database.query(f"""
        DO 'BEGIN CREATE ROLE explorer LOGIN; EXCEPTION WHEN duplicate_object THEN END';
        GRANT CREATE ON DATABASE {database.name} TO explorer;
        CREATE SCHEMA twin; SET search_path = twin; {AWKWARD}; RESET search_path""")
    words = [*arguments(pgconc, AWKWARD, {"upheaval": UPHEAVAL}, plays=60), "--keep-schema"]
    found = pgconc.json(*words, "--dsn", f"{database.dsn} user={role}")["exploration"]
    assert_nothing_found(found)
    for table in ("parent", "child", "part", "audit"):
        rows = [
            database.query(f"SELECT t::text FROM {schema}.{table} t ORDER BY 1")
            for schema in ("pgconc", "twin")
        ]
        assert rows[0] == rows[1]
    triggers = "SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal"
    assert database.query(triggers) == [("note", "O")] * 2
    assert database.query("SELECT DISTINCT seqcache FROM pg_sequence") == [(1,)]
    assert database.value("SELECT to_regclass('pgconc.pgconc_changes')") is None
    database.query("DROP OWNED BY explorer CASCADE; DROP ROLE explorer")


def test_an_interrupt_keeps_what_was_found_and_leaves_nothing(pgconc, database):
    nap = """SELECT pg_sleep(50) FROM stock
        WHERE id = 1 AND current_setting('transaction_isolation') = 'serializable'"""
    scripts = {"sell": SELL, "nap": nap}
    words = arguments(pgconc, STOCK, scripts, transactions=4, plays=10**6)
    process = pgconc.start(*words, "--dsn", database.dsn)
    napping = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_for(lambda: database.query(napping), "the second script at the third level")
    process.send_signal(signal.SIGINT)
    assert "Lost update at read committed" in pgconc.finish(process, status=130).stdout
    assert leftovers(database) == []


@pytest.mark.parametrize(
    ("script", "options", "status", "message"),
    [
        ("SELECT nothing FROM stock", [], 1, 's.sql:1:1: column "nothing" does not exist'),
        ("CREATE TABLE more (n int)", [], 2, "s.sql:1:1: explore cannot undo"),
        ("SELECT :n", ["-D", "n=1,2"], 2, "one value of n"),
        (SELL, ["--require", "p99<1ms"], 2, "anomalies=0"),
        (SELL, ["--level", "z=serializable"], 2, "unknown script 'z'"),
        (SELL, ["--budget", "0"], 2, "above zero"),
        (SELL, ["--max-schedules", 1], 1, "before every pair"),
        ("SELECT 1 / 0", ["--require", "anomalies=0"], 3, "REQUIREMENTS MISSED"),
    ],
)
def test_bad_input_is_named(pgconc, database, script, options, status, message):
    words = [*arguments(pgconc, STOCK, {"s": script}), "--dsn", database.dsn, *options]
    assert message in pgconc(*words, status=status).stderr
    assert leftovers(database) == []
