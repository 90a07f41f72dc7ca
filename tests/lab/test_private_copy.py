"""--load and --copy-from: what loads, and what each run then starts from."""

import gzip
import json

import pytest
from conftest import Database
from shop import (
    FROM_THE_START,
    ONE_RUN,
    ROLES,
    SCHEMA,
    asking,
    checkout,
    everything_shared,
    run_client,
)

SETTINGS = """
SELECT current_setting('search_path') = 'sales, stock',
       current_setting('app.motto') = E'it''s;\\nso',
       current_setting('server_encoding') = 'LATIN1';
"""


@pytest.fixture(scope="module")
def shop(server):
    """A live database, with its own encoding, settings and roles."""
    server.query('CREATE ROLE shop_owner; CREATE ROLE "Shop ""app"", 2"')
    server.query("CREATE DATABASE shop TEMPLATE template0 ENCODING 'LATIN1'")
    server.query("""
        ALTER DATABASE shop SET search_path = sales, stock;
        ALTER DATABASE shop SET app.motto = E'it''s;\\nso'""")
    database = Database(server.host, "shop")
    database.query(SCHEMA)
    yield database
    database.close()
    server.query("DROP DATABASE shop WITH (FORCE)")
    server.query(f"DROP ROLE {ROLES}")


@pytest.fixture
def dump(pgconc, shop, pg_bin):
    def write(name, *options):
        run_client(pg_bin / "pg_dump", *options, "-f", pgconc.folder / name, shop.dsn)
        return name

    return write


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_each_run_of_each_level_starts_from_the_rows_of_the_dump(pgconc, dump, form):
    grants = """
        SELECT has_table_privilege('Shop "app", 2', 'stock.items', 'SELECT'),
               relowner = 'shop_owner'::regrole, reltuples = 200, relallvisible > 0
        FROM pg_class WHERE oid = 'sales.orders'::regclass;"""
    plan = [*checkout(pgconc, FROM_THE_START + grants), "-c", 1, "-t", 7, "--repetitions", 2]
    results = pgconc.json("--load", dump("shop.dump", "--format", form), *plan)
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [14, 14, 14]
    assert all(check["ok"] for cell in results["cells"] for check in cell["checks"])
    assert results["targets"][0]["data"].startswith("shop.dump, 250 rows in 2 tables, locale ")
    assert results["environment"]["target_arguments"] == ["--load", "shop.dump"]
    assert "shop.dump, 250 rows in 2 tables" in pgconc("report").stdout
    # Before PostgreSQL 15, only a serializable run by count has these.
    tables = results["cells"][-1]["runs"][1]["tables"]
    assert {table["name"]: table["rows_written"] for table in tables} == {"items": 7, "orders": 7}


@pytest.mark.parametrize(
    "options",
    [["-Fd"], ["-Ft"], ["-Fc", "--clean", "--create"], ["-Fp", "--clean", "--create"]],
    ids=" ".join,
)
def test_a_dump_brings_its_encoding_and_settings_and_leaves_its_source_alone(
    pgconc, dump, shop, server, options
):
    before = everything_shared(server)
    plan = [*ONE_RUN, *checkout(pgconc, FROM_THE_START + SETTINGS)]
    result = pgconc("--dsn", shop.dsn, "--load", dump("shop.dump", *options), *plan)
    assert "warning" not in result.stderr
    assert everything_shared(server) == before
    assert shop.value("SELECT count(*) FROM sales.orders") == 200


def test_a_zipped_dump_loads_from_a_pipe_though_its_locale_is_missing(pgconc, dump):
    text = (pgconc.folder / dump("shop.sql", "--clean", "--create")).read_bytes()
    assert b"LOCALE = 'C'" in text
    pgconc.write("shop.gz", gzip.compress(text.replace(b"LOCALE = 'C'", b"LOCALE = 'xx_XX'")))
    plan = [*ONE_RUN, *checkout(pgconc, FROM_THE_START + SETTINGS)]
    with open(pgconc.folder / "shop.gz") as zipped:
        result = pgconc("--load", "-", *plan, stdin=zipped)
    assert "text sorts in another order" in result.stderr


