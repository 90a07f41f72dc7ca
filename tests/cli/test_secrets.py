"""No text from the user's data gets into a report, a results file, or a file others can read."""

import random
import stat
import string
import zipfile

import pytest
from conftest import DEADLINE

FORMATS = ["json", "csv", "md", "txt", "html", "ods", "xlsx"]
SHAPES = [
    lambda word, digits: word,
    lambda word, digits: digits,
    lambda word, digits: f"{word}@example.org",
    lambda word, digits: f'it\'s "{word}", (really)',
    lambda word, digits: f"$2b$12${word}",
]


class Secrets:
    """Values of many shapes, each with a mark that nothing else could spell."""

    def __init__(self, seed):
        self.generator, self.marks = random.Random(seed), []

    def __call__(self):
        word = "".join(self.generator.choices(string.ascii_lowercase, k=12))
        digits = "4" + "".join(self.generator.choices(string.digits, k=15))
        value = self.generator.choice(SHAPES)(word, digits)
        self.marks.append(word if word in value else digits)
        return value

    def literal(self):
        return "'" + self().replace("'", "''") + "'"


def dump_with(secrets):
    rows = ", ".join(
        f"({n}, 100, {secrets.literal()}, {secrets.literal()}, "
        f"jsonb_build_object({secrets.literal()}, {secrets.literal()}))"
        for n in (1, 2)
    )
    return f"""
        CREATE TABLE users (
          id int PRIMARY KEY, balance int, email text UNIQUE, card text, notes jsonb);
        CREATE TABLE visits (token text UNIQUE, api_key text);
        CREATE FUNCTION decline(card text) RETURNS void LANGUAGE plpgsql
          AS 'BEGIN RAISE ''card % was declined'', card; END';
        INSERT INTO users VALUES {rows};"""


def log_with(secrets):
    key, statements = secrets.literal(), []
    for n in range(24):
        statements += [
            "BEGIN",
            f"SELECT * FROM users WHERE id = {n % 2 + 1} /* for {secrets.marks[0]} */",
            f"UPDATE users SET balance = {n}, card = {secrets.literal()} WHERE id = {n % 2 + 1}",
            f"INSERT INTO visits (token, api_key) VALUES ({secrets.literal()}, {key})",
            "COMMIT",
        ]
    return "".join(
        f"2025-03-01 00:00:00.{n:03} UTC [7] LOG:  statement: {sql};\n"
        for n, sql in enumerate(statements)
    )


SCRIPTS = {
    "pay": """BEGIN;
        SELECT * FROM users WHERE id = :id \\gset
        UPDATE users SET balance = :balance - 1, card = :token, notes = :'notes' WHERE id = :id;
        INSERT INTO visits (api_key) VALUES (:'email');
        COMMIT;""",
    "casts": "SELECT (card || :token || 'x')::int FROM users WHERE id = :id",
    "raises": "SELECT decline(card) FROM users WHERE id = :id",
    "clashes": "UPDATE users SET email = (SELECT max(email) FROM users) WHERE id = :id",
    "computes": "SELECT email FROM users WHERE id = :id \\gset\n\\set n :email + :token\nSELECT :n",
}
CHECK = "SELECT balance = 100, email, card, notes FROM users"


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(errors="replace")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


@pytest.mark.parametrize(("seed", "protocol"), [(1, "prepared"), (2, "simple")])
def test_planted_secrets_stay_in_private_files(pgconc, database, seed, protocol):
    secrets = Secrets(seed)
    database.query(dump_with(secrets))
    rows = "".join(f'{n},"{secrets().replace(chr(34), chr(34) * 2)}"\n' for n in (1, 2))
    inputs = [
        pgconc.write("pay.csv", "id,token\n" + rows),
        pgconc.write("app.log", log_with(secrets)),
    ]
    inputs.append(pgconc.write("dump.sql", dump_with(secrets)))
    shown = {}

    def run(name, *words, formats=FORMATS):
        outputs = [word for kind in formats for word in ("-o", f"{name}.{kind}")]
        process = pgconc.start(*words, *outputs, umask=0)
        shown[name] = "".join(process.communicate(timeout=DEADLINE))
        assert all((pgconc.folder / path).exists() for path in outputs[1::2]), shown[name]
        if formats:
            shown[name + " again"] = contents(pgconc.folder / "state/pgconc/last.json")

    own = ["--check", pgconc.write("check.sql", CHECK), "--copy-from", database.dsn, "-M", protocol]
    for name, text in SCRIPTS.items():
        own += ["-f", pgconc.write(f"{name}.sql", "\\sample pay.csv\n" + text)]
    imported = ["--config", "shop/pgconc.toml", "--load", "dump.sql", "-M", protocol]
    common = ["--isolation", "read_committed", "--seed", seed, "--details"]
    search = [*common, "--max-transactions", 2, "--max-schedules", 400]
    load = [*common, "-c", 2, "-t", 20, "--repetitions", 1, "--per-statement", "--log"]
    run("import", "import", "app.log", "-o", "shop", "--load", "dump.sql", formats=[])
    run(
        "explore imported", "explore", *imported, *search, formats=[*FORMATS, "spec", "xml", "toml"]
    )
    run("explore own", "explore", *own, *search, formats=[*FORMATS, "spec", "xml", "toml"])
    run("load imported", *imported, *load, "--rate", 1000)
    run("load own", *own[:-2], *load)
    run("load computes", *own[:6], *own[-2:], *load)

    for name in ("explore imported", "explore own"):
        assert "Lost update" in shown[name] and "<text 1>" in shown[name]
    assert "was declined" in shown["load own"] and "Check failed." in shown["load own"]
    for path in pgconc.folder.rglob("*"):
        name = str(path.relative_to(pgconc.folder))
        is_private = not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        assert is_private or not name.startswith(("shop", "state/pgconc")), name
        holds_values = name in inputs or (name.startswith("shop/") and name.endswith(".csv"))
        if path.is_file() and not holds_values:
            shown[name] = contents(path)
    leaks = {name: [mark for mark in secrets.marks if mark in text] for name, text in shown.items()}
    assert {name: marks for name, marks in leaks.items() if marks} == {}
    kept = "".join(contents(path) for path in pgconc.folder.glob("shop/*.csv"))
    assert any(mark in kept for mark in secrets.marks)
