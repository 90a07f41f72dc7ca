"""Scripts do what the application computed and checked, and not only what it sent."""

import csv
import re
import shlex
import tempfile
from pathlib import Path

import tomllib
from server_logs import replay, run
from written_logs import Imported

TABLES = """
CREATE TABLE wallet (id int PRIMARY KEY, cents int NOT NULL);
CREATE TABLE note (id int PRIMARY KEY, body text, version int);
CREATE TABLE gift (id serial PRIMARY KEY, person int);
CREATE TABLE page (id int PRIMARY KEY);
CREATE TABLE hit (page int PRIMARY KEY REFERENCES page, n int);
CREATE TABLE token (code text PRIMARY KEY, owner int);
INSERT INTO wallet SELECT n, 1000 FROM generate_series(0, 11) AS n;
INSERT INTO note VALUES (0, '', 0), (1, '', 0);
INSERT INTO page SELECT generate_series(0, 11);
INSERT INTO token SELECT 't' || n, n FROM generate_series(0, 11) AS n;
"""


def block(*statements):
    return ["BEGIN", *statements, "COMMIT"]


def pay(n):
    return [
        f"SELECT cents FROM wallet WHERE id = {n}",
        f"UPDATE wallet SET cents = {990 - n} WHERE id = {n}",
    ]


def edit(n):
    return block(
        f"SELECT body, version FROM note WHERE id = {n % 2}",
        f"UPDATE note SET body = 'b{n}', version = {n // 2 + 1} "
        f"WHERE id = {n % 2} AND version = {n // 2}",
    )


def give(n):
    return block(
        f"SELECT 1 FROM gift WHERE person = {n} LIMIT 1", f"INSERT INTO gift (person) VALUES ({n})"
    )


def visit(n):
    return block(f"UPDATE hit SET n = n + 1 WHERE page = {n}", f"INSERT INTO hit VALUES ({n}, 1)")


def redeem(n):
    return block(
        f"SELECT owner FROM token WHERE code = 't{n}'",
        f"DELETE FROM token WHERE code = 't{n}'",
        f"INSERT INTO gift (person) VALUES ({n + 100})",
    )


def run_twelve(database, tables, *operations):
    """Returns the statements."""
    database.query(tables)
    lines = [sql for n in range(12) for operation in operations for sql in operation(n)]
    for sql in lines:
        database.query(sql)
    return lines


def column(imported, script, name):
    return [row[name] for row in csv.DictReader(imported.values(script).splitlines())]


def test_a_replay_on_the_ends_data_writes_what_the_application_wrote(pgconc, database):
    tables = f"""{TABLES}
        CREATE TABLE request (token bigint PRIMARY KEY);
        CREATE TABLE box (site text, code text, PRIMARY KEY (site, code));
        CREATE TABLE lid (site text, code text, box text, PRIMARY KEY (site, code),
                          FOREIGN KEY (site, box) REFERENCES box);
        CREATE TABLE seal (site text, code text, PRIMARY KEY (site, code),
                           FOREIGN KEY (site, code) REFERENCES lid);
        CREATE TABLE ticket (id serial PRIMARY KEY, open bool DEFAULT true);
        CREATE FUNCTION finish(int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
          UPDATE ticket SET open = false WHERE id = $1 AND open;
          IF NOT FOUND THEN RAISE 'not open'; END IF; END $$"""

    def others(n):
        return [
            f"INSERT INTO request VALUES ({n}) ON CONFLICT DO NOTHING",
            "INSERT INTO ticket DEFAULT VALUES RETURNING id",
            *block(
                f"INSERT INTO box VALUES ('a', 'k{n}')",
                f"INSERT INTO lid VALUES ('a', 'k{n}', 'k{n}')",
                f"INSERT INTO seal VALUES ('a', 'k{n}')",
            ),
            f"SELECT finish({n + 1})",
        ]

    lines = run_twelve(database, tables, edit, give, visit, others)
    replay(pgconc, Imported(pgconc, lines, "--dsn", database.dsn).folder, database, "--seed", 1)
    for grown in "sum(version) FROM note", "sum(n) FROM hit":
        assert database.value(f"SELECT {grown}") > 12
    for table in "gift", "request", "seal", "ticket WHERE NOT open":
        assert database.value(f"SELECT count(*) FROM {table}") > 12, table
    assert database.value("SELECT count(*) FROM box") == database.value("SELECT count(*) FROM seal")


