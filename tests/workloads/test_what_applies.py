"""Scripts that would run under other settings, or with other values, than their author thinks."""

import contextlib

import pytest
from pgbouncer import pool_before

RECORD = """INSERT INTO seen VALUES
    (current_setting('transaction_isolation'), current_setting('work_mem'), current_schema());\n"""


@pytest.mark.parametrize(
    ("pooled", "reset", "protocol"),
    [
        (False, "RESET ALL;", "prepared"),
        (False, "DISCARD ALL;", "extended"),
        (False, "SET search_path TO DEFAULT \\; RESET work_mem;", "simple"),
        (False, "SELECT reset_all();", "prepared"),
        (True, "RESET ALL;", "prepared"),
        (True, "\\startpipeline\nRESET ALL;\n\\endpipeline", "extended"),
    ],
)
def test_the_level_the_settings_and_the_path_outlast_a_reset(
    pgconc, database, pooled, reset, protocol
):
    table = "CREATE TABLE seen (level text, memory text, schema text);"
    database.query(table + "CREATE FUNCTION reset_all() RETURNS void LANGUAGE sql AS 'RESET ALL'")
    check = "SELECT count(*) = 3 FROM seen WHERE seen = ('serializable', '9MB', 'pgconc')::seen;"
    given = ["-f", pgconc.write("s.sql", RECORD + reset), "-M", protocol, "-c", 1, "-t", 3]
    given += ["--setup", pgconc.write("setup.sql", table), "--check", pgconc.write("c.sql", check)]
    given += ["--isolation", "serializable", "--set", "work_mem=9MB", "--repetitions", 1]
    with (
        pool_before(database, "session") if pooled else contextlib.nullcontext(database.dsn) as dsn
    ):
        assert pgconc.json("--dsn", dsn, *given)["cells"][0]["notes"] == []
    assert database.value("SELECT count(*) FROM public.seen") == 0


def test_a_setting_that_a_function_changes_is_named(pgconc, database, once):
    database.query("CREATE FUNCTION tune() RETURNS void LANGUAGE sql AS $$ SET work_mem = 99 $$")
    script = pgconc.write("s.sql", "SELECT tune();")
    cell = pgconc.json(*once, "-f", script, "-c", 1, "--set", "work_mem=9MB")["cells"][0]
    assert "work_mem = 99kB" in cell["notes"][0]


def warnings_for(pgconc, once, sql, *options):
    """Those on standard error, which must have come before the load."""
    script = pgconc.write("s.sql", "\\set a 10\n\\set b 9\n" + sql)
    lines = pgconc(*once, "-f", script, "-c", 1, *options).stderr.splitlines()
    return [line for line in lines if "warning" in line and "s.sql:" in line]


@pytest.mark.parametrize(
    ("sql", "place"),
    [
        ("SELECT :a > :b;", "s.sql:3:8"),
        ("SELECT 1;\nSELECT substring('abcdef', :a, :b);", "s.sql:4:28"),
        ("SELECT substring('abcdef' FROM :b);", "s.sql:3:32"),
        ("SELECT greatest(:a, :b);", "s.sql:3:17"),
        ("SELECT '[1]'::json -> :a;", "s.sql:3:23"),
        ("SELECT 10 AS x, 9 AS y \\gset\nSELECT :x >= :y;", "s.sql:4:8"),
    ],
)
def test_a_number_that_would_be_taken_for_text_draws_a_warning(pgconc, once, sql, place):
    [warning] = warnings_for(pgconc, once, sql)
    assert place + ":" in warning and "::int" in warning and "-M simple" in warning


def test_no_warning_where_the_type_changes_nothing(pgconc, database, once):
    database.query("CREATE TABLE t (n int, name text)")
    harmless = """SELECT :a, 'x' || :b, :a::int > :b, md5(:a), lpad(:a, :b, '0');
        SELECT '12:mi', 'x::a';
        INSERT INTO t VALUES (:a, :b), (:b, coalesce(:a, ''));
        UPDATE t SET name = :a WHERE n > :b AND name >= :a AND n IN (:a, :b); -- ':a'
        """
    assert warnings_for(pgconc, once, harmless) == []
    assert warnings_for(pgconc, once, "SELECT :a > :b;", "-M", "simple") == []


@pytest.mark.parametrize(
    ("sql", "options"),
    [
        ("SELECT 1\nWHERE 'x' = ':a';", []),
        ("SELECT\n'fruit :pick';", ["-D", "pick=apple", "-M", "simple"]),
        ("SELECT 'apple' AS pick \\gset\nSELECT ':pick';", []),
        ("SELECT 1;\nDO $$ BEGIN PERFORM ':client_id'; END $$;", []),
    ],
)
def test_a_variable_inside_quotes_draws_a_warning(pgconc, once, sql, options):
    [warning] = warnings_for(pgconc, once, sql, *options)
    assert "s.sql:4:" in warning and "outside the quotes" in warning


@pytest.mark.parametrize("protocol", ["prepared", "extended"])
@pytest.mark.parametrize("sql", ["CREATE TEMP TABLE scratch_:client_id ();", "TABLE t_:client_id;"])
def test_a_variable_inside_a_name_is_told_to_use_the_simple_protocol(pgconc, once, sql, protocol):
    script = pgconc.write("s.sql", sql)
    assert "-M simple" in pgconc(*once, "-f", script, "-c", 1, "-M", protocol, status=1).stderr


def test_behind_a_transaction_pooler_sql_is_judged_by_its_tokens(pgconc, database):
    given = ["--repetitions", 1, "--isolation", "serializable", "-M", "extended", "-c", 1, "-f"]
    innocent = "SELECT CASE WHEN true THEN 1 END, 'a;b', 'supply and chain', '; set x' -- listen"
    with pool_before(database, "transaction") as dsn:
        pgconc("--dsn", dsn, *given, pgconc.write("s.sql", innocent))
        held = pgconc.write("s.sql", "DECLARE c CURSOR WITH HOLD FOR SELECT 1;")
        assert "outlast its transaction" in pgconc("--dsn", dsn, *given, held, status=1).stderr
