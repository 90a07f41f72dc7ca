"""What --at says of a migration: its statements, their locks, and each script's stall."""

import itertools

import pytest

TABLES = """
    CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a SELECT generate_series(1, 100), 0;
    CREATE TABLE b (id int PRIMARY KEY, v int); INSERT INTO b SELECT generate_series(1, 100), 0;"""


@pytest.fixture
def rehearse(pgconc, database, once):
    """Runs a file under a load that updates `a` and `b`, and returns the cell and the summary."""
    database.query(TABLES)
    load = [*once, "--yes"]
    for table in "ab":
        script = f"\\set i random(1, 100)\nUPDATE {table} SET v = v + 1 WHERE id = :i;"
        load += ["-f", pgconc.write(f"{table}.sql", script)]

    def run(text, *options, name="migrate.sql", at="0s", status=0):
        event = ["--at", f"{at}={pgconc.write(name, text)}"]
        done = pgconc(*load, "-c", 4, "-T", "400ms", *event, *options, status=status)
        return pgconc.json("report")["cells"][0], " ".join(done.stdout.split())

    return run


def event_of(cell):
    return cell["runs"][0]["events"][0]


def locks_of(statement):
    return {(lock["table"], lock["mode"]) for lock in statement["locks"]}


def stall_in_log(lines, script):
    """The definition, applied to the lines of --log."""
    rows = [[int(word) for word in line.split()] for line in lines]
    spans = sorted(
        (seconds * 10**6 + micros, latency)
        for _, _, latency, kind, seconds, micros, *_ in rows
        if kind == script
    )
    dues = [end - latency for end, latency in spans]
    earliest = list(itertools.accumulate(reversed(dues), min))[::-1]
    before = [0] + [end for end, _ in spans]
    return max(end - max(before[i], earliest[i]) for i, (end, _) in enumerate(spans)) / 1000


@pytest.mark.parametrize("loop", [[], ["--rate", 200]], ids=["closed", "open"])
def test_a_migration_outlasts_the_duration_and_each_script_has_its_own_stall(
    pgconc, rehearse, loop
):
    text = "BEGIN;\nALTER TABLE b ADD note text;\nSELECT pg_sleep(0.8);\nCOMMIT;"
    cell, summary = rehearse(text, *loop, "-l", "--require", "stall<500ms", at="200ms", status=3)
    (run,) = cell["runs"]
    event = event_of(cell)
    assert event["error"] is None and run["elapsed_ms"] > event["start_ms"] + event["length_ms"]
    lines = (pgconc.folder / run["logs"][0]).read_text().splitlines()
    for number, script in enumerate(cell["scripts"]):
        assert script["stall_ms"] == pytest.approx(stall_in_log(lines, number), abs=3)
    assert event["scripts"][1]["max_ms"] >= event["scripts"][1]["stall_ms"] - 3 > 500
    (lock,) = event["statements"][1]["locks"]
    assert (lock["table"], lock["mode"], lock["blocked"]) == ("b", "ACCESS EXCLUSIVE", ["b.sql"])
    assert lock["held_ms"] >= event["statements"][2]["took_ms"] >= 800
    assert "migrate.sql:2 blocks b for" in summary and "ACCESS EXCLUSIVE lock on b." in summary
    assert "still held while line 3 runs" in summary


def test_each_statement_has_its_locks_its_rewrites_and_its_safer_form(rehearse):
    statements = [
        ("CREATE INDEX ON a (v)", ("a", "SHARE"), [], "CONCURRENTLY"),
        ("ALTER TABLE a ALTER v SET NOT NULL", ("a", "ACCESS EXCLUSIVE"), [], "CHECK"),
        ("ALTER TABLE a ADD b int REFERENCES b", ("b", "SHARE ROW EXCLUSIVE"), [], "NOT VALID"),
        ("ALTER TABLE a ALTER v TYPE bigint", ("a", "ACCESS EXCLUSIVE"), ["a"], "new type"),
        ("ALTER TABLE b ADD r float DEFAULT random()", ("b", "ACCESS EXCLUSIVE"), ["b"], "default"),
        ("ALTER TABLE b ADD s text DEFAULT 'secret'", ("b", "ACCESS EXCLUSIVE"), [], ""),
        ("ALTER TABLE b ADD CONSTRAINT c CHECK (v IS NOT NULL) NOT VALID", None, [], ""),
        ("ALTER TABLE b VALIDATE CONSTRAINT c", ("b", "SHARE UPDATE EXCLUSIVE"), [], ""),
        ("ALTER TABLE b ALTER v SET NOT NULL", ("b", "ACCESS EXCLUSIVE"), [], ""),
        ("CREATE INDEX CONCURRENTLY ON b (v)", None, [], ""),
    ]  # fmt: skip
    cell, _ = rehearse("".join(f"{each[0]};\n" for each in statements), "-M", "simple")
    seen = event_of(cell)["statements"]
    assert [statement["line"] for statement in seen] == list(range(1, 11))
    for statement, (_, lock, rewrote, advice) in zip(seen, statements, strict=True):
        assert lock is None or lock in locks_of(statement), statement
        assert statement["rewrote"] == rewrote and "secret" not in statement["sql"]
        assert advice in statement["safer_form"] and bool(advice) == bool(statement["safer_form"])


