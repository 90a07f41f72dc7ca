"""Real logs, of real applications, for the tests of `pgconc import`."""

import itertools
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from conftest import DEADLINE, ROOT, Server, clean_environment, wait_for

APPLICATIONS = Path(__file__).parent / "applications"
SUFFIXES = {"stderr": "log", "csvlog": "csv", "jsonlog": "json"}
numbers = itertools.count()


def run(*command, **environment):
    options = {"capture_output": True, "text": True, "timeout": DEADLINE, "check": False}
    done = subprocess.run(list(map(str, command)), env=clean_environment() | environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


class LoggingServer(Server):
    """Writes its log in every format that its version has."""

    def __init__(self, pg_bin, **settings):
        version = int(re.search(r"\d+", run(pg_bin / "postgres", "--version"))[0])
        self.formats = list(SUFFIXES)[: 3 if version >= 15 else 2]
        logging = {
            "logging_collector": "on",
            "log_destination": ",".join(self.formats),
            "log_filename": "all.log",
            "log_rotation_size": 0,
            "log_rotation_age": 0,
            "deadlock_timeout": "20ms",
        }
        super().__init__(pg_bin, tcp=True, **(logging | settings))

    def new_database(self, setup=None):
        """Its own connection is older than any setting of `capture`, so it is never logged."""
        name = f"app_{next(numbers)}"
        admin = self.database()
        admin.query(f"CREATE DATABASE {name}")
        admin.close()
        database = self.database(name)
        if setup:
            database.query(setup)
        return database

    def capture(self, database, application, folder, **settings):
        """Calls `application`, and returns its result and a log of that call in each format."""
        for name, value in (settings or {"log_statement": "all"}).items():
            database.query(f"ALTER DATABASE {database.name} SET {name} = '{value}'")
        starts = self.ends_of_logs(database)
        result = application()
        ends = self.ends_of_logs(database)
        database.query(f"ALTER DATABASE {database.name} RESET ALL")
        logs = {name: folder / f"postgresql.{SUFFIXES[name]}" for name in self.formats}
        for name, path in logs.items():
            path.write_bytes(self.written(name)[starts[name] : ends[name]])
        return result, logs

    def written(self, name):
        path = self.data / "log" / f"all.{SUFFIXES[name]}"
        return path.read_bytes() if path.exists() else b""

    def ends_of_logs(self, database):
        """The collector writes in order, so all that came before a mark is there with it."""
        mark = f"mark {next(numbers)}."
        database.query(f"DO $$ BEGIN RAISE LOG '%', 'mark ' || '{mark[5:]}'; END $$")

        def end_of_mark(name):
            found = re.search(re.escape(mark).encode() + b".*\n", self.written(name))
            return found and found.end()

        return {name: wait_for(lambda n=name: end_of_mark(n), "the log") for name in self.formats}


def run_shop(database, *arguments):
    packages = ROOT / "build-python"
    assert (packages / "sqlalchemy").is_dir(), "scripts/test installs SQLAlchemy"
    script = APPLICATIONS / "shop.py"
    return run(sys.executable, script, database.dsn, *arguments, PYTHONPATH=str(packages))


@dataclass
class Shop:
    database: object
    logs: dict  # by format
    dump: Path
    committed: dict  # by the name of its script


def capture_shop(server, folder, each=100):
    """Runs applications/shop.py on a `LoggingServer`, and then dumps its database.

    The lost update is in update_products_insert_orders.sql, the write skew in update_wallets.sql,
    and the deadlock in update_gift_cards.sql.
    """
    scripts = {
        "buy": "update_products_insert_orders.sql",
        "withdraw": "update_wallets.sql",
        "move_credit": "update_gift_cards.sql",
        "sign_up": "insert_customers.sql",
        "browse": "select_products.sql",
    }
    database = server.new_database()
    run_shop(database, "create")
    output, logs = server.capture(database, lambda: run_shop(database, "run", each), folder)
    dump = folder / "shop.dump"
    run(server.pg_bin / "pg_dump", "--format=custom", "--file", dump, database.dsn)
    committed = {scripts[kind]: count for kind, count in json.loads(output).items()}
    return Shop(database, logs, dump, committed)


def weights_in(folder):
    found = re.findall(r'^  "(.*)@(\d+)",$', (folder / "pgconc.toml").read_text(), re.MULTILINE)
    return {name: int(weight) for name, weight in found}


def files_in(folder):
    """The scripts and their values."""
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in (".sql", ".csv")
    }


def replay(pgconc, folder, database, *options, status=0):
    """Runs an import in place, in every protocol, and requires that no transaction fails."""
    for script in folder.glob("*.sql"):
        # A written log has 100 ms between its statements.
        script.write_bytes(re.sub(rb"(?m)^\\sleep .*", b"", script.read_bytes()))
    plan = ["-M", "prepared,extended,simple", "--isolation", "read_committed", "--repetitions", 1]
    load = ["--clients", 2, "--transactions", 40, "--rate", 100_000]
    config = ["--config", folder / "pgconc.toml", "--dsn", database.dsn, "--yes"]
    results = pgconc.json(*config, *plan, *load, *options, status=status)
    for cell in results["cells"]:
        summary = cell["summary"]
        assert summary["committed"] + summary["rolled_back"] == 80, summary
    return results
