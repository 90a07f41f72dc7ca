"""Plans, and the causes of serializable's retries, from scripts that are played alone."""

import json
import shlex

import pytest

CAUSES = {
    "predicate_lock_seq_scan",
    "predicate_lock_promotion",
    "index_page_conflict",
    "read_only_deferrable",
    "same_rows",
}
# The sleeps make transactions overlap, however the machine schedules them.
LOAD = ["-c", 6, "-t", 30, "--isolation=serializable", "--repetitions=1", "--seed=1"]


def transaction(variables, *statements):
    return f"{variables}\nBEGIN;\n" + "\n".join(statements) + "\n\\sleep 2ms\nCOMMIT;"


SCHEMAS = {
    "predicate_lock_seq_scan": (
        "CREATE TABLE votes AS SELECT g * 200 AS voter, 1 AS n FROM generate_series(1, 5000) g",
        transaction(
            "\\set v random(1, 1000000)",
            "SELECT sum(n) FROM votes WHERE voter = :v;",
            "INSERT INTO votes VALUES (:v, 1);",
        ),
        "tx.sql:3 scans votes",
    ),
    "predicate_lock_promotion": (
        """CREATE TABLE bins (site int, n int, used int, pad text, PRIMARY KEY (site, n))
             WITH (fillfactor = 50);
           INSERT INTO bins SELECT s, n, 0, repeat('x', 100)
           FROM generate_series(1, 50) n, generate_series(1, 300) s""",
        transaction(
            "\\set s 1 + :client_id * 40",
            "SELECT sum(used) FROM bins WHERE site = :s;",
            "UPDATE bins SET used = used + 1 WHERE site = :s AND n = 1;",
        ),
        "tx.sql:3 are promoted to the whole table bins",
    ),
    "index_page_conflict": (
        """CREATE TABLE tickets (no bigint PRIMARY KEY, n int);
           INSERT INTO tickets SELECT g, 1 FROM generate_series(1, 30000) g;
           CREATE SEQUENCE numbers START 30001""",
        transaction(
            "SELECT nextval('numbers') AS no \\gset",
            "SELECT n FROM tickets WHERE no = :no;",
            "INSERT INTO tickets VALUES (:no, 1);",
        ),
        "the index tickets_pkey at tx.sql:3, and tx.sql:4 inserts there",
    ),
    "same_rows": (
        "CREATE TABLE shifts AS SELECT g % 2 AS day FROM generate_series(1, 10) g",
        transaction(
            "\\set d random(0, 1)",
            "SELECT count(*) FROM shifts WHERE day = :d;",
            "INSERT INTO shifts VALUES (:d);",
        ),
        "tx.sql:3 reads the same rows of shifts that tx.sql:4 writes",
    ),
}


def causes(cell):
    return {each["id"]: each for each in cell["findings"] if each["id"] in CAUSES}


def assert_remedy_works(pgconc, finding):
    command = shlex.split(finding["command"])[1:]
    before, after = pgconc.json(*command, "--repetitions=1", "--seed=1")["cells"]
    assert after["conditions"]["try"] in finding["text"]
    assert after["summary"]["committed"] == before["summary"]["committed"]
    assert 2 * after["summary"]["retries"] < before["summary"]["retries"]


@pytest.mark.parametrize("cause", SCHEMAS)
def test_each_cause_is_named_alone_and_its_command_halves_the_retries(pgconc, database, cause):
    setup, script, words = SCHEMAS[cause]
    files = ["--setup", pgconc.write("setup.sql", setup), "-f", pgconc.write("tx.sql", script)]
    (cell,) = pgconc.json("--dsn", database.dsn, *files, *LOAD)["cells"]
    assert list(causes(cell)) == [cause]
    finding = causes(cell)[cause]
    assert words in finding["text"]
    if cause == "same_rows":
        assert finding["command"] == ""
    else:
        assert "retry_storm" not in [each["id"] for each in cell["findings"]]
        assert "--dsn" not in finding["command"]
        assert_remedy_works(pgconc, finding)


