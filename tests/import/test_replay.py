"""An import runs as the application did, and at its price."""

import re

import tomllib
from server_logs import replay
from written_logs import CLOSING, Imported, log_of

TABLES = """
CREATE SCHEMA archive;
CREATE TABLE orders (id int PRIMARY KEY, tenant int, n int);
INSERT INTO orders VALUES (1, 1, 0), (2, 2, 0);
CREATE TABLE archive.orders AS TABLE orders;
CREATE FUNCTION open_orders() RETURNS refcursor LANGUAGE plpgsql AS $$
  DECLARE listed refcursor := 'listed';
  BEGIN OPEN listed FOR SELECT id FROM orders; RETURN listed; END $$;
"""


def test_each_transaction_runs_under_its_sessions_settings(pgconc, database):
    database.query(TABLES)
    count = "UPDATE orders SET n = n + 1 WHERE tenant = current_setting('app.tenant')::int"
    lines = [(1, "SET app.tenant = 1"), (1, count)]
    lines += [(2, "SET app.tenant = 2"), (2, "SET search_path = archive"), (2, count)]
    lines += [(3, "BEGIN; SELECT open_orders(); FETCH ALL IN listed; CLOSE listed; COMMIT")]
    imported = Imported(pgconc, lines)
    assert "FETCH ALL IN listed" in imported.script("select_open_orders")
    replay(pgconc, imported.folder, database, "--seed", 1)
    for table, tenant in ("orders", 1), ("archive.orders", 2):
        assert database.query(f"SELECT tenant FROM {table} WHERE n > 0") == [(tenant,)]


def test_one_clients_log_shows_the_price_of_a_hot_row(pgconc, database):
    # It holds the row's lock for 100 ms, so clients that start together must meet.
    count = ["BEGIN", "UPDATE orders SET n = n + 1 WHERE id = 1", "COMMIT"]
    pgconc.write("a.log", log_of([*count * 5, CLOSING]))
    summary = pgconc("import", "a.log", "--load", pgconc.write("end.sql", TABLES), "-o", "x/y")
    assert summary.stdout.endswith("\n  pgconc --config x/y/pgconc.toml\n")
    assert tomllib.loads((pgconc.folder / "x/y/pgconc.toml").read_text())["load"] == "../../end.sql"
    levels = ["--isolation", "read_committed,serializable", "--repetitions", 1]
    plan = ["--config", "x/y/pgconc.toml", "--dsn", database.dsn, *levels, "-t", 2, "--rate", 0]
    weak, strong = pgconc.json(*plan, "-o", "run.json")["cells"]
    assert weak["conditions"]["rate"] is None
    assert weak["summary"]["conflicted"] == 0 < strong["summary"]["conflicted"]
    assert strong["summary"]["conflicted"] < min(strong["summary"]["retries"] + 1, 8)
    said = " ".join(pgconc("report", "run.json").stdout.split())
    share = re.search(r"Without retries, (\d+)% of the transactions would fail at serial", said)
    assert abs(int(share[1]) - 100 * strong["summary"]["conflicted"] / 8) <= 0.5
    assert "and none at read committed" in said
    table = said.split("retries no retry")[1]
    assert re.search(rf"read committed .*? 0% .*?serializable .*? {share[1]}%", table)
