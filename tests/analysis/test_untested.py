"""A benchmark does not pass for what it did not test."""

import json
import resource

import pytest

PRODUCTS = """
    CREATE TABLE products (id int PRIMARY KEY, stock int);
    INSERT INTO products SELECT id, 1000 FROM generate_series(1, 5) AS id;
    CREATE TABLE jobs (id int);
    CREATE TABLE sales (id int UNIQUE);
    CREATE SEQUENCE calls;
    CREATE FUNCTION sell() RETURNS void LANGUAGE sql AS 'UPDATE products SET stock = stock - 1';"""
KEYS = "\\set here random(1, 5)\n\\set gone random(101, 200)\n"
SELL = "UPDATE products SET stock = stock - 1 WHERE id = {};\n"
LOOK = "SELECT stock FROM products WHERE id = {};\n"
POLL = "DELETE FROM jobs WHERE id = (SELECT id FROM jobs LIMIT 1 FOR UPDATE SKIP LOCKED);\n"
# The sequence makes exactly one call in so many divide by zero.
FAILS = "SELECT 1 / (nextval('calls') % {});\n"


def words(text):
    return " ".join(text.split())


@pytest.fixture
def run(pgconc, database, once):
    """Runs a mix of the scripts that its keywords name, in place."""
    database.query(PRODUCTS)

    def run_mix(*options, status=0, **scripts):
        files = [f"--file={pgconc.write(f'{name}.sql', KEYS + s)}" for name, s in scripts.items()]
        length = [] if "-T" in options else ["-t", 100]
        return pgconc(*once, *files, "-c", 2, *length, "--yes", *options, status=status)

    return run_mix


def untested(pgconc):
    return [(gap["kind"], gap["script"]) for gap in pgconc.json("report")["cells"][0]["untested"]]


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("how", [["-M", "simple"], ["-M", "prepared"], ["--style", "pipeline"]])
def test_scripts_that_find_no_row_are_named_with_their_statements(pgconc, run, how):
    done = run(
        *how,
        status=1,
        sells="BEGIN;\n" + LOOK.format(":here") + SELL.format(":gone") + "COMMIT;",
        looks="BEGIN;\nSELECT pg_sleep(0);\n" + LOOK.format(":gone") + "COMMIT;",
        works="BEGIN;\n" + SELL.format(":gone") + SELL.format(":here") + "COMMIT;",
    )
    for text in (words(done.stdout), done.stderr):
        assert "NOT TESTED: no update of sells.sql found a row: sells.sql:5 UPDATE products" in text
        assert "NOT TESTED: no statement of looks.sql found a row: looks.sql:5 SELECT stock" in text
    assert untested(pgconc) == [("no_rows", "sells.sql"), ("no_rows", "looks.sql")]


def test_other_forms_of_finding_nothing_are_seen(pgconc, run):
    scripts = {
        "joined": LOOK.format(":here").replace(";", " \\;") + SELL.format(":gone"),
        "returns": "UPDATE products SET stock = 0 WHERE id = :gone RETURNING id \\aset",
        "nested": "WITH d AS (DELETE FROM products WHERE id = :gone RETURNING id) TABLE d;",
        "upserts": "INSERT INTO products VALUES (:here, 0) ON CONFLICT DO NOTHING;",
        "executes": f"PREPARE p AS {SELL.format('$1')}EXECUTE p(:gone);\nDEALLOCATE p;",
    }
    run("-M", "simple", status=1, **scripts)
    assert untested(pgconc) == [("no_rows", f"{name}.sql") for name in scripts]


def test_what_rightly_finds_nothing_is_no_alarm(pgconc, run):
    run(
        sleeps="SELECT pg_sleep(0);",
        polls=POLL,
        peeks="SELECT id FROM jobs LIMIT 1;",
        polls_and_works=POLL + "INSERT INTO sales VALUES (nextval('calls'));",
        checks_first=LOOK.format(":gone") + "INSERT INTO sales VALUES (nextval('calls'));",
        checks_and_calls=LOOK.format(":gone") + "SELECT sell();",
        asks_catalog="SELECT FROM pg_catalog.pg_locks WHERE pid = -(:here::int);",
    )
    assert untested(pgconc) == []


@pytest.mark.parametrize(("finders", "excused"), [(8, True), (3, False)])
def test_an_application_may_have_some_reads_that_find_nothing(pgconc, run, finders, excused):
    scripts = {f"s{i}": LOOK.format(":here" if i < finders else ":gone") for i in range(10)}
    done = run("--seed", 1, status=1, locks=LOOK.format(":gone FOR UPDATE"), **scripts)
    assert ("no_rows", "locks.sql") in untested(pgconc)
    assert (("no_rows", "s9.sql") in untested(pgconc)) != excused
    assert ("never found a row: s8.sql; s9.sql" in words(done.stdout)) == excused


def test_polling_an_empty_queue_and_nothing_else_tests_nothing(run):
    assert "no statement of polls.sql" in run(status=1, polls=POLL).stderr