def test_copy_from_only_reads_a_source_that_the_environment_names(pgconc, shop, server, pg_bin):
    def content():
        lines = run_client(pg_bin / "pg_dump", "--create", shop.dsn).splitlines()
        return [line for line in lines if b"restrict " not in line]

    service = pgconc.write("services", f"[live]\nhost={shop.host}\nuser=postgres\n")
    env = {"PGSERVICEFILE": service, "PGSERVICE": "live", "PGDATABASE": "postgres"}
    before = content(), everything_shared(server)
    next_transaction = "SELECT txid_snapshot_xmax(txid_current_snapshot())"
    first = shop.value(next_transaction)
    plan = [*checkout(pgconc, FROM_THE_START + SETTINGS), "-c", 1, "-t", 5, "--repetitions", 1]
    results = pgconc.json("--copy-from", "shop", *plan, env=env)
    assert results["targets"][0]["throwaway"]
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [5, 5, 5]
    assert shop.value(next_transaction) == first
    assert (content(), everything_shared(server)) == before


def test_a_script_for_psql_loads_with_all_its_commands(pgconc):
    pgconc.write(".psqlrc", "SELECT 1/0;")
    pgconc.write("db/near.sql", "CREATE TABLE near (n int);")
    pgconc.write("here.sql", "CREATE TABLE here (n int);")
    script = r"""
        \set ON_ERROR_STOP on
        \timing
        \echo from psql
        \ir near.sql
        \i here.sql
        \if :{?size} \else \set size 1 \endif
        \if :{?axis} \set size 2 \endif
        SELECT format('CREATE TABLE t%s (n int)', n) FROM generate_series(1, 2) n \gexec
        INSERT INTO t1 SELECT generate_series(1, :size);
        \d+ t1
        CREATE ROLE its_own;
        GRANT SELECT ON t1 TO clerk, its_own;
        ALTER DATABASE :DBNAME SET work_mem = '7MB';
        COPY t2 FROM stdin;"""
    pgconc.write("db/all.sql", script + "\n1\n2\n\\.\n")
    pgconc.write("db/plan.toml", 'load = "all.sql"')
    check = """SELECT (SELECT count(*) FROM t1) = 30, (SELECT sum(n) FROM t2) = 3,
        NOT EXISTS (SELECT FROM near, here), current_setting('work_mem') = '7MB';"""
    plan = ["--config", "db/plan.toml", "-D", "size=30", "-D", "axis=1,2", *asking(pgconc, check)]
    result = pgconc(*plan, "--format", "json", env={"HOME": str(pgconc.folder)})
    assert json.loads(result.stdout)["targets"][0]["data"].startswith(
        "all.sql, 32 rows in 4 tables"
    )
    assert "from psql" not in result.stderr
    assert "it does not get :axis, which has several values" in result.stderr
    assert "no task reads :size" not in result.stderr


def test_a_set_up_and_other_tasks_run_on_top_of_each_clone(pgconc, dump, once):
    pgconc.write("index.sql", "CREATE INDEX ON sales.orders (item); TRUNCATE sales.orders;")
    check = """SELECT count(*) = :committed FROM sales.orders;
        SELECT count(*) = 2 FROM pg_indexes WHERE tablename = 'orders';"""
    load = ["--load", dump("shop.dump", "-Fc"), *once, "-c", 1, "--repetitions", 2]
    result = pgconc(*load, *checkout(pgconc, check), "--setup", "index.sql")
    assert "warning" not in result.stderr
    results = pgconc.json(*load, "--task", "simple_insert,checkout.sql,select_only")
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [2, 2, 2]


def test_cells_get_the_same_inputs_in_a_round(pgconc, once):
    pgconc.write("empty.sql", "CREATE TABLE t (n int);")
    pgconc.write("draw.sql", "\\set n random(1, 1000000000)\nINSERT INTO t VALUES (:n);")
    pgconc.write("show.sql", "SELECT false, n FROM t;")
    plan = ["-f", "draw.sql", "--check", "show.sql", "--isolation", "serializable", "-c", 1]
    first, second = pgconc.json("--load", "empty.sql", *once, *plan, status=3)["cells"]
    assert first["checks"][0]["detail"] == second["checks"][0]["detail"]


