"""A real PgBouncer in front of a test's database."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from conftest import as_ordinary_user, wait_for

POOL = 6
PROGRAM = os.environ.get("PGBOUNCER") or shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"


def carries_prepared_statements():
    version = subprocess.check_output([PROGRAM, "--version"], text=True).split()[1]
    return [int(part) for part in version.split(".")[:2]] >= [1, 21]


def is_listening(path):
    """A socket's file is there a moment before it takes connections."""
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


@contextlib.contextmanager
def pool_before(database, mode, size=POOL, **settings):
    """Yields the DSN of the pool."""
    # With no reset between clients, whatever pgconc leaves behind stays to be found.
    settings = {"server_reset_query": "", "auth_type": "any", "listen_port": 6432} | settings
    if carries_prepared_statements():
        settings.setdefault("max_prepared_statements", 100)
    with tempfile.TemporaryDirectory(prefix="pooler-") as name:
        folder = Path(name)
        folder.chmod(0o777)
        place = f"host={database.host} dbname={database.name} user=postgres"
        (folder / "ini").write_text(
            f"[databases]\npool = {place} pool_mode={mode} pool_size={size}\n[pgbouncer]\n"
            f"unix_socket_dir = {folder}\n"
            + "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        quiet = {"stderr": subprocess.DEVNULL, "cwd": folder}
        process = subprocess.Popen([PROGRAM, "ini"], **quiet, **as_ordinary_user())
        try:
            wait_for(lambda: is_listening(folder / ".s.PGSQL.6432"), "PgBouncer to start")
            yield f"host={folder} port=6432 user=postgres dbname=pool"
        finally:
            process.kill()
            process.wait()