def test_a_backfill_blocks_by_its_rows(rehearse):
    _, summary = rehearse("BEGIN;\nUPDATE b SET v = 0;\n\\sleep 700 ms\nCOMMIT;")
    assert "migrate.sql:2 blocks b for" in summary and "by locks on rows of b." in summary


def test_a_statement_that_waits_for_its_lock_is_told_to_time_out(rehearse, database):
    with database.connect().cursor() as report:
        report.execute("BEGIN; SELECT FROM b")
        cell, summary = rehearse("SET lock_timeout = 700;\nALTER TABLE b ADD n int;", status=1)
    statement = event_of(cell)["statements"][1]
    assert 600 < statement["waited_ms"] <= statement["took_ms"] + 50
    assert "migrate.sql failed at line 2: canceling statement due to lock timeout" in summary
    assert "while it waits for an ACCESS EXCLUSIVE lock on b" in summary
    assert "lock_timeout" in summary


def test_a_load_that_the_migration_breaks_does_not_pass_the_gate(rehearse):
    options = ["-M", "simple", "--rate", 200, "--require", "stall<1h"]
    _, summary = rehearse("ALTER TABLE b DROP v", *options, status=3)
    assert "of b failed." in summary and "failed too often" in summary


PSQL = r"""\restrict abc
\connect shop
SET transaction_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
\set ON_ERROR_STOP on
\timing
\echo 'it''s; starting'
\set day 2024-01-31
\set name 'Odd Name'
\if :{?missing}
  DROP TABLE public.a;
\endif
CREATE TABLE public.made (:"name" text);
\ir parts/more.sql
SELECT count(*) = 1 AS one FROM public.made \gset
\if :one
  SELECT 'INSERT INTO public.made VALUES (''made'')' \gexec
\endif
COPY public.made FROM stdin;
it's; copied
\.
\copy public.made from 'rows.csv' csv
\q
DROP TABLE public.made;
"""
RAILS = """Migrating to AddMade (20240131)
  \x1b[1m\x1b[36mTRANSACTION (0.1ms)\x1b[0m  \x1b[1m\x1b[35mBEGIN\x1b[0m
== 20240131 AddMade: migrating ====
-- create_table(:made)
   (5.9ms)  CREATE TABLE "made" ("t"
  text)
  ↳ db/migrate/20240131_add_made.rb:3:in `change'
   -> 0.0063s
  Made Create (1.6ms)  INSERT INTO "made" VALUES ($1), ($2)  [["t", "it's, \\"so\\""], [nil, 7]]
  TRANSACTION (0.3ms)  COMMIT
"""
MAKE = "CREATE TABLE made (t text);\nINSERT INTO made VALUES ('{}');\n"
ALEMBIC = "INFO  [alembic.runtime.migration] Generating static SQL\nBEGIN;\n{}COMMIT;\n"


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("psql.sql", PSQL, ["2024-01-31", "made", "it's; copied", "a,b"]),
        ("development.log", RAILS, ['it\'s, "so"', "7"]),
        ("alembic.sql", ALEMBIC.format(MAKE.format("x")), ["x"]),
        ("V1.2__made.sql", MAKE.format("${who}") + "LOCK made -- needs a transaction", ["me"]),
        ("V3__made.sql", MAKE.format("x") + "CREATE INDEX CONCURRENTLY ON made (t);", ["x"]),
        ("goose.sql", f"-- +goose Up\n{MAKE.format('x')}-- +goose Down\nDROP TABLE made;", ["x"]),
    ],
    ids=["psql", "rails", "alembic", "flyway", "flyway-concurrently", "goose"],
)
def test_files_run_as_their_tools_run_them(pgconc, rehearse, database, name, text, rows):
    pgconc.write("parts/more.sql", "INSERT INTO public.made VALUES (:'day');")
    pgconc.write("rows.csv", '"a,b"\n')
    rehearse(text, "-D", "who=me", name=name)
    assert [row for (row,) in database.query("SELECT * FROM made")] == rows


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.sql", "\\! rm x", "must not run programs"),
        ("m.sql", "\\set x `date`", "must not run programs"),
        ("m.sql", "SELECT 1;\n\\connect other", "m.sql:2:1: an event runs on the load's database"),
        ("m.sql", "\\i m.sql", "without end"),
        ("m.sql", "\\ir gone.sql", "gone.sql"),
        ("m.sql", "\\copy a to 'a.csv'", "can only read"),
        ("m.sql", "== 1 AddNote: migrating ==\n-- add_column(:a, :note)", "development.log"),
        ("V1__m.sql", "SELECT '${who}'", "-D who=VALUE"),
    ],
)
def test_a_file_that_cannot_run_is_refused_before_the_load(pgconc, name, text, cause):
    event = f"1s={pgconc.write(name, text)}"
    assert cause in pgconc("-T", "2s", "--at", event, status=2).stderr


def test_stalls_can_be_required_with_no_event(pgconc, once):
    script = pgconc.write("slow.sql", "SELECT pg_sleep(0.1)")
    options = [*once, "-f", script, "-c", 1, "-t", 2, "--require", "stall<50ms"]
    (cell,) = pgconc.json(*options, status=3)["cells"]
    assert cell["summary"]["stall_ms"] == cell["scripts"][0]["stall_ms"] >= 98
