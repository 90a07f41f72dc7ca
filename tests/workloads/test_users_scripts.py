"""Users' scripts, with their set-ups, resets and checks."""

import subprocess

import pytest
from conftest import clean_environment


@pytest.mark.parametrize("name", ["tpcb-like", "simple-update", "select-only"])
def test_pgbenchs_own_scripts_run_unchanged_in_each_protocol(pgconc, pg_bin, database, once, name):
    def pgbench(*arguments):
        command = [pg_bin / "pgbench", *arguments]
        return subprocess.run(command, env=clean_environment(), check=True, capture_output=True)

    pgbench("-i", database.dsn)
    pgconc.write("s.sql", pgbench("--show-script", name).stderr)
    protocols = "simple,extended,prepared"
    results = pgconc.json(
        *once, "-n", "-f", "s.sql", "-c", 4, "-j", 2, "-t", 10, "-s", 1, "-M", protocols
    )
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [40] * 3
    history, agrees = database.query("""
        SELECT count(*), coalesce(sum(delta), 0) = (SELECT sum(abalance) FROM pgbench_accounts)
        FROM pgbench_history""")[0]
    assert (history, agrees) == (0 if name == "select-only" else 120, True)
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_files_form_a_weighted_mix_with_figures_for_each_script(pgconc, database, once):
    database.query("CREATE TABLE t (x int)")
    pgconc.write("a.sql", "INSERT INTO t VALUES (1)")
    pgconc.write("b@home.sql", "BEGIN; INSERT INTO t VALUES (2); ROLLBACK")
    files = [
        "-f",
        "a.sql@3",
        "-f",
        "b@home.sql",
        "-f",
        pgconc.write("never.sql", "SELECT 1") + "@0",
    ]
    (cell,) = pgconc.json(*once, *files, "-c", 4, "-t", 250, "--seed", 1)["cells"]
    a, b, never = cell["scripts"]
    assert a["committed"] == database.value("SELECT count(*) FROM t") == pytest.approx(750, abs=50)
    assert b["rolled_back"] == cell["summary"]["rolled_back"] == 1000 - a["committed"]
    assert b["latency_ms"]["p50"] > 0
    assert never["count"] == 0


def test_files_in_task_are_separate_tasks_and_a_definition_is_an_axis(pgconc, database, once):
    database.query("CREATE TABLE t (x text)")
    pgconc.write("old/s.sql", "INSERT INTO t VALUES (:x)")
    pgconc.write("new/s.sql", "SELECT 1")
    results = pgconc.json(*once, "--task", "old/s.sql,new/s.sql", "-D", "x=1.50,it's); --", "-c", 1)
    assert results["axes"] == ["task", "define.x"]
    assert [cell["task"] for cell in results["cells"]] == ["old/s.sql", "old/s.sql", "new/s.sql"]
    assert sorted(database.query("TABLE t")) == [("1.50",), ("it's); --",)]


@pytest.mark.parametrize("protocol", ["simple", "extended", "prepared"])
def test_gset_aset_and_if_carry_values(pgconc, database, once, protocol):
    database.query("CREATE TABLE t (a numeric, b int, c int)")
    pgconc.write(
        "s.sql",
        """
        SELECT 1.10 AS a, NULL::int AS b, true AS yes \\gset p_
        SELECT generate_series(1, 3) AS c \\aset
        SELECT 9 AS c WHERE false \\aset
        \\if :p_yes AND :p_b IS NULL
          INSERT INTO t VALUES (:p_a, :p_b, :c);
        \\endif""",
    )
    pgconc(*once, "-f", "s.sql", "-c", 1, "-M", protocol)
    assert database.query("SELECT a::text, b, c FROM t") == [("1.10", None, 3)]


