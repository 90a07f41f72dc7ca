"""The server that both programs are measured against: durable, and on this machine only."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Link = Literal["socket", "tcp", "tls"]


class BenchError(Exception):
    """No figure could be taken."""


def run(*command: str | Path, user: str | None = None) -> str:
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, user=user, cwd="/"
    )
    if result.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def find_programs() -> Path:
    """The folder of the newest PostgreSQL that Debian or Red Hat installed, or else the PATH's."""
    found = [
        *Path("/usr").glob("lib/postgresql/*/bin/initdb"),
        *Path("/usr").glob("pgsql-*/bin/initdb"),
    ]
    if found:
        newest = max(found, key=lambda path: float(path.parts[-3].removeprefix("pgsql-")))
        return newest.parent
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    raise BenchError("PostgreSQL's initdb was not found")


@dataclass(frozen=True)
class Server:
    programs: Path
    folder: Path
    link: Link
    port: int

    @property
    def dsn(self) -> str:
        host = self.folder if self.link == "socket" else "127.0.0.1"
        mode = "require" if self.link == "tls" else "disable"
        return f"host={host} port={self.port} sslmode={mode} user=bench dbname=postgres"

    def sql(self, text: str) -> str:
        script = self.folder / "psql.sql"
        script.write_text(text)
        psql = self.programs / "psql"
        return run(psql, "-XAqt", "--set=ON_ERROR_STOP=1", "-f", script, self.dsn).strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def make_certificate(data: Path, user: str | None) -> None:
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench"
    run(*request.split(), "-keyout", data / "server.key", "-out", data / "server.crt", user=user)


@contextmanager
def running_server(max_connections: int, link: Link) -> Iterator[Server]:
    # libpq's variables could send a connection elsewhere, or change its settings.
    for name in [name for name in os.environ if name.startswith("PG") and name != "PGCONC"]:
        del os.environ[name]
    programs = find_programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    # /tmp is often held in memory, where a commit's flush would cost nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/var/tmp") as name:
        folder = Path(name)
        data = folder / "data"
        if user:
            shutil.chown(folder, user)
        run(
            programs / "initdb",
            "-D",
            data,
            "-U",
            "bench",
            "-A",
            "trust",
            "--locale=C",
            "-E",
            "UTF8",
            user=user,
        )
        control = (programs / "pg_ctl", "-D", data)
        address, port = ("", 5432) if link == "socket" else ("127.0.0.1", free_port())
        options = f"-k {folder} -p {port} -c listen_addresses={address} -c autovacuum=off"
        options += f" -N {max_connections}"
        if link == "tls":
            make_certificate(data, user)
            options += " -c ssl=on"
        try:
            run(*control, "-l", folder / "log", "-o", options, "start", user=user)
            yield Server(programs, folder, link, port)
        finally:
            if (data / "postmaster.pid").exists():
                run(*control, "-m", "immediate", "stop", user=user)
