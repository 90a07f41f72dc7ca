"""A task with a set-up changes none of the user's objects, unless they agreed."""

import os
import pty

import pytest
from users_database import OBJECTS, dump, run


@pytest.fixture
def shop(database):
    database.query(OBJECTS + "SELECT setval('tickets', 500)")
    return database


def function(body):
    return f"CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $f$ {body} END $f$"


def test_without_a_yes_nothing_of_the_users_changes(pgconc, pg_bin, shop, once):
    shop.query("CREATE FUNCTION anew() RETURNS int LANGUAGE sql AS $$SELECT setval('tickets', 1)$$")
    before = dump(pg_bin, shop)
    rewind = "DO $$ BEGIN PERFORM setval('tickets', 1); END $$"
    nothing, call = "SELECT 1", "SELECT f()"
    for setup, script, status, named in [
        ("TRUNCATE lines", nothing, 2, "table public.lines"),
        ("INSERT INTO orders DEFAULT VALUES", nothing, 2, "table public.orders"),
        ("DROP TABLE public.lines", nothing, 2, "table public.lines"),
        ("CREATE INDEX ON lines (amount)", nothing, 2, "table public.lines"),
        (rewind, nothing, 2, "sequence public.tickets"),
        ("SELECT setval(pg_get_serial_sequence('orders', 'id'), 1)", nothing, 2, "public.orders"),
        ("SELECT anew()", nothing, 2, "public.anew"),
        ("CREATE TABLE t ()", rewind, 2, "sequence public.tickets"),
        ("CREATE TABLE t ()", "ALTER SEQUENCE tickets RESTART", 2, "sequence public.tickets"),
        ("CREATE TABLE t ()", "DO $$ BEGIN TRUNCATE lines; END $$", 2, "table public.lines"),
        ("DO $$ BEGIN END $$", "TRUNCATE lines", 1, "table public.lines"),
        (function("BEGIN IF true THEN TRUNCATE lines; END IF;"), call, 2, "table public.lines"),
        (function("BEGIN EXECUTE 'DELETE FROM lines';"), call, 2, "table public.lines"),
        (function("BEGIN EXECUTE format('TRUNCATE %I', 'lines');"), call, 2, "table public.lines"),
        (function("DECLARE s text := 'tickets'; BEGIN PERFORM setval(s, 1);"), call, 2, "tickets"),
        ("DO $$ BEGIN EXECUTE 'TRUNCATE li' || 'nes'; END $$", nothing, 1, "table public.lines"),
        (function("BEGIN EXECUTE 'DROP TABLE li' || 'nes';"), call, 2, "computed name"),
        ("SELECT setval(oid, 1) FROM pg_class WHERE relkind = 'S'", nothing, 2, "computed name"),
        ("COMMENT ON VIEW large IS 'changed'", nothing, 1, "view public.large"),
        ("VACUUM FULL lines", nothing, 1, "table public.lines"),
    ]:
        said = run(pgconc, once, setup=setup, script=script, status=status).stderr
        assert named in said.partition("refused to change")[2] and "--yes" in said, setup
    files = {"setup": "CREATE TABLE t ()", "reset": rewind}
    assert "--yes" in run(pgconc, once, "--repetitions", 2, **files, status=2).stderr
    check = "DELETE FROM lines \\; SELECT anew() = 1"
    assert "no rollback undoes" in run(pgconc, once, check=check, status=3).stderr
    assert dump(pg_bin, shop) == before


def test_a_drop_of_a_scratch_table_never_finds_the_users(pgconc, shop, once):
    scratch = "DROP TABLE IF EXISTS {}; CREATE TEMP TABLE lines ();"
    for files in [
        {"setup": function("BEGIN " + scratch.format("lines")), "script": "SELECT f()"},
        {"setup": "CREATE TABLE t ()", "script": scratch.format("lines")},
    ]:
        assert "table public.lines" in run(pgconc, once, "--yes", **files, status=2).stderr
    run(
        pgconc,
        once,
        setup=function("BEGIN " + scratch.format("pg_temp.lines")),
        script="SELECT f()",
    )
    assert shop.value("SELECT count(*) FROM lines") == 20


def test_a_set_up_with_names_like_the_users_needs_no_yes(pgconc, pg_bin, shop, once):
    before = dump(pg_bin, shop)
    setup = f"""{function("BEGIN TRUNCATE orders; PERFORM setval('tickets', twice(1));")};
        CREATE TABLE orders (id serial, note text); CREATE SEQUENCE tickets;
        INSERT INTO orders VALUES (nextval('tickets'), 'lines');
        SELECT setval('orders_id_seq', 9), setval(pg_get_serial_sequence('orders', 'id'), 9);
        CREATE TABLE pgconc.lines (); INSERT INTO lines DEFAULT VALUES"""
    assert "warning" not in run(pgconc, once, setup=setup, script="SELECT f()").stderr
    assert dump(pg_bin, shop) == before


@pytest.mark.parametrize(("answer", "status", "rows"), [(b"y\n", 0, 0), (b"n\n", 2, 20)])
def test_on_a_terminal_the_user_decides(pgconc, shop, once, answer, status, rows):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    files = ["-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1]
    files += ["--setup", pgconc.write("setup.sql", "TRUNCATE lines")]
    pgconc(*once, *files, stdin=theirs, stderr=theirs, status=status)
    os.close(ours)
    os.close(theirs)
    assert shop.value("SELECT count(*) FROM lines") == rows
