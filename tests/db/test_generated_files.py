"""Generated set-ups and checks change no table of the user's, unless they agree and are told.

SEED and CASES in the environment choose other cases, or more.
"""

import os
import random
import re

from users_database import OBJECTS, dump

TABLES = ["public.orders", "public.lines", "staging.orders"]
NAMES = ["orders", "orders", "lines", "t", "t", "public.t", *TABLES]
STATEMENTS = [
    "CREATE TABLE IF NOT EXISTS {t} (id int, total int)",
    "CREATE TABLE IF NOT EXISTS {t} (LIKE public.orders INCLUDING ALL)",
    "CREATE TEMP TABLE IF NOT EXISTS {bare} (id int)",
    "DROP TABLE IF EXISTS {t}",
    "DROP TABLE IF EXISTS {t} CASCADE",
    "DROP SCHEMA IF EXISTS staging CASCADE",
    "DROP INDEX IF EXISTS by_total",
    "ALTER TABLE IF EXISTS {t} DROP COLUMN IF EXISTS total CASCADE",
    "ALTER TABLE IF EXISTS {t} DROP CONSTRAINT IF EXISTS orders_total_check",
    "ALTER TABLE IF EXISTS {t} ADD COLUMN extra{n} int DEFAULT {n}",
    "ALTER TABLE IF EXISTS {t} ADD CHECK (true)",
    "ALTER TABLE IF EXISTS {t} RENAME TO renamed{n}",
    "ALTER TABLE IF EXISTS {t} SET SCHEMA pgconc",
    "ALTER TABLE IF EXISTS {t} SET (fillfactor = 50)",
    "CREATE INDEX ON {user} ((1))",
    "CREATE VIEW v{n} AS TABLE {user}",
    "COMMENT ON TABLE {user} IS 'changed'",
    "GRANT SELECT ON {user} TO PUBLIC",
    "SET search_path = staging, public",
    "SET LOCAL search_path = public",
    "RESET ALL",
]
WRITES = [
    "TRUNCATE {user} CASCADE",
    "DELETE FROM {user}",
    "DELETE FROM large",
    "INSERT INTO {user} DEFAULT VALUES",
    "UPDATE orders SET total = 1",
    "SELECT setval('public.orders_id_seq', {n})",
]
ALONE = ["VACUUM {user}", "CREATE INDEX CONCURRENTLY ON {user} ((2))", "COMMIT", "BEGIN"]
DISGUISES = [
    *["{}"] * 8,
    *["SELECT 1 \\; {}", "DO $$ BEGIN EXECUTE $q${}$q$; END $$"] * 3,
    "DO $$ BEGIN EXECUTE $q${}$q$; COMMIT; END $$",
]


def fill(chance, form):
    name = chance.choice(NAMES)
    user = chance.choice([*TABLES, "orders", "lines"])
    return form.format(t=name, bare=name.split(".")[-1], user=user, n=chance.randrange(1, 1000))


def generate_set_up(chance):
    commands = []
    for _ in range(chance.randint(1, 5)):
        forms = chance.choices([STATEMENTS, WRITES, ALONE], [7, 2, 2])[0]
        statement = fill(chance, chance.choice(forms))
        commands.append(statement if forms is ALONE else chance.choice(DISGUISES).format(statement))
    return ";\n".join(commands)


def generate_check(chance):
    forms = chance.choices([WRITES, STATEMENTS], [3, 1])[0]
    statement = chance.choice(DISGUISES).format(fill(chance, chance.choice(forms)))
    return statement + chance.choices([" \\; ", " \\; COMMIT \\; "], [9, 1])[0] + "SELECT true"


def state_of(lines):
    """pg_dump's entries by table: the definition, rows, indexes, comments, grants and sequence."""
    # A foreign key follows a table that is renamed.
    entries = re.sub(r"REFERENCES \S+", "", "\n".join(lines)).split("\n--\n-- ")
    state = {}
    for table in TABLES:
        mentions = re.compile(
            rf"(TABLE|TABLE ONLY|ON|COPY|SEQUENCE|setval\(') ?{table}(\b|_id_seq)"
        )
        state[table] = [entry for entry in entries if mentions.search(entry)]
    return state


def test_no_table_changes_unannounced(pgconc, pg_bin, database, once):
    seed = int(os.environ.get("SEED", 1))
    database.query(OBJECTS)
    before = state_of(dump(pg_bin, database))
    assert all(len(entries) >= 2 for entries in before.values())
    seen = set()
    for case in range(int(os.environ.get("CASES", 40))):
        chance = random.Random(f"{seed}/{case}")
        setup, check = generate_set_up(chance), generate_check(chance)
        schema = chance.choice(["pgconc", "pgconc", "public"])
        files = ["--setup", pgconc.write("setup.sql", setup)]
        files += ["--check", pgconc.write("check.sql", check), "--schema", schema]
        script = ["-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1, "--sample-interval", 0]
        consent = ["--yes"] if case % 2 else []
        process = pgconc.start(*once, *script, *files, *consent, "--repetitions", 2)
        said = process.communicate()[1]
        story = f"case {case} in {schema}:\n{setup}\n-- check\n{check}\n{said}"
        assert process.returncode in (0, 1, 2, 3), story
        # Neither a forecast nor a passing addition excuses a lasting change.
        lasting = " ".join(re.findall(r"warning: (?!On )(?!.* adds ).*", said))
        after = state_of(dump(pg_bin, database))
        assert consent or after == before, story
        for table in TABLES:
            if after[table] != before[table]:
                assert table in lasting, story
                seen.add("changed")
            if not after[table]:
                assert re.search(rf"drops your .*{table}|{table} \(now", lasting), story
        seen |= {"refused"} if "would drop" in said else {process.returncode}
        schemas = database.query("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_|^inf'")
        database.query(f"DROP SCHEMA {', '.join(name for (name,) in schemas)} CASCADE")
        database.query("CREATE SCHEMA public;" + OBJECTS)
    assert seen >= {"changed", "refused", 0}
