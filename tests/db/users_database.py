"""A database with a user's own objects in it, and the means to see whether they changed."""

import subprocess

from conftest import clean_environment

OBJECTS = """
    CREATE SCHEMA staging;
    CREATE TABLE public.orders (id serial PRIMARY KEY, total int CHECK (total >= 0), note text);
    CREATE TABLE staging.orders (id int, total int);
    CREATE TABLE public.lines (order_id int REFERENCES orders ON DELETE CASCADE, amount int);
    CREATE INDEX by_total ON orders (total);
    CREATE UNIQUE INDEX one_line_each ON lines (order_id);
    CREATE SEQUENCE tickets;
    CREATE VIEW large AS SELECT id, total FROM orders WHERE total > 500;
    CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
    COMMENT ON TABLE orders IS 'the user''s own';
    INSERT INTO orders (total) SELECT generate_series(1, 1000);
    INSERT INTO staging.orders SELECT id, total FROM orders WHERE id <= 10;
    INSERT INTO lines SELECT id, 1 FROM orders WHERE id <= 20;"""


def dump(pg_bin, database, *options):
    """All of the database as pg_dump sees it: definitions, comments, rows and sequences."""
    command = [pg_bin / "pg_dump", *options, database.dsn]
    text = subprocess.check_output(command, env=clean_environment(), text=True)
    # The key of these lines is random.
    return [line for line in text.splitlines() if not line.startswith(("\\restrict", "\\unres"))]


def run(pgconc, once, *options, script="SELECT 1", status=0, **files):
    """One client runs `script` once. Each keyword is an option, and the text of its file."""
    arguments = ["-f", pgconc.write("s.sql", script), "-c", 1]
    for option, text in files.items():
        arguments += [f"--{option}", pgconc.write(f"{option}.sql", text)]
    return pgconc(*once, *arguments, *options, status=status)
