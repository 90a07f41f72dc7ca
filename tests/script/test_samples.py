"""\\sample and \\fresh, on a server."""

import json

import pytest

VALUES = ["it's", "", None, "a\\b", "'); DROP TABLE t; --", "two\r\nlines", ":a", "NULL", "é 日本"]


def quoted(value):
    return "" if value is None else '"' + value.replace('"', '""') + '"'


@pytest.mark.parametrize("protocol", ["prepared", "extended", "simple"])
def test_values_stay_values(pgconc, database, once, protocol):
    database.query("CREATE TABLE t (n int, v text, k uuid UNIQUE)")
    database.query(f"ALTER DATABASE {database.name} SET standard_conforming_strings = off")
    rows = "".join(f"{n},{quoted(value)}\r\n" for n, value in enumerate(VALUES))
    pgconc.write("in/rows.csv", "\ufeffn,v\r\n" + rows)
    script = "\\sample rows.csv\n\\fresh k uuid\n\\set m :n + 1\nINSERT INTO t VALUES (:m, :v, :k);"
    load = ["-f", pgconc.write("in/a.sql", script), "-c", 2, "-t", 100, "-M", protocol, "--seed", 1]
    results = pgconc.json(*once, *load)
    assert set(database.query("SELECT n, v FROM t")) == set(enumerate(VALUES, 1))
    assert database.value("SELECT count(*) FROM t") == 200
    assert "DROP TABLE" not in json.dumps(results)


@pytest.mark.parametrize("start", ["{draw}\nBEGIN;", "BEGIN;\n{draw}"])
def test_a_retry_keeps_its_row_and_its_key(pgconc, database, once, start):
    database.query("""
        CREATE SEQUENCE tries; CREATE SEQUENCE last_value; CREATE TABLE t (same boolean);
        CREATE FUNCTION second_try(v bigint) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
          IF nextval('tries') % 2 = 0 THEN RETURN currval('last_value') = v; END IF;
          PERFORM setval('last_value', v);
          RAISE serialization_failure;
        END $$""")
    pgconc.write("rows.csv", "n\n" + "\n".join(map(str, range(1000))))
    script = start.format(draw="\\sample rows.csv\n\\fresh k int")
    script += "\nINSERT INTO t SELECT second_try(:n::bigint + :k::bigint);\nCOMMIT;"
    pgconc(*once, "-f", pgconc.write("a.sql", script), "-c", 1, "-t", 20)
    assert database.query("SELECT same, count(*) FROM t GROUP BY 1") == [(True, 20)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "a.sql:1:1: cannot read rows.csv"),
        ("n\n1\n".encode("utf-16"), [], "rows.csv is encoded as UTF-16"),
        ("n\n1\nå\n".encode("latin-1"), [], "rows.csv:3: this line is not valid UTF-8"),
        ("m\n1\n", [], "variable :n is never set"),
        ("n\n1\n", ["-o", "rows.csv"], "this would overwrite rows.csv"),
        ("n\n1\n", ["--check", "a.sql"], "\\sample"),
    ],
)
def test_bad_input_is_refused_before_any_run(pgconc, content, options, message):
    if content:
        pgconc.write("rows.csv", content)
    script = pgconc.write("a.sql", "\\sample rows.csv\nSELECT :n;")
    assert message in pgconc("-f", script, "--dry-run", *options, status=2).stderr
