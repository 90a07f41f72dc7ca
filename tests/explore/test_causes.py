"""Races that only a pause within a statement shows, and one finding for each cause."""

import json

import pytest
from exploring import LEVELS, SELL, STOCK, arguments, explore, untested, verdicts

JARS = "CREATE TABLE jar (id int PRIMARY KEY, n int); INSERT INTO jar VALUES (1, 5), (2, 5);"
POUR = "BEGIN; UPDATE jar SET n = n - 1 WHERE id = 1; UPDATE jar SET n = n + 1 WHERE id = 2; END"
EITHER_WAY = "\\set a random(1, 2)\n\\set b 3 - :a\n"
LOWEST = ["--isolation", LEVELS[0]]


def total(options="", between=""):
    return f"""CREATE FUNCTION total() RETURNS int LANGUAGE plpgsql {options} AS $$
        DECLARE a int; b int;
        BEGIN
          SELECT n INTO a FROM jar WHERE id = 1; {between}
          SELECT n INTO b FROM jar WHERE id = 2;
          RETURN a + b;
        END $$;"""


def causes(exploration):
    return [(each["harm"], *each["tables"]) for each in exploration["findings"]]


def remedies(finding):
    return {each["kind"]: each for each in finding["remedies"]}


HIDDEN = {
    "block": (
        JARS,
        [
            "DO $$ DECLARE x int; BEGIN SELECT max(n) INTO x FROM jar; "
            "UPDATE jar SET n = x + 1; END $$"
        ],
        ("wrong_data", "jar"),
    ),
    "two_reads_in_a_function": (JARS + total(), [POUR, "SELECT total()"], ("stale_read", "jar")),
    "two_reads_in_sql": (
        JARS
        + """CREATE TABLE sight (n int); CREATE FUNCTION look() RETURNS void LANGUAGE sql AS
        'INSERT INTO sight SELECT n FROM jar WHERE id = 1;
         INSERT INTO sight SELECT n FROM jar WHERE id = 2'""",
        [POUR, "SELECT look()"],
        ("wrong_data", "sight"),
    ),
    "view_of_partitions": (
        """CREATE TABLE seat (n int) PARTITION BY HASH (n);
        CREATE TABLE seat_0 PARTITION OF seat FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE VIEW taken AS TABLE seat""",
        ["INSERT INTO seat_0 SELECT 1 WHERE NOT EXISTS (TABLE taken)"],
        ("wrong_data", "seat"),
    ),
    "deferred_trigger": (
        JARS
        + """CREATE FUNCTION some_left() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN ASSERT (SELECT sum(n) FROM jar) > 0; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER t AFTER UPDATE ON jar INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION some_left()""",
        [EITHER_WAY + "UPDATE jar SET n = 0 WHERE id = :a"],
        ("wrong_data", "jar"),
    ),
    "batch": (
        JARS,
        [
            EITHER_WAY + "INSERT INTO jar VALUES (:a, 1), (:b, 1) "
            "ON CONFLICT (id) DO UPDATE SET n = jar.n + 1"
        ],
        ("deadlock", "jar"),
    ),
    "lock_upgrade": (
        JARS,
        ["BEGIN; LOCK jar IN SHARE MODE; UPDATE jar SET n = n + 1; COMMIT"],
        ("deadlock", "jar"),
    ),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_a_race_that_the_text_hides_is_found(pgconc, database, case):
    setup, texts, cause = HIDDEN[case]
    scripts = {f"s{n}": text for n, text in enumerate(texts)}
    found = explore(pgconc, database, setup, scripts, *LOWEST, plays=200)
    assert causes(found) == [cause]
    assert not found["findings"][0]["may_not_repeat"]


def test_pauses_change_neither_a_routine_nor_a_lock(pgconc, database):
    """A BEFORE trigger would make the UPDATE of a unique column wait for the foreign key's lock."""
    setup = """CREATE TABLE team (id int PRIMARY KEY, name text UNIQUE, size int);
        INSERT INTO team VALUES (1, 'a', 0); CREATE TABLE player (team int REFERENCES team);
        CREATE PROCEDURE enlist() LANGUAGE plpgsql AS $$ DECLARE rows int; BEGIN
          INSERT INTO player VALUES (1);
          UPDATE team SET name = 'a', size = size + 1;
          GET DIAGNOSTICS rows = ROW_COUNT;
          IF NOT FOUND OR rows <> 1 THEN DELETE FROM nothing; END IF;
          COMMIT;
        END $$"""
    found = explore(pgconc, database, setup, {"enlist": "CALL enlist()"}, *LOWEST, plays=200)
    assert (causes(found), found["untested"]) == ([], [])


def test_a_free_run_reaches_what_no_pause_does(pgconc, database):
    """The function waits between its reads for the other's commit, so one outcome is likely."""
    wait = """FOR i IN 1..60 LOOP
        EXIT WHEN (SELECT n <> a FROM jar WHERE id = 1); PERFORM pg_sleep(0.001); END LOOP;"""
    slow = """CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_sleep(0.015); RETURN NULL; END';
        CREATE TRIGGER t AFTER UPDATE ON jar EXECUTE FUNCTION linger();"""
    setup = JARS + total("PARALLEL RESTRICTED", wait) + slow
    scripts = {"pour": "UPDATE jar SET n = n + 2 * id - 3", "count": "SELECT total()"}
    found = explore(pgconc, database, setup, scripts, *LOWEST, plays=250)
    assert causes(found) == [("stale_read", "jar")]
    assert found["findings"][0]["may_not_repeat"]


def test_ids_are_drawn_in_the_order_of_the_schedule_for_a_check(pgconc, database):
    setup = "CREATE TABLE event (id serial); CREATE TABLE sent (id int)"
    scripts = {
        "emit": "INSERT INTO event DEFAULT VALUES",
        "send": "BEGIN; LOCK sent; INSERT INTO sent SELECT id FROM event "
        "WHERE id > (SELECT coalesce(max(id), 0) FROM sent); COMMIT",
    }
    check = "SELECT count(*) = 0 FROM event WHERE id < ANY (TABLE sent) AND id NOT IN (TABLE sent)"
    options = [*LOWEST, "--check", pgconc.write("c.sql", "-- none is skipped\n" + check)]
    found = explore(pgconc, database, setup, scripts, *options, transactions=3, plays=300)
    [finding] = found["findings"]
    assert finding["summary"] == "emit and send can make a check fail: none is skipped."


def test_one_cause_in_many_scripts_is_one_finding_with_one_id(pgconc, database):
    def move(note):
        return f"""{EITHER_WAY}BEGIN; SELECT '{note}';
            UPDATE jar SET n = n - 1 WHERE id = :a;
            UPDATE jar SET n = n + 1 WHERE id = :b;
            COMMIT;"""

    scripts = {f"move{n}": move(n) for n in range(3)} | {"sell": "-- source: shop.rb:7\n" + SELL}
    found = explore(pgconc, database, JARS + STOCK, scripts, *LOWEST, plays=1100)
    assert causes(found) == [("wrong_data", "stock"), ("deadlock", "jar")]
    lost, deadlock = found["findings"]
    assert lost["summary"] == "Two runs of sell can lose an update to stock.units."
    assert (lost["source"], deadlock["scripts"]) == ("shop.rb:7", ["move0", "move1", "move2"])
    assert len(remedies(deadlock)["lock_order"]["fixes"]) == 3
    assert (found["pairs"], found["pairs_played"]) == (7, 7)
    renamed = explore(pgconc, database, STOCK, {"vend": "\n" + SELL}, *LOWEST, seed=9, plays=150)
    assert renamed["findings"][0]["id"] == lost["id"]


def test_the_findings_do_not_depend_on_the_number_of_workers(pgconc, database):
    count = "BEGIN; SELECT n FROM jar WHERE id = 1; SELECT n FROM jar WHERE id = 2; COMMIT"
    scripts = {f"sell{n}": SELL for n in range(3)} | {"pour": POUR, "count": count}

    def search(workers):
        setup = STOCK + JARS
        found = explore(pgconc, database, setup, scripts, "--workers", workers, plays=1100)
        return found | {"elapsed_ms": None}

    assert search(1) == search(3)
    assert database.query("SELECT 1 FROM pg_database WHERE datname ~ '_run[0-9]'") == []


def test_a_write_that_replaces_nothing_it_read_is_no_lost_update(pgconc, database):
    setup = (
        "CREATE TABLE folder AS SELECT n AS id, 'a' AS name, 0 AS size FROM generate_series(1, 2) n"
    )
    scripts = {
        "rename": """BEGIN; SELECT * FROM folder WHERE id = 1; SELECT * FROM folder WHERE id = 2;
            UPDATE folder SET name = 'b' WHERE id = 1; COMMIT""",
        "grow": "UPDATE folder SET size = size + 1",
    }
    found = explore(pgconc, database, setup, scripts, *LOWEST, plays=200)
    assert causes(found) == [("stale_read", "folder")]
    assert "lost update" not in str(found["levels"])


def test_a_fix_locks_the_row_at_fault_and_other_steps_are_folded(pgconc, database):
    setup = """CREATE TABLE shelf (id int PRIMARY KEY); INSERT INTO shelf VALUES (1);
        CREATE TABLE box (id serial, shelf int REFERENCES shelf, kids int);
        INSERT INTO box (shelf, kids) VALUES (1, 0)"""
    scripts = {
        "nest": """BEGIN; INSERT INTO box (shelf) VALUES (1);
            UPDATE box SET kids = kids + 1 WHERE id = 1; COMMIT""",
        "save": "BEGIN;\nSELECT id FROM shelf;\nSELECT kids FROM box WHERE id = 1;\n"
        "UPDATE box SET kids = 0 WHERE id = 1;\nCOMMIT;",
    }
    found = explore(pgconc, database, setup, scripts, *LOWEST, plays=300)
    [finding] = found["findings"]
    assert [each["summary"] for each in finding["remedies"]] == ["Add FOR UPDATE at save.sql:3."]
    steps = found["levels"][0]["counter_examples"][0]["steps"]
    assert [step["sql"] for step in steps if not step["matters"]] == ["SELECT id FROM shelf"]


def test_an_atomic_update_is_offered_only_where_it_keeps_the_meaning(pgconc, database):
    [finding] = explore(pgconc, database, STOCK, {"sell": SELL}, *LOWEST, plays=200)["findings"]
    [fix] = remedies(finding)["atomic_update"]["fixes"]
    assert "SET units = units - 1" in fix["text"] and "SELECT" not in fix["text"]
    guarded = SELL.replace("UPDATE", "\\if :units > 0\nUPDATE").replace("COMMIT", "\\endif\nCOMMIT")
    capped = SELL.replace("SELECT units", "SELECT least(units, 99) AS units")
    copied = "\\set to random(1, 300)\n" + SELL.replace("1 WHERE id = :id", "1 WHERE id = :to")
    for script in (guarded, capped, copied):
        found = explore(pgconc, database, STOCK, {"sell": script}, *LOWEST, plays=200)
        assert "atomic_update" not in remedies(found["findings"][0])
        assert script == copied or "for_update" in remedies(found["findings"][0])


@pytest.mark.parametrize(
    ("most", "guests", "offered"),
    [("1", 1, True), ("(SELECT most FROM quota)", 1, False), ("1", 2, False)],
)
def test_a_unique_index_is_offered_where_one_row_is_the_rule(
    pgconc, database, most, guests, offered
):
    setup = "CREATE TABLE member (email text, who int); CREATE TABLE quota AS SELECT 1 AS most"
    script = f"""BEGIN;
        SELECT count(*) < {most} AS free FROM member WHERE email = 'a' \\gset
        \\if :free
        INSERT INTO member VALUES ('a', :client_id);
        \\endif
        COMMIT;"""
    visit = f"INSERT INTO member SELECT 'guest' || :client_id FROM generate_series(1, {guests})"
    scripts = {"join": script, "visit": visit}
    [finding] = explore(pgconc, database, setup, scripts, *LOWEST, plays=200)["findings"]
    index = "CREATE UNIQUE INDEX ON member (email), and handle its error."
    assert [each["summary"] for each in finding["remedies"]] == [index] * offered


def test_given_lines_lead_to_the_rows_that_a_script_needs(pgconc, database):
    setup = "CREATE TABLE member (id int); INSERT INTO member VALUES (1), (2)"
    script = """\\set id random(1, 2)
        INSERT INTO member SELECT :id::int WHERE NOT EXISTS (SELECT FROM member WHERE id = :id);"""
    found = explore(pgconc, database, setup, {"join": script}, *LOWEST, plays=100, status=1)
    assert list(untested(found)) == ["join"]
    given = "-- given: SELECT 1 / 0;\n-- given: DELETE FROM member WHERE id = :id;\n"
    found = explore(pgconc, database, setup, {"join": given + script}, *LOWEST, plays=100)
    assert causes(found) == [("wrong_data", "member")]


def test_a_given_line_is_undone_and_one_that_is_refused_is_a_gap(pgconc, database):
    scripts = {
        "clear": "-- given: TRUNCATE stock;\nINSERT INTO stock VALUES (-1 - :client_id, 1)",
        "typo": "-- given: DELETE FROM jra;\nUPDATE jar SET n = 1",
        "sell": SELL.replace("stock", "jar")
        .replace("units", "n")
        .replace("300", "1")
        .replace("id = :id \\gset", "id = :id AND EXISTS (SELECT FROM stock WHERE id = 1) \\gset"),
    }
    found = explore(pgconc, database, STOCK + JARS, scripts, *LOWEST, plays=70, status=1)
    assert causes(found) == [("wrong_data", "jar")]
    assert 'a "given" line is refused: relation "jra"' in untested(found)["typo"]


def test_no_level_passes_before_its_inner_pauses_are_played(pgconc, database):
    setup, [script], _ = HIDDEN["batch"]
    for plays in range(40, 100, 12):
        words = [*arguments(pgconc, setup, {"s": script}, plays=plays), "--dsn", database.dsn]
        output, _ = pgconc.start(*words, "--format", "json").communicate()
        found = json.loads(output)["exploration"]
        assert found["untested"] or all(level["deadlock"] for level in found["levels"])
        assert [each["gone_at"] for each in found["findings"]] in ([], [None])


def test_a_merge_that_finds_no_row_is_not_tested(pgconc, database):
    script = """BEGIN; UPDATE jar SET n = n + 1 WHERE id = 1;
        MERGE INTO jar USING (SELECT 9 AS id) s ON s.id = jar.id WHEN MATCHED THEN UPDATE SET n = 0;
        COMMIT"""
    if int(database.query("SHOW server_version_num")[0][0]) < 150000:
        pytest.skip("MERGE is new in PostgreSQL 15")
    found = explore(pgconc, database, JARS, {"s": script}, *LOWEST, plays=100, status=1)
    assert "never found a row (s.sql:2)" in untested(found)["s"]


@pytest.mark.parametrize(
    ("migration", "expected"),
    [
        ("ALTER TABLE jar ADD note text; CREATE INDEX CONCURRENTLY ON jar (n)", []),
        (
            "BEGIN; ALTER TABLE jar ADD a int; ALTER TABLE log ADD b int; COMMIT",
            [("deadlock", "jar", "log")],
        ),
        ("ALTER TABLE jar RENAME n TO units", [("error", "jar")]),
    ],
)
def test_a_migration_is_played_against_each_script(pgconc, database, migration, expected):
    script = "BEGIN; INSERT INTO log (n) VALUES (1); UPDATE jar SET n = n + 1 WHERE id = 1; COMMIT"
    options = [*LOWEST, "--migration", pgconc.write("migrate.sql", migration)]
    setup = JARS + "CREATE TABLE log (n int)"
    found = explore(pgconc, database, setup, {"fill": script}, *options, plays=100)
    assert causes(found) == expected
    assert verdicts(found) == ["none_found"]


@pytest.mark.parametrize(
    "migration",
    [
        "ALTER SYSTEM SET work_mem = '77MB'",
        "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'CREATE ROLE intruder'; SELECT f()",
        "DO $$ BEGIN GRANT pg_signal_backend TO pg_monitor; END $$",
    ],
)
def test_a_migration_cannot_reach_beyond_its_database(pgconc, database, migration):
    options = [*LOWEST, "--migration", pgconc.write("m.sql", migration)]
    found = explore(pgconc, database, JARS, {"pour": POUR}, *options, plays=60, status=1)
    assert "private" in untested(found)["m"]
    assert database.query("""SELECT to_regrole('intruder'),
        pg_has_role('pg_monitor', 'pg_signal_backend', 'MEMBER'),
        EXISTS (SELECT FROM pg_file_settings WHERE setting = '77MB')""") == [(None, False, False)]
