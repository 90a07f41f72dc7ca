"""Exploring changes nothing of the user's, and puts its own rows back exactly."""

import re
import signal
import subprocess

import pytest
from conftest import Database, wait_for
from exploring import SELL, STOCK, arguments, assert_nothing_found, explore, names, untested

OWN = """
    CREATE TABLE staging (id serial PRIMARY KEY, n int);
    INSERT INTO staging (n) VALUES (1), (2);
    CREATE TABLE mine AS SELECT 1 AS n;
    SELECT lo_from_bytea(4711, 'kept')"""
HARM = {
    "drop": "DROP TABLE IF EXISTS staging CASCADE",
    "truncate": "IF to_regclass('public.mine') IS NOT NULL THEN TRUNCATE public.mine; END IF",
    "setval": "PERFORM setval(to_regclass('staging_id_seq'), 1)",
    "unlink": "PERFORM lo_unlink(oid) FROM pg_largeobject_metadata",
}


def leftovers(database):
    return database.query("SELECT datname FROM pg_database WHERE datname ~ '^pgconc_'")


def dump_of(database, pg_bin):
    words = [pg_bin / "pg_dump", "--create", database.dsn]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    return re.sub(r"(?m)^\\(un)?restrict .*", "", text)


@pytest.mark.parametrize("harm", HARM)
def test_the_users_database_is_the_same_after_hostile_files(pgconc, database, pg_bin, harm):
    database.query(OWN)
    before = dump_of(database, pg_bin)
    block = f"$$ BEGIN {HARM[harm]}; END $$"
    setup = f"""{STOCK}
        CREATE TABLE log (n int);
        CREATE FUNCTION tidy() RETURNS void LANGUAGE plpgsql AS {block};
        CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN PERFORM tidy(); RETURN NULL; END';
        CREATE TRIGGER on_write AFTER INSERT ON log FOR EACH ROW EXECUTE FUNCTION on_write();
        DO {block}; SELECT tidy(); INSERT INTO log VALUES (0);"""
    scripts = {"function": "SELECT tidy()", "block": f"DO {block}"}
    scripts |= {"trigger": "INSERT INTO log VALUES (1)", "sell": SELL}
    status = 1 if harm == "unlink" else 0
    level = ["--isolation", "read_committed"]
    found = explore(pgconc, database, setup, scripts, *level, status=status, plays=400)
    assert names(found) == [["lost update"]]
    assert dump_of(database, pg_bin) == before
    assert leftovers(database) == []


def test_a_script_cannot_change_what_all_databases_share(pgconc, database, pg_bin):
    before = dump_of(database, pg_bin)
    block = f"$$ BEGIN EXECUTE 'ALTER DATABASE {database.name} SET work_mem = 99'; END $$"
    setup = f"{STOCK} CREATE FUNCTION tune() RETURNS void LANGUAGE plpgsql AS {block}"
    scripts = {"function": "SELECT tune()", "block": f"DO {block}"}
    reasons = untested(explore(pgconc, database, setup, scripts, status=1))
    assert [name for name in reasons if "roles or databases" in reasons[name]] == list(scripts)
    words = arguments(pgconc, f"{STOCK} DO {block}", {"sell": SELL})
    assert "refused to change your own" in pgconc(*words, "--dsn", database.dsn, status=1).stderr
    assert dump_of(database, pg_bin) == before


def test_a_role_that_the_set_up_creates_is_gone_afterwards(pgconc, database):
    setup = STOCK + "CREATE ROLE seller; GRANT ALL ON stock TO seller"
    found = explore(pgconc, database, setup, {"sell": SELL}, plays=150)
    assert names(found)[0] == ["lost update"]
    assert database.value("SELECT to_regrole('seller')") is None


def test_a_script_cannot_reach_the_users_tables(pgconc, database):
    database.query(OWN)
    script = {"s": "UPDATE mine SET n = 2"}
    refused = pgconc(*arguments(pgconc, None, script), "--dsn", database.dsn, status=2)
    assert all(option in refused.stderr for option in ("--load", "--copy-from", "--setup"))
    found = explore(pgconc, database, STOCK, script, status=1)
    assert 'relation "mine" does not exist' in untested(found)["s"]
    assert database.query("SELECT n FROM mine") == [(1,)]


