"""Fixtures for tests that drive the built program against a real PostgreSQL."""

import glob
import itertools
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg2
import pytest

ROOT = Path(__file__).resolve().parent.parent
DEADLINE = 120


def wait_for(condition, what):
    """Returns the first true value of `condition`; the deadline turns a hang into a failure."""
    end = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def as_ordinary_user():
    """Arguments for subprocess. PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    entry = pwd.getpwnam("nobody")
    return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}


def clean_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith("PG") and k != "NO_COLOR"}


class Pgconc:
    """The program, run in a scratch folder with a state directory of its own."""

    def __init__(self, folder):
        self.path = os.path.abspath(os.environ.get("PGCONC", ROOT / "build" / "pgconc"))
        self.folder = folder
        self.environment = clean_environment() | {"XDG_STATE_HOME": str(folder / "state")}
        self.started = []

    def start(self, *arguments, env=None, **options):
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            text=True,
            **(defaults | options),
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        stdout, stderr = process.communicate(timeout=DEADLINE)
        assert process.returncode == status, f"{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *arguments, status=0, **options):
        """Runs to the end, and asserts the exit status."""
        return self.finish(self.start(*arguments, **options), status)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def write(self, name, text):
        """Creates a file where the program runs, and returns its name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def kill_all(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()


class Database:
    def __init__(self, host, name):
        self.host, self.name = host, name
        self.dsn = f"host={host} port=5432 user=postgres dbname={name}"
        self.connections = []
        self.connection = self.connect()

    def connect(self):
        connection = psycopg2.connect(self.dsn)
        connection.autocommit = True
        self.connections.append(connection)
        return connection

    def query(self, sql):
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def value(self, sql):
        return self.query(sql)[0][0]

    def after_set_up(self, table, statement):
        """Runs `statement` once the set-up of `table` is over, when pgconc marks it as its own."""
        self.query(f"""
            CREATE FUNCTION after_set_up() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
              IF '{table}' IN (SELECT object_identity FROM pg_event_trigger_ddl_commands())
              THEN {statement}; END IF;
            END $$;
            CREATE EVENT TRIGGER after_set_up ON ddl_command_end WHEN TAG IN ('COMMENT')
              EXECUTE FUNCTION after_set_up()""")

    def blocked(self):
        """The backends that wait for a lock."""
        rows = self.query("SELECT pid FROM pg_stat_activity WHERE pg_blocking_pids(pid) <> '{}'")
        return [pid for (pid,) in rows]

    def close(self):
        for connection in self.connections:
            connection.close()


def accepts_connections(host):
    try:
        Database(host, "postgres").close()
    except psycopg2.OperationalError:
        return False
    return True


@pytest.fixture(scope="session")
def pg_bin():
    """The folder with initdb, postgres and pgbench; PG_BIN chooses another than the newest."""
    if chosen := os.environ.get("PG_BIN"):
        return Path(chosen)
    installed = glob.glob("/usr/lib/postgresql/*/bin/initdb")
    newest = max(installed, key=lambda path: float(Path(path).parts[4]), default=None)
    return Path(newest or shutil.which("initdb")).parent


@pytest.fixture(scope="session")
def server(pg_bin):
    """A server that stands for a user's own, on a Unix socket. Yields its `postgres` database."""
    folder = Path(tempfile.mkdtemp(prefix="server-for-tests-"))
    user = as_ordinary_user()
    if user:
        os.chown(folder, user["user"], user["group"])
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options = {"cwd": folder, "env": clean_environment()} | quiet | user
    initdb = [pg_bin / "initdb", "-N", "-U", "postgres", "-E", "UTF8", "--locale=C", "data"]
    subprocess.run(initdb, check=True, **options)
    (folder / "data" / "pg_hba.conf").write_text(
        "local all with_password scram-sha-256\nlocal all all trust\n"
    )
    settings = ["--listen_addresses=", "--fsync=off", "--deadlock_timeout=50ms"]
    process = subprocess.Popen(
        [pg_bin / "postgres", "-D", "data", "-k", folder, *settings], **options
    )
    try:
        wait_for(lambda: accepts_connections(folder), "the server to start")
        yield Database(folder, "postgres")
    finally:
        process.send_signal(signal.SIGQUIT)
        process.wait()
        shutil.rmtree(folder)


database_numbers = itertools.count()


@pytest.fixture
def database(server):
    """An empty database on `server`."""
    name = f"test_{next(database_numbers)}"
    server.query(f"CREATE DATABASE {name}")
    created = Database(server.host, name)
    yield created
    created.close()
    server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def pgconc(tmp_path):
    program = Pgconc(tmp_path)
    yield program
    program.kill_all()


@pytest.fixture
def once(database):
    """Arguments for one run at one level on `database`."""
    return ["--dsn", database.dsn, "--repetitions", "1", "--isolation", "read_committed"]