def test_explore_finds_the_bugs_and_no_look_alike(pgconc, database, pg_bin):
    tables = f"""{TABLES}
        CREATE TABLE seat (id int PRIMARY KEY, user_id int);
        CREATE TABLE pref (id int PRIMARY KEY, doc jsonb);
        CREATE TABLE stock (id int PRIMARY KEY, n int);
        CREATE TABLE bill (number varchar(6) UNIQUE);
        CREATE TABLE video (id int PRIMARY KEY, plays int, played_at timestamp);
        INSERT INTO video VALUES (1, 0);
        INSERT INTO seat SELECT generate_series(0, 11);
        INSERT INTO pref VALUES (1, '[]');
        INSERT INTO stock VALUES (1, 100)"""

    def others(n):
        return [
            *block(
                f"SELECT * FROM seat WHERE id = {n}",
                f"UPDATE seat SET user_id = {n + 50} WHERE id = {n}",
            ),
            *block(
                "SELECT doc FROM pref WHERE id = 1",
                f"UPDATE pref SET doc = '{list(range(n + 1))}' WHERE id = 1",
            ),
            *block(
                "SELECT n FROM stock WHERE id = 1 FOR UPDATE",
                f"UPDATE stock SET n = {99 - n} WHERE id = 1",
            ),
            *block(
                "SELECT number FROM bill ORDER BY number DESC LIMIT 1",
                f"INSERT INTO bill VALUES ('B-{n + 8:04}')",
            ),
            # The last of these times is in the dump, and yet is not written back from the read.
            *block(
                "SELECT * FROM video WHERE id = 1",
                f"UPDATE video SET plays = plays + 1, played_at = '2025-01-0{n % 2 + 1}' "
                "WHERE id = 1",
            ),
        ]

    lines = run_twelve(database, tables, pay, edit, give, visit, others)
    dump = pgconc.folder / "end.sql"
    run(pg_bin / "pg_dump", "--file", dump, database.dsn)
    config = Imported(pgconc, lines, "--dsn", database.dsn).folder / "pgconc.toml"
    limits = ["--seed", 1, "--budget", "100s", "--max-transactions", 2, "--max-schedules", 2000]
    plan = ["--config", config, "--load", dump, "--isolation", "read_committed"]
    found = pgconc.json("explore", *plan, *limits)["exploration"]["findings"]
    assert {(each["harm"], *each["tables"]) for each in found} == {
        *(("wrong_data", table) for table in ["wallet", "gift", "seat", "pref"]),
        ("error", "hit"),
        ("error", "bill"),
        ("stale_read", "video"),
    }


def test_each_bug_is_found_at_the_levels_that_allow_it(pgconc, database, pg_bin):
    tables = f"""{TABLES}
        CREATE TABLE bill (n int);
        CREATE TABLE stay (first int, last int);
        CREATE TABLE job (id int PRIMARY KEY, state text);
        CREATE TABLE admin (id int PRIMARY KEY, team int, active bool);
        CREATE TABLE card (owner int, main bool);
        INSERT INTO job SELECT generate_series(0, 20), 'new';
        INSERT INTO admin SELECT n, n % 2, true FROM generate_series(0, 13) AS n"""

    def others(n):
        return [
            *block("SELECT max(n) FROM bill", f"INSERT INTO bill (n) VALUES ({n + 1})"),
            *block(
                f"SELECT 1 FROM stay WHERE first < {n}9 AND last > {n}1",
                f"INSERT INTO stay (first, last) VALUES ({n}1, {n}9)",
            ),
            *block(
                "SELECT id FROM job WHERE state = 'new' ORDER BY id LIMIT 1",
                f"UPDATE job SET state = 'taken' WHERE id = {n}",
            ),
            *block(
                f"SELECT id FROM admin WHERE team = {n % 2} AND active",
                f"UPDATE admin SET active = false WHERE id = {n}",
            ),
            *block(
                f"UPDATE card SET main = false WHERE owner = {n % 3}",
                f"INSERT INTO card (owner, main) VALUES ({n % 3}, true)",
            ),
        ]

    lines = run_twelve(database, tables, pay, edit, give, others)
    dump = pgconc.folder / "end.sql"
    run(pg_bin / "pg_dump", "--file", dump, database.dsn)
    imported = Imported(pgconc, lines, "--dsn", database.dsn)
    config = imported.folder / "pgconc.toml"
    config.write_text('load = "../end.sql"\n' + config.read_text())
    limits = ["--seed", 1, "--budget", "100s", "--max-transactions", 2, "--max-schedules", 1500]
    found = pgconc.json("explore", "--config", config, *limits)["exploration"]
    levels = {(each["harm"], *each["tables"]): len(each["levels"]) for each in found["findings"]}
    expected = {"job": 1, "gift": 2, "bill": 2, "stay": 2, "admin": 2, "card": 2, "wallet": 3}
    assert levels == {("wrong_data", table): count for table, count in expected.items()}
    # The command that prices them takes the dump from its config file.
    words = shlex.split(found["command"])[1:]
    assert words[0] == "--config" and len(words) == 2
    assert dump.samefile(tomllib.loads(Path(words[1]).read_text())["load"])