@pytest.fixture
def explorer(database):
    """The connection string of a role that is no superuser."""
    database.query("CREATE ROLE explorer LOGIN CREATEDB")
    yield f"{database.dsn} user=explorer"
    database.query("DROP ROLE explorer")


def test_a_role_that_cannot_create_a_database_is_sent_to_the_throwaway(pgconc, database, explorer):
    database.query("ALTER ROLE explorer NOCREATEDB")
    refused = pgconc(*arguments(pgconc, STOCK, {"s": SELL}), "--dsn", explorer, status=1)
    assert "CREATEDB" in refused.stderr and "throwaway cluster" in refused.stderr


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
def test_every_row_is_put_back_with_or_without_a_superuser(pgconc, database, explorer, role):
    database.query(AWKWARD)
    words = [*arguments(pgconc, AWKWARD, {"upheaval": UPHEAVAL}, plays=400), "--keep-schema"]
    assert_nothing_found(pgconc.json(*words, "--dsn", f"{explorer} user={role}")["exploration"])
    [(name,)] = leftovers(database)
    kept = Database(database.host, name)
    for table in ("parent", "child", "part", "audit"):
        rows = f"SELECT t::text FROM {{}}.{table} t ORDER BY 1"
        assert kept.query(rows.format("pgconc")) == database.query(rows.format("public"))
    triggers = "SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal"
    wait_for(lambda: kept.query(triggers) == [("note", "O")], "pgconc's triggers to go")
    kept.close()
    pgconc("drop", "--dsn", database.dsn)


ONE_ROW = "CREATE TABLE t (id int, v int); INSERT INTO t VALUES (1, -5 - (random() * 99)::int);"
ADD = "BEGIN;\nSELECT max(v) AS v FROM t \\gset\n{};\nCOMMIT;"
STUBBORN = {
    "a constraint that the old row breaks": (
        "ALTER TABLE t ADD CHECK (v >= 0) NOT VALID",
        "UPDATE t SET v = :v + 1000",
    ),
    "a domain that the old row breaks, so that each play needs a fresh copy": (
        """CREATE DOMAIN amount int; ALTER TABLE t ALTER v TYPE amount;
        ALTER DOMAIN amount ADD CHECK (VALUE >= 0) NOT VALID""",
        "UPDATE t SET v = :v + 1000",
    ),
    "truncate": ("", "TRUNCATE t; INSERT INTO t VALUES (1, :v + 10)"),
    "a policy that the old row breaks": (
        """CREATE POLICY rising ON t USING (true) WITH CHECK (v >= 0);
        ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY""",
        "UPDATE t SET v = :v + 1000",
    ),
    "a published table with no key": (
        "CREATE PUBLICATION everything FOR TABLE t",
        "INSERT INTO t VALUES (:client_id, :v + 10)",
    ),
}


@pytest.mark.parametrize("case", STUBBORN)
def test_rows_that_are_hard_to_put_back_are_explored(pgconc, database, explorer, case):
    more, write = STUBBORN[case]
    if case == "truncate":
        # The read is a transaction of its own, or the two would only deadlock.
        script = "SELECT max(v) AS v FROM t \\gset\nBEGIN;\n" + write + ";\nCOMMIT;"
    else:
        script = ADD.format(write)
    words = arguments(pgconc, ONE_ROW + more, {"add": script}, plays=60)
    found = pgconc.json(*words, "--dsn", explorer, "--isolation", "read_committed")["exploration"]
    assert (found["levels"][0]["verdict"], found["untested"]) == ("anomaly", [])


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
        ("SELECT :n", ["-D", "n=1,2"], 2, "one value of n"),
        (SELL, ["--require", "p99<1ms"], 2, "anomalies=0"),
        (SELL, ["--level", "z=serializable"], 2, "unknown script 'z'"),
        (SELL, ["--budget", "0"], 2, "above zero"),
    ],
)
def test_bad_input_is_named(pgconc, database, script, options, status, message):
    words = [*arguments(pgconc, STOCK, {"s": script}), "--dsn", database.dsn, *options]
    assert message in pgconc(*words, status=status).stderr
    assert leftovers(database) == []
