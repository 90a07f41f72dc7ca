"""Both sides of a wait are named, and a queue is traced to its head."""

import re
import threading

import pytest
from conftest import wait_for

ORDERS = """CREATE TABLE orders (id int PRIMARY KEY, total int);
    INSERT INTO orders VALUES (1, 0), (2, 0);"""
ADD = "UPDATE orders SET total = total + 1 WHERE id = 1;"
AWAIT_READER = """DO $$ BEGIN
  WHILE NOT EXISTS (SELECT FROM pg_stat_activity WHERE state = 'idle in transaction'
                    AND datname = current_database() AND query LIKE '%count(*) FROM orders%')
  LOOP PERFORM pg_sleep(0.001), pg_stat_clear_snapshot(); END LOOP; END $$;
"""


def only_cell(results):
    (cell,) = results["cells"]
    return cell


def finding(cell, name):
    (found,) = (each for each in cell["findings"] if each["id"] == name)
    return found["text"]


def place(party):
    return (party["file"], party["line"])


def hold(database, sql):
    """An outside session that has run `sql`, and is idle in its transaction."""
    connection = database.connect()
    connection.cursor().execute("SET application_name = billing")
    connection.cursor().execute("BEGIN")
    connection.cursor().execute(sql)
    return connection


def test_a_migration_behind_an_idle_transaction_is_a_chain(pgconc, once):
    pgconc.write("idle.sql", "BEGIN;\nSELECT count(*) FROM orders;\n\\sleep 1500 ms\nCOMMIT;")
    pgconc.write("migrate.sql", AWAIT_READER + "ALTER TABLE orders ADD note text;")
    options = ["--setup", pgconc.write("setup.sql", ORDERS), "-f", pgconc.write("add.sql", ADD)]
    options += ["--at", "100ms=migrate.sql", "--at", "200ms=idle.sql"]
    cell = only_cell(pgconc.json(*once, *options, "-c", 2, "-T", "2s"))
    top = cell["blocking"][0]
    assert (top["lock"], top["table"]) == ("table", "orders")
    assert place(top["waiter"]) == ("add.sql", 1)
    assert [place(each) for each in top["via"]] == [("migrate.sql", 5)]
    assert place(top["holder"]) == ("idle.sql", 2)
    assert "add.sql:1 waits for migrate.sql:5" in finding(cell, "table_lock")
    assert "hot_row" not in [each["id"] for each in cell["findings"]]


def test_a_deadlock_names_both_statements(pgconc, once):
    def script(first, second):
        update = "UPDATE orders SET total = 1 WHERE id = {};\n"
        return f"BEGIN;\n{update.format(first)}\\sleep 5 ms\n{update.format(second)}COMMIT;"

    options = ["--setup", pgconc.write("setup.sql", ORDERS), "--set", "deadlock_timeout=10ms"]
    options += ["-f", pgconc.write("checkout.sql", script(1, 2))]
    options += ["-f", pgconc.write("refund.sql", "\n" + script(2, 1))]
    cell = only_cell(pgconc.json(*once, *options, "-c", 2, "-t", 30, "--seed", 1))
    text = finding(cell, "deadlocks")
    assert all(word in text for word in ("checkout.sql:4", "refund.sql:5", "orders"))


@pytest.mark.parametrize(
    ("sql", "kind"), [(ADD, "row"), ("SELECT pg_advisory_xact_lock(7)", "advisory")]
)
def test_an_outside_holder_is_named(pgconc, database, once, sql, kind):
    database.query(ORDERS)
    holder = hold(database, sql)
    options = ["-f", pgconc.write("s.sql", sql), "--set", "lock_timeout=200ms", "--yes"]
    options += ["-f", pgconc.write("other.sql", "SELECT 1") + "@5"]
    cell = only_cell(pgconc.json(*once, *options, "-c", 1, "-T", "2s", status=1))
    top = cell["blocking"][0]
    assert (top["lock"], place(top["waiter"])) == (kind, ("s.sql", 1))
    pid = holder.get_backend_pid()
    assert (top["holder"]["pid"], top["holder"]["application"]) == (pid, "billing")
    assert top["holder"]["query"] == re.sub(r"\d", "?", sql)
    assert str(pid) in finding(cell, "outside_blocker")
    assert "hot_row" not in [each["id"] for each in cell["findings"]]


def test_watch_names_the_chain_by_its_queries(pgconc, database):
    database.query(ORDERS)
    holder = hold(database, "SELECT count(*) FROM orders")
    queue = ["ALTER TABLE orders ADD note text", "SELECT total FROM orders"]
    threads = []
    for sql in queue:
        threads.append(threading.Thread(target=database.connect().cursor().execute, args=[sql]))
        threads[-1].start()
        wait_for(lambda: len(database.blocked()) == len(threads), "the statement to wait")
    watched = pgconc.json("watch", "--dsn", database.dsn, "-T", "1s")["watch"]
    holder.cursor().execute("COMMIT")
    for thread in threads:
        thread.join()
    (chain,) = (each for each in watched["blocking"] if each["waiter"]["query"] == queue[1])
    assert [each["query"] for each in chain["via"]] == queue[:1]
    assert chain["holder"]["pid"] == holder.get_backend_pid()
    assert chain["holder"]["state"] == "idle in transaction"
