"""Imported scripts run on a server: their keys are fresh, and their variables have types."""

import pytest
from server_logs import replay
from written_logs import Imported


def imported_from(pgconc, database, tables, transaction, *, with_schema=True):
    """Runs `transaction(n)` 30 times, and imports its statements."""
    database.query(tables)
    lines = [sql for n in range(1, 31) for sql in ["BEGIN", *transaction(n), "COMMIT"]]
    for sql in lines:
        database.query(sql)
    return Imported(pgconc, lines, *(["--dsn", database.dsn] if with_schema else []))


@pytest.mark.parametrize("with_schema", [False, True])
def test_a_key_that_the_application_chose_is_fresh_in_all_its_places(pgconc, database, with_schema):
    tables = """
        CREATE TABLE users (id int PRIMARY KEY, email text, code char(8) UNIQUE, team_id int);
        CREATE UNIQUE INDEX ON users (lower(email));
        CREATE TABLE profiles (user_id int PRIMARY KEY REFERENCES users, contact text)"""

    def sign_up(n):
        return [
            f"SELECT id FROM users WHERE email = 'u{n}@x.org'",
            f"INSERT INTO users (id, email, code, team_id) "
            f"VALUES ({n}, 'u{n}@x.org', 'C{n:07}', {n})",
            f"INSERT INTO profiles (user_id, contact) VALUES ({n}, 'u{n}@x.org')",
        ]

    imported = imported_from(pgconc, database, tables, sign_up, with_schema=with_schema)
    replay(pgconc, imported.folder, database)
    whole = "users JOIN profiles ON (user_id, contact) = (id, email) WHERE team_id <= 30"
    assert database.value(f"SELECT count(*) FROM {whole} AND email LIKE '%@x.org'") == 270


@pytest.mark.parametrize("with_schema", [False, True])
def test_ids_of_sequences_that_go_in_step_are_told_apart(pgconc, database, with_schema):
    tables = """
        CREATE TABLE orders (id serial PRIMARY KEY, n int);
        CREATE TABLE payments (id serial PRIMARY KEY, n int);
        CREATE TABLE links (order_id int UNIQUE REFERENCES orders,
                            payment_id int UNIQUE REFERENCES payments)"""

    def pay(n):
        return [
            "INSERT INTO orders (n) VALUES (0) RETURNING id",
            "INSERT INTO payments (n) VALUES (0)",
            "SELECT lastval()",
            f"INSERT INTO links (order_id, payment_id) VALUES ({n}, {n})",
        ]

    imported = imported_from(pgconc, database, tables, pay, with_schema=with_schema)
    database.query("SELECT setval('payments_id_seq', 10000)")
    replay(pgconc, imported.folder, database)
    assert database.value("SELECT count(*) FROM links WHERE payment_id > 10000") == 240


def test_an_insert_of_several_rows_passes_on_each_id(pgconc, database):
    tables = """
        CREATE TABLE a (id serial PRIMARY KEY, n int);
        CREATE TABLE b (parent int PRIMARY KEY REFERENCES a, n int)"""

    def insert(n):
        return [
            "INSERT INTO a (n) VALUES (1), (2) RETURNING id",
            f"INSERT INTO b VALUES ({2 * n - 1}, 1), ({2 * n}, 2)",
            f"UPDATE b SET n = -n WHERE parent IN ({2 * n - 1}, {2 * n})",
        ]

    replay(pgconc, imported_from(pgconc, database, tables, insert).folder, database)
    assert database.value("SELECT count(*) FROM a JOIN b ON (parent, -b.n) = (id, a.n)") == 540


def test_an_upsert_keeps_its_hot_keys_and_an_unresolved_key_is_named(pgconc, database):
    tables = """
        CREATE TABLE posts (id int PRIMARY KEY);
        CREATE TABLE hits (page text PRIMARY KEY, n int);
        CREATE TABLE links (a int REFERENCES posts, b int REFERENCES posts, PRIMARY KEY (a, b));
        INSERT INTO posts SELECT generate_series(1, 30)"""

    def link(n):
        return [
            f"INSERT INTO hits VALUES ('p{n}', 1) ON CONFLICT (page) DO UPDATE SET n = hits.n + 1",
            f"INSERT INTO links VALUES ({n}, {31 - n}) RETURNING a",
        ]

    imported = imported_from(pgconc, database, tables, link)
    assert "Not resolved: the key links (a, b)" in imported.summary
    replay(pgconc, imported.folder, database)
    assert database.query("SELECT count(*), sum(n) FROM hits") == [(30, 270)]


