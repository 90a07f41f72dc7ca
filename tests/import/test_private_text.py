"""Text from the log's values is in the CSV files alone, and the scripts still do what it did."""

import json

from server_logs import replay
from written_logs import Imported

KEY = "sk_live_Zq7"
CARD = "4111111111111111"
TABLES = """
    CREATE TYPE mood AS ENUM ('calm', 'angry');
    CREATE TABLE t (id int, key text, card bigint, state text, mood mood,
                    at timestamptz, doc jsonb);
    CREATE UNIQUE INDEX ON t (id) WHERE state = 'open';
    CREATE TABLE seen (value text); CREATE SEQUENCE ids"""


def imported_from(pgconc, database, statements, *options):
    """Runs the statements 25 times, and imports them."""
    database.query(TABLES)
    lines = statements * 25
    database.query("; ".join(lines))
    return Imported(pgconc, lines, *options)


def text_outside_csv(imported):
    files = [path for path in imported.folder.iterdir() if path.suffix != ".csv"]
    return imported.summary + "".join(path.name + path.read_text() for path in files)


def test_a_constant_secret_is_in_the_csv_file_alone(pgconc, database):
    statements = [
        f"INSERT INTO t (key, card, doc) VALUES ('{KEY}', {CARD}, '{{\"k\": \"{KEY}\"}}')",
        f"SELECT * FROM t WHERE key IN ('{KEY}', 'x') OR card = '{CARD}' /* {KEY} */",
        f"SELECT id FROM t WHERE key = ANY (ARRAY['{KEY}', 'x']) OR key LIKE '{KEY}%'",
        f"SELECT key FROM t WHERE key = text '{KEY}' OR key = N'{KEY}' OR key = $x${KEY}$x$",
        f"SELECT trim(both '{KEY}' from key), doc ->> '{KEY}', md5(key || E'{KEY}\\n') FROM t",
        f"SELECT key = '{KEY}' AS ours, count(*) FROM t GROUP BY key = '{KEY}' ORDER BY 2",
        f"SELECT nullif(key, '{KEY}') k, count('{KEY}'), json_object_agg('{KEY}', id) "
        f"FROM t GROUP BY nullif(key, '{KEY}')",
        f"SELECT DISTINCT replace(key, '{KEY}', '') FROM t ORDER BY replace(key, '{KEY}', '') DESC",
        f"DO $$ BEGIN /* {KEY} */ DELETE FROM t WHERE id = 0; RAISE DEBUG '{KEY} %', 1; END $$",
        "BEGIN",
        f"SET LOCAL application_name = '{KEY}'",
        f"SET LOCAL app.a = '{KEY}'",
        f'SET LOCAL app.b TO "{KEY}"',
        f"NOTIFY news, '{KEY}'",
        """INSERT INTO seen SELECT concat(current_setting('application_name'),
             current_setting('app.a'), current_setting('app.b'))""",
        "COMMIT",
    ]
    imported = imported_from(pgconc, database, statements)
    assert "Covered 100% of 250 transactions, by 10 scripts" in imported.summary
    database.query("TRUNCATE t, seen")
    shared = text_outside_csv(imported) + json.dumps(replay(pgconc, imported.folder, database))
    assert KEY.lower() not in shared.lower()
    assert CARD not in shared
    assert database.query("SELECT DISTINCT key, card FROM t") == [(KEY, int(CARD))]
    assert database.query("SELECT DISTINCT value FROM seen") == [(KEY * 3,)]


def test_a_constant_parameter_is_a_variable(pgconc):
    execute = "LOG:  execute <unnamed>: SELECT sign_in($1, $2)"
    imported = Imported(pgconc, [execute, f"DETAIL:  parameters: $1 = '{KEY}', $2 = '{CARD}'"] * 25)
    assert f"{KEY},{CARD}" in imported.values("select_sign_in")
    assert KEY not in text_outside_csv(imported)
    assert CARD not in text_outside_csv(imported)


def test_a_secret_that_no_variable_can_replace_leaves_its_transaction_out(pgconc):
    statements = [
        f"DO $$ BEGIN UPDATE t SET key = '{KEY}'; END $$",
        f"DO $$ BEGIN UPDATE t SET card = {CARD}; END $$",
        f"DO LANGUAGE plpython3u $$ log({KEY}) $$",
        f"UPDATE t SET key = E'\\x41{KEY}' WHERE id = 1",
        f"EXPLAIN SELECT * FROM t WHERE key = '{KEY}'",
        f"SELECT count(*) FROM t GROUP BY key = '{KEY}' HAVING key = '{KEY}'",
        f"SELECT * FROM t WHERE key = my_type '{KEY}'",
    ]
    imported = Imported(pgconc, [*statements, "SELECT * FROM t"])
    assert imported.weights == {"select_t.sql": 1}
    assert "7 hold text that may be private" in imported.summary
    assert KEY not in text_outside_csv(imported)


def test_what_the_schema_or_the_server_defines_stays_in_the_sql(pgconc, database):
    statements = [
        "SELECT nextval('ids'), doc ->> 'owner' FROM t WHERE state = 'open' AND mood = 'calm';",
        "SELECT date_trunc('day', at) FROM t WHERE id < 100 GROUP BY date_trunc('day', at);",
        "INSERT INTO t (id) VALUES (1) ON CONFLICT (id) WHERE state = 'open' DO NOTHING;",
        "UPDATE t SET at = at + '2 hours', key = to_char(at, 'YYYY-MM-DD') || '/' WHERE true;",
    ]
    imported = imported_from(pgconc, database, statements, "--dsn", database.dsn)
    scripts = [imported.script(name.removesuffix(".sql")) for name in imported.weights]
    assert scripts == statements
    replay(pgconc, imported.folder, database)
