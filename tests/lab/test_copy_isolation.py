"""A private copy reaches nothing outside itself."""

import gzip

import pytest
from conftest import Server
from shop import ONE_RUN, asking, run_client

# libpq's variables cannot stop a connection that sets these itself.
OWN_MODES = {"gssencmode": "disable", "target_session_attrs": "any"}


class Live:
    """A production server, which counts the connections that it gets."""

    def __init__(self, server):
        self.server = server
        self.tcp = {"host": "127.0.0.1", "port": server.port, "dbname": "postgres"} | OWN_MODES
        self.dsn = " ".join(f"{key}={value}" for key, value in self.tcp.items()) + " user=postgres"
        self.socket_dsn = f"{self.dsn} host={server.folder}"

    def connections(self):
        return self.server.log().count("connection received")

    def foreign_server(self):
        options = ", ".join(f"{key} '{value}'" for key, value in self.tcp.items())
        return f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER live FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options});
            CREATE USER MAPPING FOR PUBLIC SERVER live OPTIONS (user 'postgres');"""

    def application(self):
        return f"""{self.foreign_server()}
            CREATE EXTENSION dblink;
            CREATE TABLE orders (id int) PARTITION BY RANGE (id);
            CREATE TABLE recent PARTITION OF orders FOR VALUES FROM (100) TO (200);
            CREATE FOREIGN TABLE old PARTITION OF orders FOR VALUES FROM (0) TO (100) SERVER live;
            INSERT INTO orders VALUES (100);
            CREATE FUNCTION call(dsn text) RETURNS text LANGUAGE plpgsql
              AS $$ BEGIN RETURN public.dblink_exec(dsn, 'INSERT INTO old VALUES (1)'); END $$;
            CREATE MATERIALIZED VIEW by_function AS SELECT public.call('{self.socket_dsn}');
            CREATE MATERIALIZED VIEW by_table AS TABLE old;
            CREATE VIEW by_link AS SELECT * FROM dblink('{self.dsn}', 'TABLE old') AS t(id int);
            CREATE FUNCTION fails(statement text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
              EXECUTE statement; RETURN false;
            EXCEPTION WHEN OTHERS THEN RETURN true; END $$;"""

    def attempts(self):
        return f"""SELECT fails('INSERT INTO old VALUES (2)'), fails('TABLE by_link'),
            fails($$SELECT call('{self.dsn}')$$), fails($$SELECT call('{self.socket_dsn}')$$),
            (SELECT count(*) = 1 FROM orders WHERE id >= 100);"""


@pytest.fixture(scope="module")
def production(pg_bin):
    with Server(pg_bin, tcp=True, log_connections="on") as server:
        database = server.database()
        database.query("CREATE TABLE old (id int)")
        database.close()
        yield Live(server)


@pytest.mark.parametrize(
    ("form", "place"),
    [("plain", "throwaway"), ("gzip", "own"), ("directory", "own"), ("database", "own")],
)
def test_neither_the_load_nor_a_script_reaches_live_data(
    pgconc, production, database, pg_bin, form, place
):
    database.query(production.application())
    source = ["--load", pgconc.folder / "dump"]
    if form == "database":
        source = ["--copy-from", database.dsn]
    elif form == "gzip":
        pgconc.write("dump", gzip.compress(run_client(pg_bin / "pg_dump", database.dsn)))
    else:
        run_client(pg_bin / "pg_dump", "--format", form, "-f", source[1], database.dsn)
    if form == "plain":
        # By the server, by a program that the server starts, and by one that psql starts.
        psql = f'{pg_bin}/psql -X "{production.dsn} options=-cjit=off" -c ""'
        with open(source[1], "a") as dump:
            dump.write(f"""SET search_path = public; {production.attempts()}
                COPY (SELECT WHERE false) TO PROGRAM '! {psql}';
                \\! {psql} 2>/dev/null\n""")
    before = production.connections()
    target = ["--dsn", database.dsn] if place == "own" else []
    result = pgconc(*source, *target, *asking(pgconc, production.attempts()))
    assert production.connections() == before
    assert "its 1 foreign table" in result.stderr


@pytest.mark.parametrize("way", ["mapping", "dblink", "subscription", "program"])
def test_a_set_up_cannot_open_a_way_out_of_a_copy_on_a_users_server(
    pgconc, production, database, pg_bin, scratch, way
):
    link = production.dsn
    set_up, cause = {
        "mapping": (production.foreign_server(), "refuses CREATE USER MAPPING"),
        "dblink": (
            f"""SET session_replication_role = replica;
            DO $$ BEGIN EXECUTE 'CREATE EXTENSION dblink'; END $$;
            SELECT dblink_connect('{link}');""",
            "dblink. Remove it, or use the throwaway cluster",
        ),
        "subscription": (
            f"CREATE SUBSCRIPTION s CONNECTION '{link}' PUBLICATION p WITH (create_slot = false);",
            "refuses CREATE SUBSCRIPTION",
        ),
        "program": (
            f"""CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE FOREIGN TABLE f (t text) SERVER files OPTIONS (program 'touch {scratch}/ran');
            TABLE f;""",
            "has no handler",
        ),
    }[way]
    dump = pgconc.write("dump", run_client(pg_bin / "pg_dump", "-Fc", database.dsn))
    files = ["--setup", pgconc.write("s.sql", set_up), "-f", pgconc.write("f.sql", "SELECT 1;")]
    before = production.connections()
    result = pgconc("--dsn", database.dsn, "--load", dump, *files, *ONE_RUN, status=1)
    assert cause in result.stderr
    assert production.connections() == before and not list(scratch.iterdir())