@pytest.mark.parametrize("looks_first", [False, True])
def test_without_a_schema_a_key_of_two_columns_is_guessed(pgconc, database, looks_first):
    tables = "CREATE TABLE votes (post_id int, user_id int, PRIMARY KEY (post_id, user_id))"

    def vote(n):
        look = f"SELECT 1 FROM votes WHERE post_id = {n % 5} AND user_id = {n % 7}"
        return [look] * looks_first + [
            f"INSERT INTO votes (post_id, user_id) VALUES ({n % 5}, {n % 7})"
        ]

    imported = imported_from(pgconc, database, tables, vote, with_schema=False)
    assert ("votes (post_id, user_id) may be a key" in imported.summary) != looks_first
    # Every vote is there already, so the INSERT alone finds nothing to do.
    replay(pgconc, imported.folder, database, status=0 if looks_first else 1)


def test_a_database_that_does_not_fit_the_log_is_reported(pgconc, database):
    database.query("""
        CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a);
        INSERT INTO a VALUES (1), (2)""")
    lines = [*(f"INSERT INTO b VALUES ({n})" for n in (1, 2, 3)), "SELECT * FROM c"]
    imported = Imported(pgconc, lines, "--dsn", database.dsn)
    assert imported.values("insert_b") == "a_id\n1\n2\n"
    assert "values of b.a_id that are not in the database's a" in imported.summary
    assert 'refuses select_c.sql:2: relation "c" does not exist' in imported.summary
    assert database.value("SELECT count(*) FROM b") == 0


def test_a_variable_means_what_its_literal_meant(pgconc, database):
    def compute(n):
        expressions = [
            f"{n} > {n + 7}",
            f"greatest({n}, {n + 8})",
            f"{n}.5 / 2 - -{n}",
            f"DATE '2025-01-{n:02}' + {n}",
            f"TIMESTAMP '2025-01-01' - INTERVAL '{n} days'",
            f"json_build_object('k', 'v{n}', 'n', {n}, 'b', {n % 2 == 0})",
            f"'x{n}' IS NULL",
            f"(ARRAY[{', '.join(['7'] * n)}])[1:{n}]",
            f"{n} IN ({', '.join(['3', '5'][: 1 + n % 2])})",
            f"CASE WHEN {n} < 9 THEN {n} ELSE 0 END + 1",
            f"CAST({n} AS numeric(6, 2))",
            f"(SELECT sum(a) FROM (VALUES ({n}), (2)) AS v (a))",
            "current_setting('app.tenant')",
        ]
        return [
            f"SET LOCAL app.tenant = 'u{n}'",
            f"NOTIFY news, 'n{n}'",
            f"INSERT INTO t (v) SELECT concat_ws('|', {', '.join(expressions)})",
        ]

    imported = imported_from(pgconc, database, "CREATE TABLE t (v text)", compute)
    assert list(imported.weights.values()) == [30]
    replay(pgconc, imported.folder, database)
    assert database.query("SELECT count(*), count(DISTINCT v) FROM t") == [(270, 30)]


def test_parameters_run_without_the_types_that_the_driver_sent(pgconc, database):
    database.query("CREATE TABLE t (id int, u uuid, at timestamptz, n int, doc jsonb)")
    time, uuid = "2025-01-02 06:02:24.5+00", "0f0e0d0c-645c-4586-b0cf-3c89fb31b93b"
    database.query(f"INSERT INTO t VALUES (1, '{uuid}', '2999-01-01', 2, '{{}}')")
    statements = {
        "SELECT id FROM t WHERE at > date_trunc($1, $2)": ["day", time],
        "SELECT id FROM t WHERE at > now() - $1": ["00:01:00"],
        "SELECT id FROM t WHERE at > $1 - interval '1 hour'": [time],
        "SELECT id FROM t WHERE n > $1": ["1.5"],
        "UPDATE t SET doc = doc || $1": ['{"a": 1}'],
        "UPDATE t SET n = v.n FROM (VALUES ($1, $2)) v (u, n) WHERE t.u = v.u": [uuid, 2],
        "UPDATE t SET n = x.n FROM unnest($1, $2) x (id, n) WHERE t.id = x.id": ["{1,2}", "{3,4}"],
        "UPDATE t SET at = CASE WHEN id = $1 THEN $2 ELSE $3 END": [
            1,
            "2999-01-01 06:00:00+00",
            time,
        ],
    }
    lines = []
    for sql, values in statements.items():
        detail = ", ".join(f"${n} = '{value}'" for n, value in enumerate(values, 1))
        lines += [
            "BEGIN",
            f"LOG:  execute <unnamed>: {sql}",
            f"DETAIL:  parameters: {detail}",
            "COMMIT",
        ]
    imported = Imported(pgconc, lines, "--dsn", database.dsn)
    assert len(imported.weights) == len(statements)
    for cell in replay(pgconc, imported.folder, database, "--seed", 1)["cells"]:
        assert all(script["committed"] > 0 for script in cell["scripts"])