def test_finding_no_row_misses_requirements_and_fails_a_gate(pgconc, run):
    run("-o", "old.json", "--repetitions", 2, sells=SELL.format(":here"))
    limit = ["--require", "p99<1h"]
    done = run(*limit, "-o", "new.json", "--repetitions", 2, status=3, sells=SELL.format(":gone"))
    assert "found no rows in sells.sql" in done.stdout
    pgconc("report", "new.json", *limit, status=3)
    gate = ["--fail-on-regression", "10%"]
    failed = words(pgconc("compare", "old.json", "new.json", *gate, status=3).stdout)
    assert "NOT TESTED: in new.json, no statement of sells.sql" in failed and "faster" not in failed
    assert "UNDECIDED" in pgconc("compare", "new.json", "old.json", *gate, status=1).stdout


def test_a_rare_script_that_fails_is_not_hidden_by_the_rest(pgconc, run):
    pgconc.write("often.sql", "SELECT 1;")
    done = run("-f", "often.sql@200", "-t", 2000, "--seed", 1, status=1, rare=FAILS.format(2))
    for text in (words(done.stdout), done.stderr):
        assert "% of the transactions of rare.sql failed: rare.sql:3:1: division by zero" in text
    summary = pgconc.json("report")["cells"][0]["summary"]
    assert 0 < summary["unexpected"] == summary["failed"] < 0.01 * summary["committed"]
    assert untested(pgconc) == [("errors", "rare.sql")]
    pgconc("report", "--require", "tps>0", status=1)
    pgconc("report", "--require", "failed<1%")


@pytest.mark.parametrize(
    ("script", "options", "status"),
    [
        (FAILS.format(100), [], 0),
        (FAILS.format(66), [], 1),
        (FAILS.format(2), ["--expect", "22012"], 0),
        (FAILS.format(2), ["--require", "failed<60%"], 0),
        (FAILS.format(2), ["--require", "failed<40%"], 3),
        (FAILS.format(2), ["--check", "false.sql"], 3),
        (
            "DO $$ BEGIN IF nextval('calls') % 2 = 0 THEN RAISE sqlstate '40001'; END IF; END $$;",
            ["--max-tries", 1],
            0,
        ),
    ],
)
def test_only_failures_that_nobody_asked_for_count(pgconc, run, script, options, status):
    pgconc.write("false.sql", "SELECT :committed = 0;")
    run(*options, status=status, flaky=script)


def test_a_run_in_which_nothing_was_due_is_no_pass(run):
    done = run("-T", "100ms", "--rate", 0.001, "--seed", 1, status=1, looks=LOOK.format(":here"))
    assert "NOT TESTED: no transaction was due" in done.stdout


def test_a_migration_that_fails_leads_the_report(pgconc, run):
    pgconc.write("migrate.sql", "CREATE UNIQUE INDEX CONCURRENTLY one ON products (stock);")
    done = run("-T", "500ms", "--at", "0s=migrate.sql", status=1, looks=LOOK.format(":here"))
    for text in (words(done.stdout), done.stderr):
        assert 'migrate.sql failed at line 1: could not create unique index "one"' in text
    assert "nothing committed" not in done.stdout


def test_an_events_own_effects_are_what_was_asked_for(pgconc, run):
    pgconc.write(
        "harm.sql",
        """SELECT pg_terminate_backend(max(pid)) FROM pg_stat_activity
           WHERE datname = current_database() AND query LIKE 'SELECT stock%';
           ALTER TABLE products DROP stock;""",
    )
    run("-T", "1s", "--at", "300ms=harm.sql", "-M", "simple", looks=LOOK.format(":here"))
    (first,) = pgconc.json("report")["cells"][0]["runs"]
    assert first["unexpected"] > 0 and first["outages"]


def test_an_event_does_not_excuse_what_failed_before_it(pgconc, run):
    pgconc.write("idle.sql", "SELECT 1;")
    run("-T", "600ms", "--at", "300ms=idle.sql", status=1, flaky=FAILS.format(2))
    assert untested(pgconc) == [("errors", "flaky")]


def test_an_outage_that_nobody_asked_for_is_no_pass(pgconc, run):
    script = "SELECT pg_terminate_backend(pg_backend_pid()) WHERE nextval('calls') = 1;"
    assert "NOT TESTED: connections to the server were lost" in run(status=1, dies=script).stdout
    assert untested(pgconc) == [("outage", "")]


def test_a_log_that_runs_out_of_room_is_an_error(pgconc, once):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    job = [*once, "-f", pgconc.write("s.sql", "SELECT 1;"), "-c", 1, "-t", 200, "-l"]
    done = pgconc(*job, "--format", "json", status=1, preexec_fn=limit_files)
    assert "was cut short: File too large" in done.stderr
    assert json.loads(done.stdout)["cells"][0]["untested"][0]["kind"] == "log"


def test_a_missed_requirement_takes_precedence_over_a_file_that_cannot_be_written(pgconc, run):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    run(looks=LOOK.format(":here"))
    for limit, status in (("tps>0", 1), ("tps<0", 3)):
        pgconc("report", "--require", limit, "-o", "r.html", status=status, preexec_fn=limit_files)
