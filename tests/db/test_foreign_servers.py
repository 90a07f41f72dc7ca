"""Servers as other people run them: locked down, oddly named, and in other languages."""

import json
from urllib.parse import quote

import pytest
from conftest import Server

ROLE = 'Zoë "o\'Neil" @ \\home'
DATABASE = "shöp 'one' \"@two\"/?%41"
SCHEMA = 'Mÿ "app", it\'s @ $$ \\ {0}'
PASSWORD = 's3cr\'et "ü" @x:\\%41#'
ONCE = ["--repetitions", 1, "--isolation", "serializable"]
SMALL = [*ONCE, "--task", "simple_insert", "--threads", 4]


def name(text):
    return '"' + text.replace('"', '""') + '"'


def conninfo(**values):
    escaped = {k: str(v).replace("\\", "\\\\").replace("'", "\\'") for k, v in values.items()}
    return " ".join(f"{key}='{value}'" for key, value in escaped.items())


@pytest.fixture(scope="module")
def managed(pg_bin):
    """As on a managed service: TLS and SCRAM only, for a role with nothing but its own schema."""
    hba = "local all postgres trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
    settings = {"password_encryption": "scram-sha-256", "deadlock_timeout": "50ms"}
    with Server(pg_bin, tls=True, hba=hba, **settings) as server:
        admin = server.database()
        admin.query(f"CREATE ROLE {name(ROLE)} LOGIN PASSWORD $${PASSWORD}$$")
        admin.query(f"CREATE DATABASE {name(DATABASE)}")
        server.admin = server.database(conninfo(x=DATABASE).removeprefix("x="))
        server.admin.query(f"""
            REVOKE ALL ON DATABASE postgres, {name(DATABASE)} FROM PUBLIC;
            GRANT CONNECT ON DATABASE {name(DATABASE)} TO {name(ROLE)};
            REVOKE ALL ON SCHEMA public FROM PUBLIC;
            CREATE SCHEMA {name(SCHEMA)} AUTHORIZATION {name(ROLE)}""")
        server.keywords = {
            "host": "db.test",
            "hostaddr": "127.0.0.1",
            "port": server.port,
            "user": ROLE,
            "dbname": DATABASE,
            "sslmode": "verify-full",
            "sslrootcert": server.certificate,
            "channel_binding": "require",
        }
        server.dsn = conninfo(**server.keywords, password=PASSWORD)
        yield server


@pytest.fixture
def tenant(managed):
    """Arguments for that role's schema, which must be empty again afterwards."""
    yield ["--dsn", managed.dsn, "--schema", SCHEMA]
    managed.admin.query(
        f"DROP SCHEMA {name(SCHEMA)} RESTRICT;"
        f"CREATE SCHEMA {name(SCHEMA)} AUTHORIZATION {name(ROLE)}"
    )


def test_every_small_task_runs_with_no_privilege_beyond_a_schema(pgconc, tenant):
    results = pgconc.json(*tenant, *ONCE, "--task", "classic,patterns", "--clients", 2)
    assert len(results["cells"]) >= 25
    assert all(cell["status"] == "ok" and cell["checks"] for cell in results["cells"])
    assert [note for note in results["notes"] if "needs PostgreSQL" not in note] == []


def test_loading_and_every_style_need_no_more(pgconc, tenant):
    styles = ["--style", "interactive,pipeline,function,batch", "--batch-size", 5]
    results = pgconc.json(*tenant, *ONCE, "--task", "tpcb", "--clients", 2, *styles)
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [2, 2, 2, 10]


def test_the_role_sees_its_own_waits_and_tables(pgconc, tenant):
    pgconc.write("setup.sql", "CREATE TABLE t AS SELECT 1 AS x")
    pgconc.write("s.sql", "UPDATE t SET x = x + 1; SELECT pg_sleep(0.1)")
    script = ["-f", "s.sql", "--setup", "setup.sql", "--sample-interval", "5ms"]
    (cell,) = pgconc.json(*tenant, *ONCE, *script, "--clients", 1, "-t", 3)["cells"]
    assert "PgSleep" in [wait["event"] for wait in cell["waits"]]
    assert [(table["name"], table["rows_written"]) for table in cell["tables"]] == [("t", 3)]


def test_the_other_commands_need_no_more(pgconc, managed, tenant):
    assert pgconc.json("anomalies", "P4", *tenant)["complete"]
    assert pgconc.json("watch", "--dsn", managed.dsn, "--duration", "100ms")["complete"]
    pgconc(*tenant, *SMALL, "--keep-schema", "--rtt", "1ms")
    assert "simple_insert" in pgconc("drop", *tenant).stdout


def test_a_role_that_may_create_no_schema_is_told_to_name_its_own(pgconc, managed):
    assert "--schema" in pgconc("--dsn", managed.dsn, *SMALL, status=1).stderr


