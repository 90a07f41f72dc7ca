"""What --keep-schema kept stays until pgconc drop, or a run of the same task."""

import re

from users_database import dump, run

ONE = ["-c", 1, "--sample-interval", 0]
SHOP = """CREATE TABLE stock (id serial, n int); INSERT INTO stock (n) VALUES (7);
    CREATE FUNCTION price() RETURNS int LANGUAGE sql AS 'SELECT 1';
    CREATE TABLE public.elsewhere ()"""


def tables(database):
    rows = database.query(
        "SELECT tablename FROM pg_tables WHERE schemaname IN ('pgconc', 'public')"
    )
    return sorted(name for (name,) in rows)


def mark_as_the_first_release_did(database):
    marks = database.query(
        "SELECT type, identity, description "
        "FROM pg_description, pg_identify_object(classoid, objoid, objsubid) "
        "WHERE description LIKE 'Created by%pgconc%'"
    )
    for kind, name, mark in marks:
        if mark.startswith("Created by pgconc"):
            old = re.sub(r"\. Tasks: .*| [0-9a-f]{16}$", "", mark)
        else:
            old = mark.partition(". Group: ")[0]
        database.query(f"COMMENT ON {kind} {name} IS $${old}$$")


def test_other_tasks_leave_kept_tables_and_the_same_task_removes_them(
    pgconc, pg_bin, database, once
):
    pgconc(*once, *ONE, "--task", "simple_insert", "--keep-schema")
    run(pgconc, once, "--keep-schema", setup=SHOP, script="UPDATE stock SET n = 8")
    pgconc("anomalies", "P4", "--dsn", database.dsn, "--keep-schema")
    kept = dump(pg_bin, database)
    pgconc(*once, *ONE, "--task", "select_single")
    run(pgconc, once, setup="CREATE TABLE other (stock int); CREATE TABLE public.another ()")
    assert dump(pg_bin, database) == kept
    pgconc("anomalies", "P4", "--dsn", database.dsn)
    assert tables(database) == ["elsewhere", "simple_insert", "stock"]
    run(pgconc, once, setup=SHOP)
    assert tables(database) == ["simple_insert"]
    pgconc(*once, *ONE, "--task", "simple_insert")
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_a_clash_with_what_another_set_up_kept_is_refused(pgconc, pg_bin, database, once):
    run(pgconc, once, "--keep-schema", setup=SHOP)
    kept = dump(pg_bin, database)
    for setup, script in [
        ("DROP TABLE IF EXISTS stock; CREATE TABLE stock ()", "SELECT 1"),
        ("CREATE TABLE IF NOT EXISTS stock (); TRUNCATE stock", "SELECT 1"),
        ("CREATE TABLE t ()", "DELETE FROM stock"),
        ("CREATE TABLE pgconc.stock ()", "SELECT 1"),
        ("DROP TABLE pgconc.stock", "SELECT 1"),
        ("DO $$ BEGIN EXECUTE 'TRUNCATE sto' || 'ck'; END $$", "SELECT 1"),
        ("CREATE OR REPLACE FUNCTION price() RETURNS int LANGUAGE sql AS 'SELECT 2'", "SELECT 1"),
    ]:
        said = run(pgconc, once, "--yes", setup=setup, script=script, status=1).stderr
        assert re.search(r"pgconc\.(stock|price\(\)) was kept by an earlier run", said), setup
    assert "was kept by" in pgconc(*once, *ONE, "--task", "tpcc", status=1).stderr
    assert dump(pg_bin, database) == kept


def test_a_task_that_shares_a_kept_load_neither_removes_nor_replaces_it(pgconc, database, once):
    accounts = "SELECT 'pgconc.pgbench_accounts'::regclass::oid"
    pgconc(*once, *ONE, "--task", "tpcb", "--keep-schema")
    kept = tables(database), database.value(accounts)
    pgconc(*once, *ONE, "--task", "select_only")
    said = pgconc(*once, *ONE, "--task", "select_only", "-s", 2, status=1).stderr
    assert "would replace the load of 100,000 accounts" in said
    assert (tables(database), database.value(accounts)) == kept
    pgconc(*once, *ONE, "--task", "tpcb")
    assert tables(database) == []


def test_what_the_first_release_kept_stays_too(pgconc, pg_bin, database, once):
    pgconc(*once, *ONE, "--task", "simple_insert", "--keep-schema")
    run(pgconc, once, "--keep-schema", setup=SHOP)
    mark_as_the_first_release_did(database)
    kept = dump(pg_bin, database)
    pgconc(*once, *ONE, "--task", "select_single")
    run(pgconc, once, setup="CREATE TABLE other ()")
    assert "pgconc drop" in run(pgconc, once, setup="CREATE TABLE stock ()", status=1).stderr
    assert dump(pg_bin, database) == kept
    pgconc(*once, *ONE, "--task", "simple_insert")
    assert tables(database) == ["elsewhere", "stock"]
    pgconc("drop", "--dsn", database.dsn)
    assert tables(database) == []