def test_a_write_takes_its_key_from_the_read_of_its_own_row(pgconc, database):
    database.query("CREATE TABLE bin (id int PRIMARY KEY, part int, n int)")
    database.query("INSERT INTO bin SELECT n + 10, n, 0 FROM generate_series(0, 4) AS n")
    lines = [
        sql
        for n in range(4)
        for sql in block(
            *(f"SELECT id FROM bin WHERE part = {part}" for part in (n, n + 1)),
            *(f"UPDATE bin SET n = n + 1 WHERE id = {part + 10}" for part in (n, n + 1)),
        )
    ]
    script = Imported(pgconc, lines, "--dsn", database.dsn).script("update_bin")
    prefixes = re.findall(r"\\aset (read\w+)", script)
    assert re.findall(r"WHERE id = :(\w+)id", script) == prefixes and len(prefixes) == 2


def test_a_counter_does_not_fall_for_a_row_that_is_gone(pgconc, database):
    tables = f"{TABLES} CREATE TABLE stock (n int CHECK (n >= 0)); INSERT INTO stock VALUES (12)"

    def use(n):
        return block("SELECT 1 FROM page LIMIT 1", *redeem(n)[1:3], "UPDATE stock SET n = n - 1")

    imported = Imported(pgconc, run_twelve(database, tables, use), "--dsn", database.dsn)
    for cell in replay(pgconc, imported.folder, database)["cells"]:
        assert cell["summary"]["failed"] == 0


def test_pgbench_runs_a_script_with_a_guard(pgconc, database, pg_bin):
    database.query(TABLES)
    lines = block(
        "SELECT count(*) > 0 FROM gift WHERE person = 1", "INSERT INTO gift (person) VALUES (1)"
    )
    imported = Imported(pgconc, lines * 20, "--dsn", database.dsn)
    assert "\\if :exploring" in imported.script("insert_gift")
    run(
        pg_bin / "pgbench", "-n", "-t", "3", "-f", imported.folder / "insert_gift.sql", database.dsn
    )
    assert database.value("SELECT count(*) FROM gift") == 3


def test_a_rehearsal_gives_ids_in_the_order_of_the_inserts(pgconc):
    lines = []
    for first in range(1, 9, 2):
        lines += [(1, "BEGIN"), (1, "INSERT INTO gift (person) VALUES (1)")]
        for session, own in (2, first + 1), (1, first):
            lines += [(2, "BEGIN"), (2, "INSERT INTO gift (person) VALUES (2)")] * (session - 1)
            lines += [(session, f"UPDATE gift SET person = 3 WHERE id = {own}")]
            lines += [(session, "COMMIT")]
    imported = Imported(pgconc, lines, "--start", pgconc.write("start.sql", TABLES))
    assert "16 of 16 logged writes" in imported.summary


def test_a_dump_from_the_start_shows_what_was_read(pgconc):
    lines = [sql for n in range(12) for sql in [*pay(n), *redeem(n)]]
    imported = Imported(pgconc, lines, "--start", pgconc.write("start.sql", TABLES))
    assert "Start 36 of 36 logged writes succeeded and found their rows" in imported.summary
    assert column(imported, "update_wallet", "cents_change") == [str(-10 - n) for n in range(12)]
    assert '-- given: INSERT INTO "token"' in imported.script("delete_token_insert_gift")
    assert column(imported, "delete_token_insert_gift", "owner") == [str(n) for n in range(12)]


def test_a_dump_that_does_not_match_is_not_used(pgconc):
    tables = TABLES + "DELETE FROM wallet WHERE id > 5;"
    lines = [sql for n in range(12) for sql in pay(n)]
    imported = Imported(pgconc, lines, "--start", pgconc.write("start.sql", tables))
    assert "6 of 12 logged writes" in imported.summary
    assert "does not match the log, so it was not used" in imported.summary
    assert "plus a guess of 1" in imported.script("update_wallet")


def test_a_number_that_may_have_been_computed_is_untested(pgconc):
    lines = [
        sql
        for n in range(3)
        for sql in block(
            f"SELECT id, name, age FROM person WHERE id = {n}",
            f"UPDATE person SET name = 'p{n}', age = {n + 30} WHERE id = {n}",
        )
    ]
    listed = (Imported(pgconc, lines).folder / "left-out.txt").read_text()
    assert "may compute person.age from a read" in listed


def test_a_rehearsal_writes_no_file(pgconc):
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    export = f"""CREATE FUNCTION export() RETURNS int LANGUAGE plpgsql SECURITY DEFINER AS
        $$ BEGIN COPY wallet TO '{folder}/wallets.csv'; RETURN 1; END $$;"""
    lines = [sql for n in range(12) for sql in pay(n)]
    lines += ["UPDATE wallet SET cents = export() WHERE id = 1"]
    imported = Imported(pgconc, lines, "--start", pgconc.write("start.sql", TABLES + export))
    assert "12 of 13 logged writes" in imported.summary
    assert list(folder.iterdir()) == []
    folder.rmdir()
