"""Each driver's log, in each format, gives back the transactions that ran, and they run again."""

import csv
import json
import random
from collections import Counter

import psycopg2
import pytest
from server_logs import APPLICATIONS, LoggingServer, capture_shop, files_in, replay, run, weights_in

DURATIONS = {"log_min_duration_statement": 0}


@pytest.fixture(scope="module")
def logging_server(pg_bin):
    with LoggingServer(pg_bin) as server:
        yield server


@pytest.fixture(scope="module")
def shop(logging_server, tmp_path_factory):
    return capture_shop(logging_server, tmp_path_factory.mktemp("shop"))


def import_all(pgconc, logs, expected, *options):
    """Returns one folder, since all formats must give the same files."""
    contents = []
    for name, log in logs.items():
        summary = pgconc("import", log, "-o", name, *options).stdout
        assert weights_in(pgconc.folder / name) == expected, summary
        assert "Covered  100% " in summary
        # Sessions may write to the three files in different orders.
        files = files_in(pgconc.folder / name)
        contents.append({file: sorted(text.splitlines()) for file, text in files.items()})
        assert contents[-1] == contents[0]
    return pgconc.folder / "stderr"


def rows_in(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [("simple", {}), ("extended", DURATIONS), ("prepared", {"log_statement": "all"} | DURATIONS)],
)
def test_pgbench(pgconc, logging_server, pg_bin, protocol, settings):
    database = logging_server.new_database()
    run(pg_bin / "pgbench", "-i", "-I", "dtp", database.dsn)
    database.query("""
        INSERT INTO pgbench_branches VALUES (1, 0);
        INSERT INTO pgbench_tellers SELECT generate_series(1, 10), 1, 0;
        INSERT INTO pgbench_accounts SELECT generate_series(1, 1000), 1, 0""")
    load = [pg_bin / "pgbench", "-n", "-c", 3, "-t", 50, "-M", protocol, database.dsn]
    _, logs = logging_server.capture(database, lambda: run(*load), pgconc.folder, **settings)
    name = "update_pgbench_accounts_update_pgbench_tellers"
    # At its start, pgbench counts the branches.
    folder = import_all(pgconc, logs, {f"{name}.sql": 150, "select_pgbench_branches.sql": 1})

    sampled = [
        (int(r["aid"]), int(r["tid"]), int(r["delta"])) for r in rows_in(folder / f"{name}.csv")
    ]
    assert Counter(sampled) == Counter(
        database.query("SELECT aid, tid, delta FROM pgbench_history")
    )
    replay(pgconc, folder, database)
    total = database.value("SELECT sum(delta) FROM pgbench_history")
    assert database.value("SELECT sum(tbalance) FROM pgbench_tellers") == total
    assert database.value("SELECT count(*) FROM pgbench_history") > 300


@pytest.mark.parametrize("with_schema", [False, True])
def test_sqlalchemy_on_psycopg_3(pgconc, shop, with_schema):
    options = ["--dsn", shop.database.dsn] if with_schema else []
    folder = import_all(pgconc, shop.logs, shop.committed, *options)
    script = (folder / "update_products_insert_orders.sql").read_text()
    assert script.count("WHERE products.id = :product_id::") == 2

    before = shop.database.value("SELECT count(*) FROM orders")
    replay(pgconc, folder, shop.database)
    assert shop.database.value("SELECT count(*) FROM orders") > before
    lonely = "SELECT count(*) FROM orders WHERE id NOT IN (SELECT order_id FROM order_lines)"
    assert shop.database.value(lonely) == 0


def test_the_config_file_prices_every_level_on_a_dump(pgconc, shop, pg_bin):
    data = ["--load", shop.dump, "--pg-bin", pg_bin]
    summary = pgconc("import", shop.logs["stderr"], "-o", "shop/", *data).stdout
    assert "- customers.email gets fresh values.\n" in summary
    search, command = (line.split()[1:] for line in summary.splitlines()[-2:])
    assert command == ["--config", "shop/pgconc.toml"]
    assert search == ["explore", *command]
    quick = ["-t", 15, "--repetitions", 1, "--set", "deadlock_timeout=20ms"]
    results = pgconc.json(*command, "--pg-bin", pg_bin, *quick)
    levels = [cell["conditions"]["isolation"] for cell in results["cells"]]
    assert levels == ["read_committed", "repeatable_read", "serializable"]
    for cell in results["cells"]:
        assert cell["summary"]["committed"] > 0
        assert cell["summary"]["failed"] == 0
    assert "example.com" not in json.dumps(results)


def pgbench_log(pgconc, server, script, *options, **settings):
    """Of 60 transactions. Every third call of conflict() fails as a conflict does."""
    database = server.new_database("""
        CREATE TABLE t AS SELECT generate_series(1, 9) AS id; CREATE SEQUENCE calls;
        CREATE FUNCTION conflict() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
          IF nextval('calls') % 3 = 0 THEN
            RAISE serialization_failure USING MESSAGE = 'could not serialize access';
          END IF;
        END $$""")
    file = pgconc.folder / pgconc.write("load.sql", "\\set n random(100000, 999999)\n" + script)
    load = [server.pg_bin / "pgbench", "-n", "-f", file, "-t", 60, "-M", "prepared", *options]
    return server.capture(database, lambda: run(*load, database.dsn), pgconc.folder, **settings)[1]


BLOCK = "BEGIN;\nDELETE FROM t WHERE id = :n;\nSELECT conflict();\nCOMMIT;"