@pytest.mark.parametrize("cause", SCHEMAS)
def test_on_the_users_tables_the_command_makes_the_change_on_a_copy(pgconc, database, cause):
    setup, script, words = SCHEMAS[cause]
    database.query(setup)
    database.query("VACUUM ANALYZE")
    # The planner would prefer an index-only scan to a hash index.
    script = script.replace("SELECT n FROM", "SELECT count(*) FROM")
    relations = "SELECT oid FROM pg_class WHERE oid >= 16384 ORDER BY 1"
    before = database.query(relations)
    files = ["-f", pgconc.write("tx.sql", script)]
    (cell,) = pgconc.json("--dsn", database.dsn, *files, *LOAD, "--yes")["cells"]
    assert list(causes(cell)) == [cause]
    finding = causes(cell)[cause]
    assert words in finding["text"]
    if cause != "same_rows":
        assert finding["command"].startswith("pgconc --local --copy-from ")
        assert_remedy_works(pgconc, finding)
    assert database.query(relations) == before


def run_with_report(pgconc, weight, length):
    setup = """CREATE TABLE rate AS SELECT 1 AS percent; CREATE TABLE sales (amount int)"""
    sell = ["SELECT percent FROM rate;", "\\sleep 6ms", "INSERT INTO sales VALUES (1);"]
    scripts = {
        "sell.sql": transaction("", *sell),
        "report.sql": transaction("", "SELECT sum(amount) FROM sales;", f"\\sleep {length}"),
        # One client alone changes the rate, so no two updates meet.
        "change.sql": "\\if :client_id = 0\nUPDATE rate SET percent = percent + 1;\n\\endif",
    }
    files = ["--setup", pgconc.write("setup.sql", setup)]
    for name, text in scripts.items():
        files += ["-f", pgconc.write(name, text) + (f"@{weight}" if "report" in name else "@120")]
    (cell,) = pgconc.json(*files, *LOAD, "-t", 200)["cells"]
    assert list(causes(cell)) == ["read_only_deferrable"]
    return cell


def test_a_rare_report_beside_writers_is_told_to_be_deferrable(pgconc):
    cell = run_with_report(pgconc, 1, "500ms")
    assert cell["remedy"] == "report: READ ONLY DEFERRABLE"
    assert_remedy_works(pgconc, causes(cell)["read_only_deferrable"])


def test_a_frequent_report_gets_no_command_since_its_waits_would_cost_more(pgconc):
    assert causes(run_with_report(pgconc, 48, "10ms"))["read_only_deferrable"]["command"] == ""


def test_a_gate_names_the_rare_script_and_the_index_that_it_lost(pgconc):
    data = """CREATE TABLE users AS
        SELECT g AS id, 'secret' || g AS email FROM generate_series(1, 200000) g;
        CREATE INDEX users_email ON users (email)"""
    login = "\\set i random(1, 200000)\nSELECT id FROM users WHERE email = 'secret' || :i;"
    files = ["--load", pgconc.write("data.sql", data), "-f", pgconc.write("login.sql", login)]
    files += ["-f", pgconc.write("main.sql", "SELECT 1") + "@20", "--isolation=read_committed"]
    options = ["-c", 1, "-t", 150, "--repetitions=4", "--seed=1", "--fail-on-regression=10%"]
    change = ["--try", "none,DROP INDEX users_email", "--baseline=none", "-o", "r.json"]
    text = " ".join(pgconc(*files, *options, *change, status=3).stdout.split())
    assert "login.sql is " in text and "login.sql:2 now scans users; it used users_email." in text
    old, new = json.loads((pgconc.folder / "r.json").read_text())["cells"]
    assert new["scripts"][0]["against_baseline"]["verdict"] == "slower"
    assert new["statements"][0]["against_baseline"]["verdict"] == "slower"
    assert old["statements"][0]["plan"] == "Index Scan using users_email on users"
    assert old["statements"][0]["buffers"] < 10 and new["statements"][0]["buffers"] > 1000
    assert "secret" not in new["statements"][0]["plan"]


USERS_OBJECTS = """
    CREATE SEQUENCE calls;
    CREATE TABLE mine (n int DEFAULT 0); INSERT INTO mine DEFAULT VALUES;
    CREATE VIEW numbered AS SELECT nextval('calls') AS n FROM mine;
    CREATE FUNCTION counted() RETURNS bigint STABLE LANGUAGE plpgsql
      AS $$ BEGIN RETURN nextval('public.calls'); END $$;
    CREATE FUNCTION count_row() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN PERFORM nextval('public.calls'); RETURN NEW; END $$"""
PLAIN = "CREATE TABLE t (n bigint)"


