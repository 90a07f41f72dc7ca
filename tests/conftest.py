"""Fixtures for tests that drive the built program against a real PostgreSQL."""

import glob
import itertools
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg2
import pytest

ROOT = Path(__file__).resolve().parent.parent
DEADLINE = 120


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: needs a core that no other test is using")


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
    def __init__(self, host, name, port=5432):
        self.host, self.name = host, name
        self.dsn = f"host={host} port={port} user=postgres dbname={name}"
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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """A server of a test's own: `with Server(pg_bin, max_connections=20) as server`.

    Its superuser is `postgres`, and its socket and log are in `folder`. With `tcp` it also listens
    on a free loopback port; `tls` implies that, and makes `certificate` for the name db.test.
    `hba` replaces the rules, which trust everyone. Other keywords are settings.
    """

    def __init__(self, pg_bin, *, tcp=False, tls=False, hba=None, env=None, **settings):
        self.pg_bin, self.tls, self.hba = pg_bin, tls, hba
        self.environment = clean_environment() | (env or {})
        self.port = free_port() if tcp or tls else 5432
        listen = "127.0.0.1" if tcp or tls else ""
        self.settings = {"listen_addresses": listen, "ssl": tls, "fsync": "off"} | settings
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="server-for-tests-"))
        self.data = self.folder / "data"
        self.certificate = self.data / "server.crt"
        try:
            if user := as_ordinary_user():
                os.chown(self.folder, user["user"], user["group"])
            self.create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def spawn(self, *command):
        """Starts a program as the server's user, with its output in the log."""
        with open(self.folder / "log", "a") as log:
            options = {"cwd": self.folder, "env": self.environment, "stdout": log, "stderr": log}
            return subprocess.Popen(list(map(str, command)), **options, **as_ordinary_user())

    def run(self, *command):
        assert self.spawn(*command).wait(DEADLINE) == 0, self.log()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def create(self):
        """Fills `data`."""
        self.run(self.pg_bin / "initdb", "-N", "-U", "postgres", "-E", "UTF8", "--locale=C", "data")
        if self.hba:
            (self.data / "pg_hba.conf").write_text(self.hba)
        if self.tls:
            request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
            files = "-subj /CN=db.test -keyout data/server.key -out data/server.crt"
            self.run(*request.split(), *files.split())

    def start(self):
        """Returns once it takes connections. It may follow `stop`."""
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        place = ["-D", "data", "-k", self.folder, "-p", self.port]
        self.process = self.spawn(self.pg_bin / "postgres", *place, *settings)
        wait_for(self.is_ready, "the server to start")

    def is_ready(self):
        assert self.process.poll() is None, self.log()
        try:
            words = (self.data / "postmaster.pid").read_text().split()
        except FileNotFoundError:
            return False
        return words[:1] == [str(self.process.pid)] and words[-1] in ("ready", "standby")

    def stop(self, how=signal.SIGQUIT):
        """SIGQUIT is as a crash, and SIGINT a clean shutdown."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def database(self, name="postgres"):
        """The superuser's connection, on the socket."""
        return Database(self.folder, name, self.port)


def newest_programs():
    installed = glob.glob("/usr/lib/postgresql/*/bin/initdb")
    newest = max(installed, key=lambda path: float(Path(path).parts[4]), default=None)
    return Path(newest or shutil.which("initdb")).parent


@pytest.fixture(scope="session")
def pg_bin():
    """The folder with initdb, postgres and pgbench; PG_BIN chooses another than the newest."""
    return Path(os.environ.get("PG_BIN") or newest_programs())


@pytest.fixture(scope="session")
def server(pg_bin):
    """A server that stands for a user's own, on a Unix socket. Yields its `postgres` database."""
    hba = "local all with_password scram-sha-256\nlocal all all trust\n"
    settings = {"deadlock_timeout": "50ms", "password_encryption": "scram-sha-256"}
    with Server(pg_bin, hba=hba, **settings) as started:
        yield started.database()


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


def open_folder(parent=None):
    folder = Path(tempfile.mkdtemp(dir=parent))
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def scratch():
    """A folder that the server's user can reach, which pytest's own are not."""
    yield from open_folder()


@pytest.fixture
def pgconc(tmp_path):
    program = Pgconc(tmp_path)
    yield program
    program.kill_all()


@pytest.fixture
def once(database):
    """Arguments for one run at one level on `database`."""
    return ["--dsn", database.dsn, "--repetitions", "1", "--isolation", "read_committed"]
