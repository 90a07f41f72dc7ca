"""Dumps from managed services and other versions load, and the copy behaves as the original."""

import json

import pytest
from conftest import Database
from shop import asking, run_client

# As Rails and Supabase write it: with no comments.
PREAMBLE = """SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
"""

MANAGED = """CREATE ROLE clerk;
ALTER ROLE postgres WITH NOSUPERUSER INHERIT CREATEROLE CREATEDB LOGIN;
CREATE SCHEMA public;
CREATE EXTENSION IF NOT EXISTS rds_tools;
CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA heroku_ext;
CREATE EXTENSION IF NOT EXISTS "no_vault" WITH SCHEMA "vault";
COMMENT ON EXTENSION no_vault IS 'secrets';
CREATE TABLE public.people (name heroku_ext.citext, town text);
CREATE VIEW vault.decrypted AS
 SELECT secret FROM vault.secrets;
CREATE MATERIALIZED VIEW public.numbers AS SELECT town::int FROM public.people WITH NO DATA;
COPY vault.secrets (secret) FROM stdin;
it's CLASSIFIED
\\.
COPY public.people (name, town) FROM stdin;
Ann\tCLASSIFIED
\\.
SELECT pg_catalog.setval('sodium.key_id_seq', 1, false);
SELECT * FROM pg_catalog.pg_restore_relation_stats(
\t'version', '180000'::integer, 'schemaname', 'public', 'relname', 'people'
);
CREATE POLICY own ON jobs.job USING (true);
ALTER TABLE jobs.job ENABLE ROW LEVEL SECURITY;
GRANT ALL ON TABLE vault.secrets TO service_role;
GRANT SELECT,MAINTAIN,UPDATE ON TABLE public.people TO clerk;
REFRESH MATERIALIZED VIEW public.numbers;
"""


def test_a_managed_services_dump_loads_with_notes_that_hold_no_rows(pgconc, server):
    check = """SELECT (SELECT count(*) = 1 FROM people),
        has_table_privilege('clerk', 'people', 'UPDATE'),
        upper('é') = 'É', current_setting('is_superuser') = 'on';
        SELECT 'a' < 'B' OR NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en_US')
          AND current_setting('server_version_num')::int < 150000;"""
    load = ["--load", pgconc.write("in.sql", PREAMBLE + MANAGED)]
    result = pgconc(*load, *asking(pgconc, check), "--format", "json")
    assert "without the extensions rds_tools, no_vault" in result.stdout
    assert "in.sql:32: the materialized view public.numbers cannot be refreshed" in result.stdout
    assert "CLASSIFIED" not in result.stdout + result.stderr
    locale = json.loads(result.stdout)["targets"][0]["data"].split(", locale ")[1]
    assert locale in ("en_US.UTF-8", "en-US (ICU)", "C.UTF-8")
    if server.connection.server_version < 170000:
        assert "lacks: the setting transaction_timeout, a way to restore" in result.stdout


@pytest.mark.parametrize(
    ("text", "first", "absent"),
    [
        (
            PREAMBLE + "CREATE EXTENSION IF NOT EXISTS vec;\nCREATE TABLE public.t (v public.vec);",
            "pgconc: in.sql:7: ",
            "loaded without",
        ),
        ("BEGIN;\nDROP TABLE t;\nCREATE TABLE t ();\nCOMMIT;", "pgconc: in.sql:2: ", "aborted"),
        ("BEGIN;\nCREATE TABLE u ();\nDROP TABLE t;\nCOMMIT;", "pgconc: in.sql:3: ", "went on"),
        (
            "CREATE TABLE t (n int);\nINSERT INTO t VALUES ('" + "CLASSIFIED " * 9000 + "');",
            "pgconc: in.sql:2: invalid input syntax for type integer",
            "CLASSIFIED",
        ),
    ],
    ids=["extension in use", "in a transaction", "before a commit", "long row"],
)
def test_a_failed_load_shows_its_first_error_in_few_words(pgconc, text, first, absent):
    result = pgconc("--load", pgconc.write("in.sql", text), "--quiet", status=1)
    assert result.stderr.startswith(first) and len(result.stderr) < 600
    assert absent not in result.stderr


def test_a_plain_dump_in_latin1_keeps_its_encoding_and_its_roles(pgconc, server, pg_bin):
    server.query("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'")
    latin = Database(server.host, "latin")
    latin.query("""CREATE ROLE "rôle"; CREATE TABLE "café" AS SELECT 'é' AS t;
        ALTER TABLE "café" OWNER TO "rôle" """)
    dump = pgconc.write("in.sql", run_client(pg_bin / "pg_dump", latin.dsn))
    latin.query('DROP TABLE "café"; DROP ROLE "rôle"')
    latin.close()
    server.query("DROP DATABASE latin WITH (FORCE)")
    check = """SELECT t = 'é', octet_length(t) = 1, tableowner = 'rôle'
        FROM "café", pg_tables WHERE tablename = 'café';"""
    pgconc("--load", dump, *asking(pgconc, check))


@pytest.fixture
def roles(database, server):
    server.query("""CREATE ROLE readers; CREATE ROLE app IN ROLE readers;
        CREATE ROLE loner NOINHERIT IN ROLE readers; CREATE ROLE auditor BYPASSRLS;
        CREATE ROLE builder LOGIN CREATEDB""")
    yield
    database.query("DROP OWNED BY readers, app, loner, auditor, builder CASCADE")
    server.query("DROP ROLE readers, app, loner, auditor, builder")


@pytest.mark.parametrize("place", ["throwaway", "own"])
def test_policies_give_each_role_the_rows_that_it_has_in_the_source(pgconc, database, roles, place):
    database.query("""
        CREATE TABLE docs AS SELECT generate_series(1, 10) AS id;
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
        CREATE POLICY few ON docs TO readers USING (id <= 3);
        GRANT SELECT ON docs TO readers, loner, auditor;
        CREATE FUNCTION rows_of(who text) RETURNS bigint LANGUAGE plpgsql SET role = none AS $$
          BEGIN PERFORM set_config('role', who, true); RETURN (SELECT count(*) FROM docs);
          END $$""")
    check = """SELECT rows_of('app') = 3, rows_of('loner') = 0, rows_of('auditor') = 10,
        NOT has_table_privilege('app', 'docs', 'DELETE');"""
    assert database.query(check) == [(True,) * 4]
    target = ["--dsn", database.dsn] if place == "own" else []
    pgconc("--copy-from", database.dsn, *target, *asking(pgconc, check))


def test_a_role_that_is_no_superuser_loads_what_it_may_or_is_told_why_not(
    pgconc, database, roles, pg_bin
):
    def load(status):
        dump = pgconc.write("dump", run_client(pg_bin / "pg_dump", "-Fc", database.dsn))
        plan = ["--load", dump, *asking(pgconc, "SELECT count(*) = 1 FROM t;")]
        return pgconc("--dsn", f"{database.dsn} user=builder", *plan, status=status).stderr

    database.query("""CREATE TABLE t AS SELECT 1 AS n; CREATE EXTENSION moddatetime;
        CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
        CREATE EVENT TRIGGER audit ON sql_drop EXECUTE FUNCTION audit()""")
    assert "without the extension moddatetime (the role may not create it)" in load(0)
    database.query(
        "CREATE TRIGGER m BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime()"
    )
    assert '"moddatetime". This needs a superuser' in load(1)
