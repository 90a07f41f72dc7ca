"""--level gives one script of a mix its own isolation level."""

import pytest

NOTE = "INSERT INTO seen VALUES ('{}', current_setting('transaction_isolation'))"
FORMS = {
    "block": "BEGIN READ WRITE; {}; COMMIT AND CHAIN; {}; COMMIT;",
    "named": "BEGIN ISOLATION LEVEL READ COMMITTED; {}; END;",
    "set": "BEGIN; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {}; END;",
    "alone": "{} RETURNING script \\gset\n{};",
    "piped": "\\startpipeline\n{};\n\\syncpipeline\nBEGIN; {}; COMMIT;\n\\endpipeline\n",
}


@pytest.mark.parametrize(
    "options", [["-M", "prepared"], ["-M", "extended"], ["-M", "simple"], ["--style", "pipeline"]]
)
def test_each_transaction_of_that_script_has_the_level_and_no_other_does(pgconc, database, options):
    database.query("CREATE TABLE seen (script text, level text)")
    left_out = {"simple": "piped", "pipeline": "alone"}.get(options[1])
    forms = {name: form for name, form in FORMS.items() if name != left_out}
    words = ["-f", pgconc.write("other.sql", NOTE.format("other"))]
    for name, form in forms.items():
        words += ["-f", pgconc.write(f"{name}.sql", form.replace("{}", NOTE.format(name)))]
        words += ["--level", f"{name}=serializable"]
    load = ["-c", 1, "-t", 200, "--seed", 1, "--repetitions", 1, "--isolation", "repeatable_read"]
    pgconc(*words, *load, *options, "--dsn", database.dsn)
    expected = {(name, "serializable") for name in forms} | {("other", "repeatable read")}
    assert set(database.query("SELECT * FROM seen")) == expected


def test_a_list_of_levels_is_an_axis(pgconc, once):
    words = [
        *once,
        "-f",
        pgconc.write("a.sql", "SELECT 1"),
        "-f",
        pgconc.write("b.sql", "SELECT 2"),
    ]
    results = pgconc.json(*words, "-c", 1, "--level", "a=read_committed,serializable")
    assert results["axes"] == ["level.a"]
    assert [cell["conditions"]["level.a"] for cell in results["cells"]] == [
        "read_committed",
        "serializable",
    ]
    assert "serializable" in pgconc("report").stdout


@pytest.mark.parametrize(
    ("script", "level", "message"),
    [
        ("SELECT 1", "b=serializable", "unknown script 'b'"),
        ("SELECT 1", "a=strict", "unknown isolation level"),
        ("SELECT 1", "serializable", "is not SCRIPT=LEVEL"),
        ("BEGIN \\; SELECT 1; COMMIT", "a=serializable", "a.sql:1:1 joins BEGIN"),
        ("SET default_transaction_isolation = serializable", "a=serializable", "cannot replace"),
    ],
)
def test_what_cannot_work_is_refused(pgconc, once, script, level, message):
    assert (
        message
        in pgconc(*once, "-f", pgconc.write("a.sql", script), "--level", level, status=2).stderr
    )
