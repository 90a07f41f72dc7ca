"""No report of a benchmark, and no results file, holds text from the user's rows."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import wait_for

SECRETS = ["hunter2", "4111111111111111", "ann@mail.test", "wombat"]
USERS = """
    CREATE TABLE users (id int, card text, email text, note text);
    INSERT INTO users VALUES (1, '4111111111111111', 'ann@mail.test', 'my "wombat" (b) wombat');
    CREATE TABLE mails (email text CONSTRAINT one_mail UNIQUE);
    INSERT INTO mails SELECT email FROM users;
    CREATE FUNCTION refuse(who text) RETURNS int LANGUAGE plpgsql AS
      $$ BEGIN RAISE 'insufficient funds for %, sorry', who USING errcode = '23514'; END $$;"""
FORMATS = ["json", "csv", "md", "txt", "html", "ods", "xlsx"]
OUTPUTS = [f"--output=out.{extension}" for extension in FORMATS]


@pytest.fixture(autouse=True)
def users(pgconc, database):
    database.query(USERS)
    pgconc.write("tokens.csv", "token\nhunter2\n")


def all_that_was_written(pgconc, done):
    texts = [done.stdout, done.stderr]
    for path in [*pgconc.folder.glob("out.*"), pgconc.folder / "state/pgconc/last.json"]:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as book:
                texts += [book.read(name).decode() for name in book.namelist()]
        elif path.exists():
            texts.append(path.read_text())
    text = " ".join(" ".join(texts).split())
    assert [secret for secret in SECRETS if secret in text] == []
    return text


@pytest.mark.usefixtures("each_transport")
def test_errors_keep_their_names_and_lose_their_values(pgconc, once):
    scripts = {
        "SELECT card::int FROM users;": 'value "…" is out of range for type integer',
        "SELECT note::int FROM users;": 'invalid input syntax for type integer: "… "…" (…) …"',
        "SELECT refuse(email) FROM users;": "insufficient funds for …, sorry",
        "INSERT INTO mails SELECT email FROM users;": 'violates unique constraint "one_mail"',
        "\\sample tokens.csv\nSELECT :'token'::regclass;": 'relation "…" does not exist',
        "SELECT card FROM users \\gset\nSELECT 1 :card;": 'syntax error at or near "…"',
        "SELECT missing FROM users;": 'column "missing" does not exist',
        "DO $$ BEGIN RAISE '%', (SELECT note FROM users); END $$;": '"…" (…) …',
    }
    files = [f"--file={pgconc.write(f'{i}.sql', sql)}" for i, sql in enumerate(scripts)]
    options = ["-c", 2, "-t", 100, "-M", "simple", "--details", "--per-statement", "--yes"]
    text = all_that_was_written(pgconc, pgconc(*once, *files, *options, *OUTPUTS, status=1))
    assert [message for message in scripts.values() if message not in text] == []


def test_checks_events_and_settings_keep_no_values(pgconc, once):
    checks = """
        SELECT :committed = 0, id, card, 'own words' AS own FROM users;
        INSERT INTO mails SELECT email FROM users RETURNING true;
        SELECT refuse(note) = 1 FROM users;
        SELECT ('{"a": ' || email)::json IS NULL FROM users;"""
    script = "SELECT set_config('app.user', email, false) FROM users;"
    job = ["-f", pgconc.write("s.sql", script), "--check", pgconc.write("checks.sql", checks)]
    event = pgconc.write("migrate.sql", "SELECT email::date FROM users;")
    options = ["-c", 1, "-T", "300ms", "--at", f"0s={event}", "--set", "app.user=none", "--yes"]
    text = all_that_was_written(pgconc, pgconc(*once, *job, *options, *OUTPUTS, status=3))
    assert "id 1, card …, own own words" in text
    assert '"one_mail". Key (email)=(…) already exists' in text
    assert "insufficient funds for" in text
    assert 'invalid input syntax for type date: "…"' in text
    assert "ended the run with app.user = …" in text


@pytest.mark.parametrize(
    ("option", "sql", "kept"),
    [
        ("--setup", "CREATE TABLE t AS SELECT email::int FROM users;", 'type integer: "…"'),
        ("-f", "SELECT email FROM users \\gset\n\\set n :email + 1", "variable :email holds text"),
    ],
)
def test_the_cause_of_a_failed_cell_keeps_no_values(pgconc, once, option, sql, kept):
    job = ["-f", pgconc.write("s.sql", "SELECT 1;"), option, pgconc.write("bad.sql", sql)]
    done = pgconc(*once, *job, "-c", 1, "-t", 50, "--yes", *OUTPUTS, status=1)
    assert kept in all_that_was_written(pgconc, done)


def test_other_sessions_queries_keep_no_values_or_comments(pgconc, database):
    holder, waiter = database.connect(), database.connect()
    update = "UPDATE users /* user='ann@mail.test' */ SET note = 'wombat', card = 4111111111111111"
    holder.cursor().execute(f"BEGIN; {update} -- hunter2\n")
    with ThreadPoolExecutor() as pool:
        pool.submit(waiter.cursor().execute, update)
        try:
            wait_for(database.blocked, "the second session to wait")
            done = pgconc("watch", "--dsn", database.dsn, "-T", "1s", *OUTPUTS)
        finally:
            holder.close()
    assert "UPDATE users SET note = ?, card = ?" in all_that_was_written(pgconc, done)