@pytest.mark.parametrize(
    ("setup", "statement"),
    [
        (None, "UPDATE mine SET n = nextval('calls')"),
        (PLAIN, "INSERT INTO t SELECT nextval('calls')"),
        (PLAIN, "INSERT INTO t SELECT nextval(('cal' || 'ls')::regclass)"),
        (PLAIN, "INSERT INTO t SELECT n FROM numbered"),
        (PLAIN, "INSERT INTO t VALUES (counted()), (1)"),
        (PLAIN, "DO $$ BEGIN PERFORM nextval('calls'); END $$"),
        (
            "CREATE TABLE t (n bigint DEFAULT nextval('calls'))",
            "INSERT INTO t VALUES (DEFAULT), (1)",
        ),
        ("CREATE TABLE t (n bigint CHECK (counted() > 0))", "INSERT INTO t VALUES (1)"),
        (
            PLAIN
            + "; CREATE TRIGGER c BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION count_row()",
            "INSERT INTO t VALUES (1)",
        ),
    ],
)
def test_a_solo_play_advances_no_sequence_of_the_users(pgconc, database, once, setup, statement):
    database.query(USERS_OBJECTS)
    files = ["-f", pgconc.write("s.sql", statement)]
    files += ["--setup", pgconc.write("setup.sql", setup)] if setup else []
    (cell,) = pgconc.json(*once, *files, "-c", 1, "-t", 2, "--yes")["cells"]
    assert database.value("SELECT last_value FROM calls") == 2
    assert all(each["buffers"] is None for each in cell["statements"])


@pytest.mark.parametrize("call", ["nextval", "NEXTVAL", "pg_catalog.nextval"])
def test_a_solo_play_only_pretends_to_draw_from_the_users_sequence(pgconc, database, once, call):
    database.query(USERS_OBJECTS)
    script = f"SELECT {call}('calls')::text AS n \\gset\nSELECT FROM mine WHERE n < :n;"
    files = ["-f", pgconc.write("s.sql", script)]
    (cell,) = pgconc.json(*once, *files, "-c", 1, "-t", 2, "--yes")["cells"]
    assert database.value("SELECT last_value FROM calls") == 2
    assert cell["statements"][1]["plan"] == "Seq Scan on mine"


def test_a_remedy_is_not_built_where_it_would_fire_the_users_event_trigger(pgconc, database):
    database.query(f"""{USERS_OBJECTS};
        CREATE FUNCTION count_index() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
          IF current_query() ~ 'votes' THEN PERFORM nextval('public.calls'); END IF; END $$;
        CREATE EVENT TRIGGER audit ON ddl_command_start WHEN TAG IN ('CREATE INDEX')
          EXECUTE FUNCTION count_index()""")
    setup, script, _ = SCHEMAS["predicate_lock_seq_scan"]
    files = ["--setup", pgconc.write("setup.sql", setup), "-f", pgconc.write("tx.sql", script)]
    (cell,) = pgconc.json("--dsn", database.dsn, *files, *LOAD, "--yes")["cells"]
    assert list(causes(cell)) == ["predicate_lock_seq_scan"]
    assert database.value("SELECT is_called FROM calls") is False


def test_on_the_users_tables_a_read_runs_and_a_write_is_only_planned(pgconc, database, once):
    database.query(USERS_OBJECTS)
    script = "SELECT n FROM mine \\gset\nUPDATE mine SET n = :n + 1;"
    (cell,) = pgconc.json(*once, "-f", pgconc.write("s.sql", script), "-c", 1, "-t", 2)["cells"]
    assert [(each["plan"], each["buffers"]) for each in cell["statements"]] == [
        ("Seq Scan on mine", 1),
        ("Update on mine (Seq Scan on mine)", None),
    ]
    assert database.query("SELECT n, ctid::text, xmax::text FROM mine") == [(2, "(0,3)", "0")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--task=tpcb", "--try=CREATE INDEX ON t (a)"], "needs new tables for each run"),
        (["--task=select_single", "--try=CREATE INDEX ON t (a, b)"], "double quotes"),
        (["--task=select_single", "--try=none,"], "empty"),
    ],
)
def test_a_change_that_cannot_be_tried_is_refused(pgconc, arguments, words):
    assert words in pgconc(*arguments, status=2).stderr


def test_a_change_is_never_tried_on_the_users_server(pgconc, once):
    assert "throwaway" in pgconc(*once, "--try=DROP TABLE mine", status=2).stderr
