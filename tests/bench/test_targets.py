"""Several servers in one plan, and servers that lack parts of PostgreSQL."""

import contextlib
import select
import socket
import threading

import pytest
from conftest import Database

INSERTS = ["--task", "simple_insert", "-j", "2", "--connections", "2"]
QUICK = ["--repetitions", "1", "--isolation", "read_committed", *INSERTS]


def test_repeated_dsns_are_interleaved_and_labelled_by_what_differs(pgconc, server, database):
    other = Database(server.host, "template1")
    other.close()
    both = ["--dsn", database.dsn + " password=hush", "--dsn", other.dsn]
    done = pgconc(*both, *QUICK, "--repetitions", 2, "--baseline", "template1", "--keep-schema")
    runs = [line.split(", ")[1].split(":")[0] for line in done.stderr.splitlines() if "/4]" in line]
    assert [set(runs[:2]), set(runs[2:])] == [{database.name, "template1"}] * 2
    assert "Against template1" in done.stdout
    results = pgconc.json("report")
    assert [target["label"] for target in results["targets"]] == [database.name, "template1"]
    assert "hush" not in str(results)
    assert database.value("SELECT count(*) FROM pgconc.simple_insert") == 2
    assert pgconc("drop", *both).stdout.count('Dropped schema "pgconc"') == 2
    assert "takes one server" in pgconc("anomalies", *both, status=2).stderr


def test_two_ways_to_one_database_share_its_tables(pgconc, database):
    results = pgconc.json("--dsn", database.dsn, "--dsn", database.dsn, *QUICK)
    assert [cell["conditions"]["target"] for cell in results["cells"]] == ["server #1", "server #2"]
    assert [cell["summary"]["committed"] for cell in results["cells"]] == [2, 2]
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_each_installation_gets_a_cluster_of_its_own(pgconc, pg_bin, scratch, server):
    # A second installation, whose server can be told from the first's.
    (scratch / "initdb").symlink_to(pg_bin / "initdb")
    (scratch / "postgres").write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo "postgres (PostgreSQL) 99.1"\n'
        f'exec {pg_bin}/postgres "$@" -c work_mem=99MB\n'
    )
    (scratch / "postgres").chmod(0o755)
    script = pgconc.write("s.sql", "SELECT 1 / (current_setting('work_mem') = '99MB')::int;")
    given = [*QUICK[:4], "-f", script, "-j", 1, "--pg-bin", f"{pg_bin},{scratch}"]
    cells = pgconc.json(*given, status=1)["cells"]
    assert [(cell["conditions"]["target"], cell["status"]) for cell in cells] == [
        (f"pg{server.connection.server_version // 10000}", "failed"),
        ("pg99", "ok"),
    ]


@contextlib.contextmanager
def rewriting(database, folder, replacements):
    """A socket in `folder` that leads to the server, and replaces text of the same length."""

    def pass_on(client):
        with client, socket.socket(socket.AF_UNIX) as upstream, contextlib.suppress(OSError):
            upstream.connect(f"{database.host}/.s.PGSQL.5432")
            while True:
                source = select.select([client, upstream], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                for old, new in replacements.items() if source is client else ():
                    data = data.replace(old.encode(), new.ljust(len(old)).encode())
                (upstream if source is client else client).sendall(data)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=pass_on, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(f"{folder}/.s.PGSQL.5432", family=socket.AF_UNIX) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"host={folder} user=postgres dbname={database.name}"
        listener.shutdown(socket.SHUT_RDWR)


def test_a_level_that_the_server_replaces_or_refuses_is_reported_so(pgconc, database, scratch):
    levels = {"LEVEL read committed": "LEVEL serializable", "LEVEL repeatable": "LEVEL unheard_of"}
    script = "SELECT 1 / (current_setting('transaction_isolation') = 'serializable')::int;"
    with rewriting(database, scratch, levels) as dsn:
        done = pgconc("--dsn", dsn, "-f", pgconc.write("s.sql", script), "-j", 1)
    replaced, refused, plain = pgconc.json("report")["cells"]
    assert replaced["conditions"]["isolation"] == "read_committed"
    assert replaced["isolation"] == plain["isolation"] == "serializable"
    assert refused["status"] == "skipped" and "refuses repeatable read" in refused["error"]
    assert "read committed: really ran at serializable" in done.stdout


@pytest.mark.parametrize(
    ("asked", "given", "labelled"),
    [
        ("read committed", "serializable", "repeatable_read"),
        ("repeatable read", "read committed", "read_committed"),
    ],
)
def test_a_level_is_judged_by_its_snapshots_and_not_by_its_name(
    pgconc, database, scratch, asked, given, labelled
):
    lies = {f"LEVEL {asked}": f"LEVEL {given}", "SHOW transaction_isolation": f"SELECT '{asked}'"}
    script = ["-f", pgconc.write("s.sql", "SELECT 1"), "-j", 1, "--repetitions", 1]
    objects = database.value("SELECT count(*) FROM pg_depend")
    with rewriting(database, scratch, lies) as dsn:
        # The load's way in decides, whatever the other shows.
        for admin in ([], ["--admin-dsn", database.dsn]):
            level = ["--isolation", asked.replace(" ", "_")]
            assert (
                pgconc.json("--dsn", dsn, *admin, *script, *level)["cells"][0]["isolation"]
                == labelled
            )
    assert database.value("SELECT count(*) FROM pg_depend") == objects


def test_a_server_that_tells_its_effective_level_is_believed(pgconc, database, once):
    database.query("""CREATE FUNCTION pg_catalog.yb_get_effective_transaction_isolation_level()
                      RETURNS text LANGUAGE sql AS $$ SELECT 'repeatable read' $$""")
    done = pgconc(*once, "-f", pgconc.write("s.sql", "SELECT 1"), "-j", 1)
    assert "really ran at repeatable read" in done.stdout


def test_a_server_without_the_catalogs_still_runs_and_is_left_clean(pgconc, database, scratch):
    missing = "pg_stat pg_settings pg_locks pg_depend pg_roles advisory pg_identify pg_current_wal"
    missing += " pg_partition 'fsync' plan_cache_mode FREEZE"
    gone = {name: name[:2] + "X" + name[3:] for name in missing.split()}
    gone["SELECT version()"] = "SELECT 'Othr v1'"
    database.query("CREATE TABLE public.simple_insert (mine int)")
    with rewriting(database, scratch, gone) as dsn:
        tasks = ["--task", "update_random_row_indexed,counter_advisory_lock,tpcb"]
        done = pgconc("--dsn", dsn, *QUICK, *tasks, "--repetitions", 2)
    results = pgconc.json("report")
    assert [(cell["status"], cell["summary"]["committed"]) for cell in results["cells"]] == [
        ("ok", 4),
        ("ok", 4),
        ("skipped", 0),
        ("ok", 4),
    ]
    assert done.stdout.splitlines()[0].endswith(f"/{database.name}, Othr v1")
    assert results["targets"][0]["fsync"] is None
    notes = " ".join(results["notes"])
    for subject in ("advisory locks", "Waits are not sampled", "pgconc drop", "settings"):
        assert subject in notes
    assert database.value("SELECT to_regnamespace('pgconc')") is None
    assert database.value("SELECT count(*) FROM simple_insert") == 0