def ways_to_name(pgconc, keywords):
    """Yields arguments and an environment."""
    parts = {key: quote(str(value), "") for key, value in keywords.items()}
    place = f"{parts.pop('user')}:{quote(PASSWORD, '')}@{parts.pop('host')}/{parts.pop('dbname')}"
    yield ["--dsn", f"postgresql://{place}?{'&'.join(map('='.join, parts.items()))}"], {}

    rest = {key: value for key, value in keywords.items() if key not in ("user", "dbname")}
    yield ["--dsn", conninfo(**rest), "--user", ROLE, "--db", DATABASE, "--pass", PASSWORD], {}

    fields = ["db.test", str(keywords["port"]), DATABASE, ROLE, PASSWORD]
    line = ":".join(field.replace("\\", "\\\\").replace(":", "\\:") for field in fields)
    (pgconc.folder / pgconc.write("home/.pgpass", line + "\n")).chmod(0o600)
    yield ["--dsn", conninfo(**keywords)], {"PGPASSFILE": "home/.pgpass"}

    lines = [f"{key}={value}\n" for key, value in (keywords | {"password": PASSWORD}).items()]
    services = {"PGSERVICEFILE": pgconc.write("services", "[mine]\n" + "".join(lines))}
    yield ["--dsn", "service=mine"], services
    yield ["--yes"], services | {"PGSERVICE": "mine"}


def test_odd_names_and_passwords_work_however_they_are_given(pgconc, managed, tenant):
    for arguments, env in ways_to_name(pgconc, managed.keywords):
        work = [*SMALL, "--schema", SCHEMA, "--rtt", "0,1ms", "--verbose", "--format", "json"]
        finished = pgconc(*arguments, *work, env=env)
        (target,) = json.loads(finished.stdout)["targets"]
        assert target["name"] == f"{ROLE}@db.test:{managed.port}/{DATABASE}"
        assert "s3cr" not in finished.stdout + finished.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"password": "s3cret"}, "password authentication failed"),
        ({"password": ""}, "no password supplied"),
        ({"sslmode": "disable", "channel_binding": "disable"}, "pg_hba.conf"),
        ({"host": "other.test"}, "does not match host name"),
        ({"dbname": "postgres"}, "CONNECT privilege"),
    ],
)
def test_a_refusal_names_its_cause(pgconc, managed, change, message):
    dsn = conninfo(**managed.keywords | {"password": PASSWORD} | change)
    errors = pgconc("--dsn", dsn, *SMALL, status=1).stderr
    assert message in errors
    assert "s3cr" not in errors


@pytest.fixture(scope="module")
def german(pg_bin):
    """A database in Latin-1, on a server that speaks German."""
    with Server(pg_bin, deadlock_timeout="50ms") as server:
        # Only a locale's name chooses the language, so this one need not be generated.
        (server.folder / "de_DE.UTF-8").symlink_to("/usr/lib/locale/C.utf8")
        server.stop()
        server.environment["LOCPATH"] = str(server.folder)
        server.settings["lc_messages"] = "de_DE.UTF-8"
        server.start()
        server.database().query("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'")
        if "bereit" not in server.log():
            pytest.skip("this PostgreSQL has no translations")
        yield server.database("latin")


def test_conflicts_are_told_apart_in_another_language(pgconc, german):
    # Both clients of a script read before either writes, since each waits for the other's mark.
    pgconc.write(
        "setup.sql",
        "CREATE TABLE t AS SELECT generate_series(0, 1) AS id, 0 AS n;" "CREATE SEQUENCE arrived",
    )
    meet = """SELECT nextval('arrived');
        DO $$ BEGIN WHILE (SELECT last_value FROM arrived) < 2 LOOP PERFORM pg_sleep(0.001);
        END LOOP; END $$;"""
    read, write = "SELECT sum(n) FROM t;", "UPDATE t SET n = n + 1 WHERE id = {};"
    for cause, level, first, second in [
        ("concurrent_update", "repeatable_read", read, write.format(0)),
        ("dependency", "serializable", read, write.format(":client_id")),
        ("deadlock", "read_committed", write.format(":client_id"), write.format("1 - :client_id")),
    ]:
        pgconc.write("s.sql", f"BEGIN; {first} {meet} {second} COMMIT;")
        script = ["-f", "s.sql", "--setup", "setup.sql", "--clients", 2, "--repetitions", 1]
        (cell,) = pgconc.json("--dsn", german.dsn, *script, "--isolation", level)["cells"]
        causes = cell["summary"]["retries_by_cause"]
        assert [key for key, count in causes.items() if count] == [cause]
        assert cell["summary"]["committed"] == 2


def test_anomalies_have_the_same_verdicts_in_another_language(pgconc, german, database):
    def verdicts(dsn):
        anomalies = pgconc.json("anomalies", "--dsn", dsn)["anomalies"]
        return [probe["prevented_by"] for anomaly in anomalies for probe in anomaly["probes"]]

    assert verdicts(german.dsn) == verdicts(database.dsn)


def test_its_messages_arrive_whole_and_in_utf_8(pgconc, german):
    target = ["--dsn", german.dsn, "--schema", "größe"]
    errors = pgconc(*target, *ONCE, "-f", pgconc.write("s.sql", "TABLE tür"), status=1).stdout
    assert "Relation »tür« existiert nicht" in " ".join(errors.split())
    pgconc(*target, *SMALL, "--keep-schema")
    german.query("CREATE VIEW meine AS TABLE größe.simple_insert")
    errors = pgconc("drop", *target, status=1).stderr
    assert "Sicht meine hängt von" in errors.replace("public.", "")
    assert "FEHLER" not in errors and "CASCADE" not in errors
    german.query("DROP VIEW meine")
    pgconc("drop", *target)