@pytest.mark.parametrize("settings", [{}, DURATIONS, {"log_transaction_sample_rate": 1}])
def test_an_applications_retries_count_once(pgconc, logging_server, settings):
    if "jsonlog" not in logging_server.formats:
        pytest.skip("pgbench retries from PostgreSQL 15 on")
    logs = pgbench_log(pgconc, logging_server, BLOCK, "--max-tries", 3, **settings)
    import_all(pgconc, logs, {"delete_t.sql": 60})
    assert "29 tries" in pgconc("import", logs["stderr"], "-o", "again").stdout


@pytest.mark.parametrize(
    ("setting", "value"), [("log_parameter_max_length", 4), ("log_error_verbosity", "terse")]
)
def test_a_setting_that_loses_parameters_is_named(pgconc, logging_server, setting, value):
    settings = {"log_statement": "all", setting: value}
    logs = pgbench_log(pgconc, logging_server, "DELETE FROM t WHERE id = :n;", **settings)
    assert setting in pgconc("import", logs["stderr"], "-o", "out", status=2).stderr


def test_sampling_of_statements_is_named(pgconc, logging_server):
    settings = {"log_min_duration_sample": 0, "log_statement_sample_rate": 0.5}
    script = "BEGIN;\nDELETE FROM t WHERE id = :n;\nCOMMIT;\n" * 3
    for log in pgbench_log(pgconc, logging_server, script, **settings).values():
        assert "log_statement_sample_rate" in pgconc("import", log, "-o", "out", status=2).stderr


BLOG = """
CREATE TABLE posts (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), slug varchar(12) UNIQUE,
                    body text, score numeric, tags text[], draft boolean, created date);
CREATE TABLE revisions (post_id uuid PRIMARY KEY REFERENCES posts, body text);
CREATE TABLE counters (id int PRIMARY KEY, hits int);
INSERT INTO counters SELECT generate_series(1, 9), 0"""
BODIES = ["it's", "", None, 'a\\b "c", $1 = :d', "two\r\nlines\n\tand a tab", "é 日本; --", " x "]


def write_blog(dsn):
    """Its savepoints and comments change from one transaction to the next, as Django's do."""
    draw = random.Random(1)
    connection = psycopg2.connect(dsn)
    cursor = connection.cursor()
    for number in range(70):
        cursor.execute(f'SAVEPOINT "s1403_x{number}"')
        cursor.execute(
            f"/* request {number} */ INSERT INTO posts (slug, body, score, tags, draft, created) "
            "VALUES (%s, %s, %s, %s, %s, DATE '2025-01-01' + %s) RETURNING id",
            (
                f"post-{number:04}",
                BODIES[number % 7],
                draw.uniform(-5, 5),
                ["a b", 'c"'][: 1 + number % 2],
                number % 3 == 0,
                number,
            ),
        )
        cursor.execute(
            "INSERT INTO revisions VALUES (%s, %s)", (cursor.fetchone()[0], BODIES[number % 7])
        )
        cursor.execute(f'RELEASE SAVEPOINT "s1403_x{number}"')
        connection.commit()
    connection.autocommit = True
    for _ in range(30):
        ids = tuple(draw.sample(range(1, 10), draw.randint(1, 4)))
        cursor.execute("UPDATE counters SET hits = hits + 1 WHERE id IN %s", (ids,))
    connection.close()


def test_psycopg2(pgconc, logging_server):
    database = logging_server.new_database(BLOG)
    _, logs = logging_server.capture(database, lambda: write_blog(database.dsn), pgconc.folder)
    expected = {"insert_posts_insert_revisions.sql": 70, "update_counters.sql": 30}
    folder = import_all(pgconc, logs, expected, "--dsn", database.dsn)

    values = "SELECT DISTINCT body, score, tags::text, draft, created FROM posts"
    logged = set(database.query(values))
    database.query("TRUNCATE posts CASCADE")
    replay(pgconc, folder, database, "--seed", 1)
    replayed = set(database.query(values))
    assert replayed <= logged
    assert {row[0] for row in replayed} == set(BODIES)
    pairs = "posts p JOIN revisions r ON r.post_id = p.id AND r.body IS NOT DISTINCT FROM p.body"
    assert database.value(f"SELECT count(*) FROM {pairs}") == database.value(
        "SELECT count(*) FROM posts"
    )


TICKETS = """
CREATE TABLE shows (id int PRIMARY KEY, sold int);
CREATE TABLE bookings (id bigserial PRIMARY KEY, show_id int REFERENCES shows,
                       reference uuid UNIQUE);
CREATE TABLE seats (booking_id bigint REFERENCES bookings, seat int,
                    PRIMARY KEY (booking_id, seat));
INSERT INTO shows SELECT generate_series(1, 10), 0"""


def test_pgjdbc(pgconc, logging_server):
    database = logging_server.new_database(TICKETS)
    url = f"jdbc:postgresql://127.0.0.1:{logging_server.port}/{database.name}?user=postgres"
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar"]
    output, logs = logging_server.capture(
        database,
        lambda: run(*java, APPLICATIONS / "Tickets.java", url, 120),
        pgconc.folder,
        **DURATIONS,
    )
    ran = json.loads(output)
    book = "update_shows_insert_bookings_insert_seats.sql"
    folder = import_all(
        pgconc, logs, {book: ran["book"], "select_shows.sql": ran["view"]}, "--dsn", database.dsn
    )
    assert "BEGIN ISOLATION LEVEL SERIALIZABLE;" in (folder / book).read_text()
    assert "BEGIN" not in (folder / "select_shows.sql").read_text()

    replay(pgconc, folder, database)
    bookings = database.value("SELECT count(*) FROM bookings")
    assert bookings > ran["book"]
    assert database.value("SELECT count(*) FROM seats") == 2 * bookings
