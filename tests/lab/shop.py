"""A small shop, as an application would have it, and helpers for the tests of private copies."""

import subprocess

from conftest import DEADLINE, clean_environment

SCHEMA = """
CREATE SCHEMA sales AUTHORIZATION shop_owner;
CREATE SCHEMA stock;
CREATE TABLE stock.items (id serial PRIMARY KEY, name text NOT NULL, left_over int NOT NULL);
CREATE TABLE sales.orders (id bigserial PRIMARY KEY, item int NOT NULL REFERENCES stock.items);
INSERT INTO stock.items (name, left_over) SELECT 'café ' || n, 100 FROM generate_series(1, 50) n;
INSERT INTO sales.orders (item) SELECT n % 50 + 1 FROM generate_series(1, 200) n;
ALTER TABLE sales.orders OWNER TO shop_owner;
GRANT USAGE ON SCHEMA sales, stock TO "Shop ""app"", 2";
GRANT SELECT ON stock.items TO "Shop ""app"", 2";
ALTER DEFAULT PRIVILEGES FOR ROLE shop_owner GRANT SELECT ON TABLES TO "Shop ""app"", 2";
COMMENT ON TABLE sales.orders IS 'what was sold';
"""
ROLES = 'shop_owner, "Shop ""app"", 2"'

CHECKOUT = """
\\set item random(1, 50)
BEGIN;
UPDATE stock.items SET left_over = left_over - 1 WHERE id = :item;
INSERT INTO sales.orders (item) VALUES (:item);
COMMIT;
"""

# It holds only if the run began with the rows and the sequence of the source.
FROM_THE_START = """
SELECT count(*) = 200 + :committed, max(id) = 200 + :committed, count(*) AS orders
FROM sales.orders;
SELECT sum(left_over) = 5000 - :committed, min(name) = 'café 1' FROM stock.items;
"""

ONE_RUN = ["-c", 1, "--repetitions", 1, "--isolation", "read_committed"]


def checkout(pgconc, check=FROM_THE_START):
    script, checks = pgconc.write("checkout.sql", CHECKOUT), pgconc.write("check.sql", check)
    return ["-f", script, "--check", checks]


def asking(pgconc, check):
    """Arguments for one run that does nothing, and then makes this check."""
    script = pgconc.write("nothing.sql", "SELECT 1;")
    return [*ONE_RUN, "-f", script, "--check", pgconc.write("check.sql", check)]


def run_client(program, *arguments):
    options = {"env": clean_environment(), "timeout": DEADLINE, "capture_output": True}
    return subprocess.run([program, *map(str, arguments)], check=True, **options).stdout


def everything_shared(server):
    """What belongs to the server as a whole."""
    return [
        server.query(f"SELECT * FROM {source} ORDER BY 1, 2")
        for source in (
            "(SELECT oid, datname, datconnlimit, datacl FROM pg_database) AS d",
            "pg_roles",
            "pg_db_role_setting",
            "pg_subscription",
            "pg_replication_slots",
            "pg_file_settings",
        )
    ]


def private_databases(server):
    names = server.query("SELECT datname FROM pg_database WHERE datname ~ '^pgconc_' ORDER BY 1")
    return [name for (name,) in names]