def test_per_statement_shows_where_the_retries_are(pgconc, database, once):
    database.query("""CREATE SEQUENCE s; CREATE FUNCTION flaky() RETURNS void LANGUAGE plpgsql AS
        'BEGIN IF nextval(''s'') % 2 = 1 THEN RAISE serialization_failure; END IF; END'""")
    pgconc.write("s.sql", "BEGIN;\nSELECT flaky();\nSELECT pg_sleep(0.02);\nCOMMIT;")
    statements = pgconc.json(*once, "-f", "s.sql", "-c", 1, "-t", 3, "-r")["cells"][0]["statements"]
    assert [(s["count"], s["retries"]) for s in statements] == [(6, 0), (6, 3), (3, 0), (3, 0)]
    assert statements[2]["latency_ms"]["min"] >= 20
    assert "SELECT flaky()" in pgconc("report").stdout


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["--setup", "setup.sql"], ["setup"] * 3),
        (["--setup", "setup.sql", "--reset", "reset.sql"], ["setup", "reset", "reset"]),
    ],
)
def test_set_up_runs_before_each_run_or_once_with_a_reset(pgconc, database, once, files, expected):
    database.query("CREATE TABLE calls (what text)")
    pgconc.write(
        "setup.sql",
        "CREATE TABLE t AS SELECT generate_series(1, :rows) x;"
        "INSERT INTO calls VALUES ('setup')",
    )
    pgconc.write("reset.sql", "DELETE FROM t WHERE x = 0; INSERT INTO calls VALUES ('reset')")
    pgconc.write("s.sql", "INSERT INTO t VALUES (0)")
    pgconc.write(
        "check.sql",
        """
        SELECT count(*) = :rows + :committed FROM pgconc.t;
        -- analyzed
        SELECT reltuples = :rows FROM pg_class WHERE oid = 't'::regclass;""",
    )
    arguments = ["-f", "s.sql", "--check", "check.sql", "--rows", 7, "-c", 2, "--repetitions", 3]
    arguments += ["--yes"]
    checks = pgconc.json(*once, *files, *arguments)["cells"][0]["checks"]
    assert [check["name"] for check in checks] == ["check.sql:2:9", "analyzed"]
    assert [what for (what,) in database.query("TABLE calls")] == expected
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_a_reset_alone_runs_between_runs_on_the_users_tables(pgconc, database, once):
    database.query("CREATE TABLE t AS SELECT 1 AS x")
    pgconc.write("reset.sql", "UPDATE t SET x = x * 10")
    pgconc.write("s.sql", "UPDATE t SET x = x + 1")
    pgconc(*once, "-f", "s.sql", "--reset", "reset.sql", "-c", 1, "--repetitions", 3)
    assert database.value("TABLE t") == 211


@pytest.mark.parametrize(
    ("check", "detail"),
    [
        ("SELECT :committed = 5, 7 AS found", "found 7"),
        ("SELECT NULL::boolean", "NULL"),
        ("VALUES (true), (false)", "false"),
        ("SELECT true WHERE false", "no row"),
        ("SELECT 1", "no boolean"),
        ("SELECT nothing", "nothing"),
    ],
)
def test_a_check_passes_only_by_returning_true(pgconc, once, check, detail):
    files = ["-f", pgconc.write("s.sql", "SELECT 1"), "--check", pgconc.write("c.sql", check)]
    assert detail in pgconc(*once, *files, "-c", 1, status=3).stderr


def test_an_expected_error_is_an_intended_rollback(pgconc, database, once):
    database.query("CREATE TABLE t (x int PRIMARY KEY)")
    pgconc.write("s.sql", "BEGIN; INSERT INTO t VALUES (:client_id % 2); COMMIT;")
    summary = pgconc.json(*once, "-f", "s.sql", "-c", 5, "--expect", "23505")["cells"][0]["summary"]
    assert (summary["committed"], summary["rolled_back"], summary["failed"]) == (2, 3, 0)


def test_a_script_may_use_a_table_that_it_creates(pgconc, once):
    pgconc.write(
        "s.sql",
        "BEGIN; CREATE TEMP TABLE t (x int) ON COMMIT DROP;"
        "INSERT INTO t VALUES (:client_id); COMMIT",
    )
    assert (
        pgconc.json(*once, "-f", "s.sql", "-c", 2, "-t", 2)["cells"][0]["summary"]["committed"] == 4
    )


def test_a_variable_where_no_parameter_may_stand_names_the_protocol_that_works(pgconc, once):
    arguments = [
        *once,
        "-f",
        pgconc.write("s.sql", "SELECT count(*) FROM :name"),
        "-D",
        "name=pg_am",
    ]
    assert "--protocol simple" in pgconc(*arguments, status=1).stderr
    pgconc(*arguments, "--protocol", "simple")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("SELECT 1;\nSELECT 'é', :typo", "s.sql:2:13: variable :typo"),
        ("\\shell touch x", "s.sql:1:1: \\shell is refused"),
        ("SELECT count(*) AS total \\gset\nSELECT :totl", "s.sql:2:8: variable :totl"),
        ("-- nothing", "no commands"),
        ("SELECT 1".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_script_is_refused_before_any_server_starts(pgconc, script, message):
    finished = pgconc("-f", pgconc.write("s.sql", script), status=2)
    assert message in finished.stderr
    assert "Running on" not in finished.stderr