def test_the_lab_works_on_a_copy(pgconc, dump):
    check = """SELECT relpersistence = 'u', current_setting('shared_buffers') = '20MB'
        FROM pg_class WHERE relname = 'items';"""
    lab = ["--unlogged", "--replicas", 1, "--set", "shared_buffers=20MB", "--rtt", "1ms"]
    plan = [*ONE_RUN, "--repetitions", 2, *checkout(pgconc, FROM_THE_START + check), *lab]
    (cell,) = pgconc.json("--load", dump("shop.dump", "-Fc"), *plan)["cells"]
    assert cell["summary"]["committed"] == 2


def test_compare_lists_other_data_as_a_difference(pgconc, dump, once):
    for name, options in (("all", []), ("none", ["--schema-only"])):
        file = dump("shop.dump", "-Fc", *options)
        pgconc("--load", file, *once, *asking(pgconc, "SELECT true;"), "-o", f"{name}.json")
    output = pgconc("compare", "all.json", "none.json").stdout
    assert "250 rows" in output and " 0 rows" in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "SELECT 1;\nCREATE EXTENSION no_such_thing;",
            ["in.sql:2: ", "no_such_thing", "Install the extension"],
        ),
        (
            (
                "--\n-- PostgreSQL database dump\n--\n-- Dumped from database version 99.1\n"
                "CREATE TABLE t (n int) WITH (from_the_future);\n"
                "-- PostgreSQL database dump complete\n"
            ),
            ["in.sql:5: ", "comes from PostgreSQL 99"],
        ),
        ("--\n-- PostgreSQL database dump\n--\nCREATE TABLE t ();\n", ["in.sql is cut short"]),
        (
            "CREATE TABLE a ();\nCREATE DATABASE b;\n\\c b\nCREATE TABLE b ();",
            ["creates tables in 2 databases"],
        ),
    ],
    ids=["extension", "newer server", "cut short", "two databases"],
)
def test_a_file_that_cannot_load_is_named_with_the_cause(pgconc, text, message):
    load = ["--load", pgconc.write("in.sql", text)]
    result = pgconc(*load, *asking(pgconc, "SELECT true;"), status=1)
    assert all(part in result.stderr for part in message), result.stderr
    assert result.stdout == ""


def test_an_archive_that_is_cut_short_is_refused(pgconc, dump, once):
    whole = (pgconc.folder / dump("shop.dump", "-Fc", "-Z0")).read_bytes()
    result = pgconc("--load", pgconc.write("cut.dump", whole[:-200]), *once, status=1)
    assert "cut.dump: " in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--load", "nowhere.sql"], "--load: cannot read nowhere.sql"),
        (["--load", "."], "it has no toc.dat"),
        (["--load", "postgres://me:secret@/shop"], "give it to --copy-from"),
        (["--load", "in.sql", "--copy-from", "shop"], "not both"),
        (["--load", "-", "-f", "-"], "cannot also be read by --file"),
        (["--load", "in.sql", "-o", "in.sql"], "in.sql"),
        (["--load", "in.sql", "--dsn", "a", "--admin-dsn", "b"], "through a pooler"),
        (["--copy-from", ""], "the value is empty"),
        (["--copy-from", "service=none"], "none"),
    ],
)
def test_bad_options_are_refused_before_anything_is_loaded(pgconc, arguments, message):
    pgconc.write("in.sql", "SELECT 1;")
    result = pgconc(*arguments, "--dry-run", status=2)
    assert message in result.stderr and "secret" not in result.stderr


def test_a_dry_run_loads_nothing(pgconc):
    pgconc("--load", pgconc.write("in.sql", "\\! touch loaded"), "--dry-run")
    assert not (pgconc.folder / "loaded").exists()
