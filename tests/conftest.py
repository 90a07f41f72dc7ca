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
# pg_locks shows one moment, which a call of pg_blocking_pids for each backend does not. Any two
# inserts may meet on the lock that extends a table.
BLOCKED = "SELECT pid FROM pg_locks WHERE NOT granted AND locktype <> 'extend'"
CERTIFIED = {
    "tls": True,
    "hba": "local all all trust\nhostssl all all 127.0.0.1/32 cert\n",
    "ssl_ca_file": "client.crt",
}
# Runs a test without encryption, and with verify-full and a client certificate on each version.
each_encryption = pytest.mark.parametrize("tls_version", [None, "TLSv1.2", "TLSv1.3"])


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: needs a core that no other test is using")


def wait_for(condition, what):
    """Returns the first true value of `condition`; the deadline turns a hang into a failure."""
    end = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def await_polls(database, count):
    """Returns once pgconc's sampler has been seen to begin `count` more polls."""
    polls = set()

    def enough():
        sql = "SELECT query_start FROM pg_stat_activity WHERE query = 'EXECUTE pgconc_activity'"
        polls.update(database.query(sql))
        return len(polls) > count

    wait_for(enough, "polls")


def as_ordinary_user():
    """Arguments for subprocess. PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    entry = pwd.getpwnam("nobody")
    return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}


def clean_environment():
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PG") and name not in ("NO_COLOR", "COLUMNS")
    }


class Pgconc:
    """The program, run in a scratch folder with a state directory of its own."""

    def __init__(self, folder):
        self.path = os.path.abspath(os.environ.get("PGCONC", ROOT / "build" / "pgconc"))
        self.folder = folder
        self.environment = clean_environment() | {"XDG_STATE_HOME": str(folder / "state")}
        # Other tests keep the machine busy, and must change neither a report nor its runs.
        self.environment["PGCONC_IGNORE_NOISE"] = "1"
        self.started = []
        self.added = []  # to the options of each benchmark

    def start(self, *arguments, env=None, **options):
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        if arguments and str(arguments[0]).startswith("-"):
            arguments = [*arguments, *self.added]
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
    def __init__(self, host, name, port=5432, tls_version=None):
        """With a `tls_version`, `host` is the folder of a `Server(**CERTIFIED)`."""
        self.host, self.name, self.port, self.tls_version = host, name, port, tls_version
        self.dsn = f"host={host} port={port} user=postgres dbname={name}"
        if tls_version:
            self.dsn += f""" host=db.test hostaddr=127.0.0.1 gssencmode=disable sslmode=verify-full
                sslrootcert={host}/data/server.crt
                sslcert={host}/data/client.crt sslkey={host}/data/client.key
                ssl_min_protocol_version={tls_version} ssl_max_protocol_version={tls_version}"""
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
        name = "after_" + table.replace(".", "_")
        self.query(f"""
            CREATE FUNCTION {name}() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
              IF '{table}' IN (SELECT object_identity FROM pg_event_trigger_ddl_commands())
              THEN {statement}; END IF;
            END $$;
            CREATE EVENT TRIGGER {name} ON ddl_command_end WHEN TAG IN ('COMMENT')
              EXECUTE FUNCTION {name}()""")

    def make_overlap(self, table, connections=10):
        """Makes the first transactions of each run overlap, however the machine schedules them.

        None writes to pgconc's `table` until all have come that far, or wait for a lock.
        """
        self.query(f"""
            CREATE SEQUENCE IF NOT EXISTS writers;
            CREATE OR REPLACE FUNCTION gather() RETURNS trigger LANGUAGE plpgsql
            SET jit = off  -- a task's enable_seqscan=off would have these queries compiled
            AS $$ BEGIN
              IF nextval('public.writers') > {connections} THEN RETURN NEW; END IF;
              WHILE (SELECT last_value FROM public.writers)
                  + (SELECT count(*) FROM ({BLOCKED}) AS blocked) < {connections}
              LOOP PERFORM pg_sleep(0.001); END LOOP;
              PERFORM setval('public.writers', {connections});
              RETURN NEW;
            END $$""")
        self.after_set_up(
            f"pgconc.{table}",
            f"""PERFORM setval('public.writers', 1, false);
            CREATE TRIGGER gather BEFORE INSERT OR UPDATE ON pgconc.{table}
              FOR EACH ROW EXECUTE FUNCTION public.gather()""",
        )

    def blocked(self):
        """The backends that wait for a lock."""
        return [pid for (pid,) in self.query(BLOCKED)]

    def close(self):
        for connection in self.connections:
            connection.close()


def reserve_port():
    """While this socket is open its port is given to nobody else, yet a server can listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


class Server:
    """A server of a test's own: `with Server(pg_bin, max_connections=20) as server`.

    Its superuser is `postgres`, and its socket and log are in `folder`. With `tcp` it also listens
    on a free loopback port; `tls` implies that, and makes `certificate` for the name db.test.
    `hba` replaces the rules, which trust everyone. Other keywords are settings.
    """

    def __init__(self, pg_bin, *, tcp=False, tls=False, hba=None, env=None, **settings):
        self.pg_bin, self.tls, self.hba = pg_bin, tls, hba
        self.environment = clean_environment() | (env or {})
        self.reservation = reserve_port() if tcp or tls else None
        self.port = self.reservation.getsockname()[1] if self.reservation else 5432
        listen = "127.0.0.1" if tcp or tls else ""
        # Work that the server starts by the clock would get into the counters that tests read.
        quiet = {"autovacuum": "off", "checkpoint_timeout": "1d"}
        self.settings = {"listen_addresses": listen, "ssl": tls, "fsync": "off"} | quiet | settings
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
        if self.reservation:
            self.reservation.close()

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
            for side, name in (("server", "db.test"), ("client", "postgres")):
                files = f"-subj /CN={name} -keyout data/{side}.key -out data/{side}.crt"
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

    def database(self, name="postgres", tls_version=None):
        """The superuser's connection: on the socket, or else over TLS."""
        return Database(self.folder, name, self.port, tls_version)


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


@pytest.fixture(scope="session")
def certified_server(pg_bin):
    with Server(pg_bin, **CERTIFIED) as started:
        yield started.database()


@pytest.fixture
def tls_version():
    """None, unless the test has it as a parameter."""


database_numbers = itertools.count()


@pytest.fixture
def database(request, server, tls_version):
    """An empty database on `server`, or on `certified_server` if there is a `tls_version`."""
    if tls_version:
        server = request.getfixturevalue("certified_server")
    name = f"test_{next(database_numbers)}"
    server.query(f"CREATE DATABASE {name}")
    created = Database(server.host, name, server.port, tls_version)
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


@pytest.fixture(params=["direct", "libpq"])
def each_transport(request, pgconc):
    """Runs a test twice. The direct transport is the default."""
    if request.param == "libpq":
        pgconc.added = ["--transport", "libpq"]


@pytest.fixture
def once(database):
    """Arguments for one run at one level on `database`."""
    return ["--dsn", database.dsn, "--repetitions", "1", "--isolation", "read_committed"]
