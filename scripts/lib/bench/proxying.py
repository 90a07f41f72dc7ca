"""The latency that the SQL proxy adds when it only forwards, as it does in a benchmark."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from programs import observe, tps_of
from rounds import Round, Sample
from server import BenchError, free_port

SHOP = Path(__file__).resolve().parents[3] / "examples" / "shop"


@contextmanager
def running(
    command: list[str | Path], is_ready: Callable[[], bool], user: str | None = None
) -> Iterator[None]:
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd="/", user=user) as process,
    ):
        try:
            while not is_ready():
                if process.poll() is not None:
                    log.seek(0)
                    raise BenchError(f"{command[0]} failed:\n{log.read()}")
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def proxy(round_: Round) -> Iterator[Sample]:
    """the latency that the proxy of record adds, against what PgBouncer adds"""
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/var/tmp") as name:
        yield from measure_in(Path(name), round_)


def measure_in(folder: Path, round_: Round) -> Iterator[Sample]:
    folder.chmod(0o777)
    (folder / "select.sql").write_text("SELECT 1")
    url = folder / "url"
    # The traffic has a proxy that only forwards. This one gives its address away, and waits.
    traffic = f'echo "$DATABASE_URL" >{url}.new && mv {url}.new {url} && sleep 1000'
    record: list[str | Path] = [os.environ["PGCONC"], "record", "--data-dir", folder]
    record += ["--load", SHOP / "shop.sql"]
    record += ["--app", SHOP / "app.py", "--traffic", traffic, "-o", folder / "recording"]

    def microseconds(dsn: str, clients: int) -> float:
        load = f"-n -M extended -c {clients} -t {4_000 // clients} -f {folder}/select.sql"
        pgbench = observe(round_.server.programs / "pgbench", *load.split(), dsn)
        return 1e6 * clients / tps_of(pgbench)

    with running(record, url.exists):
        ours = url.read_text().strip()
        role, database = ours.split(":")[1].strip("/"), ours.split("/")[-1]
        (socket,) = folder.glob("**/.s.PGSQL.*[0-9]")
        direct = f"host={socket.parent} port={socket.suffix[1:]} user={role} dbname={database}"
        port = free_port()
        (folder / "ini").write_text(
            f"[databases]\npool = {direct}\n[pgbouncer]\nauth_type = any\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir = {folder}\n"
        )
        theirs = f"host=127.0.0.1 port={port} user={role} dbname=pool sslmode=disable"
        pgbouncer = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        is_listening = (folder / f".s.PGSQL.{port}").exists
        with running(
            [pgbouncer, folder / "ini"], is_listening, socket.owner() if os.geteuid() == 0 else None
        ):
            for clients, words in (1, "1 client"), (16, "16 clients"):
                least = microseconds(direct, clients)
                own, other = round_.both(
                    partial(microseconds, ours, clients), partial(microseconds, theirs, clients)
                )
                figure = f"added latency, {words}"
                yield Sample(figure, "µs", own - least, other - least, "<=", 1.0)
