"""How fast `pgconc import` reads a large log, and in how much memory."""

import csv
import io
import json
import os
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from programs import observe
from rounds import Round, Sample
from server import BenchError

SESSIONS = 50
TIME = "2025-03-01 14:00:00.000 UTC"
COLUMNS = ", ".join(f"products.{name} AS products_{name}" for name in ("id", "name", "stock"))

Entry = tuple[str, str]  # a message and its detail


def pasted(draw: random.Random) -> list[Entry]:
    """Short statements with literals, as pgbench and psycopg2 send."""
    account, delta = draw.randrange(10**7), draw.randint(-5000, 5000)
    statements = [
        "BEGIN;",
        f"UPDATE accounts SET balance = balance + {delta} WHERE id = {account};",
        f"SELECT balance FROM accounts WHERE id = {account};",
        f"INSERT INTO history (account, delta, at) VALUES ({account}, {delta}, now());",
        "END;",
    ]
    return [(f"statement: {sql}", "") for sql in statements]


def bound(draw: random.Random) -> list[Entry]:
    """Longer ones with parameters, as an ORM sends, in 150 shapes."""
    product = f"parameters: $1 = '{draw.randrange(10**5)}'"
    table = f"orders_{draw.randrange(150)}"
    return [
        ("statement: BEGIN", ""),
        (
            f"execute _pg3_0: SELECT {COLUMNS}\nFROM products\nWHERE products.id = $1::INTEGER",
            product,
        ),
        (
            f"execute _pg3_1: INSERT INTO {table} (product_id, email) "
            f"VALUES ($1::INTEGER, $2::VARCHAR) RETURNING {table}.id",
            f"{product}, $2 = 'user{draw.getrandbits(40)}@example.com'",
        ),
        ("statement: COMMIT", ""),
    ]


def as_stderr(pid: int, entry: Entry) -> str:
    labelled = zip(("LOG", "DETAIL"), entry, strict=True)
    lines = [f"{TIME} [{pid}] {label}:  {text}" for label, text in labelled if text]
    return "".join(line.replace("\n", "\n\t") + "\n" for line in lines)


def as_csvlog(pid: int, entry: Entry) -> str:
    session = [TIME, "me", "shop", pid, "[local]", f"67c3.{pid:x}", 1, "idle", TIME, "3/1", 0]
    text = io.StringIO()
    row = [*session, "LOG", "00000", *entry, *[""] * 7, "shop", "client backend", "", 0]
    csv.writer(text, lineterminator="\n").writerow(row)
    return text.getvalue()


def as_jsonlog(pid: int, entry: Entry) -> str:
    session = {"user": "me", "dbname": "shop", "pid": pid, "session_id": f"67c3.{pid:x}"}
    message = {"error_severity": "LOG", "message": entry[0], "detail": entry[1]}
    return json.dumps({"timestamp": TIME} | session | message, separators=(",", ":")) + "\n"


FORMATS = {"stderr": as_stderr, "csvlog": as_csvlog, "jsonlog": as_jsonlog}


def write_log(path: Path, name: str, size: int) -> int:
    """Repeats 20,000 transactions of interleaved sessions, and returns how many it wrote."""
    draw = random.Random(1)
    lines = []
    batches = 400
    for _ in range(batches):
        work = [draw.choice([pasted, bound])(draw) for _ in range(SESSIONS)]
        for step in range(max(map(len, work))):
            lines += [FORMATS[name](1000 + n, w[step]) for n, w in enumerate(work) if step < len(w)]
    block = "".join(lines).encode()
    repeats = -(-size // len(block))
    with path.open("wb") as file:
        for _ in range(repeats):
            file.write(block)
    return repeats * batches * SESSIONS


def import_log(round_: Round) -> Iterator[Sample]:
    """`pgconc import` on 2 GB of stderr, and on 500 MB of csvlog and of jsonlog"""
    log, folder = round_.server.folder / "large.log", round_.server.folder / "imported"
    for name, size in ("stderr", 2 * 10**9), ("csvlog", 5 * 10**8), ("jsonlog", 5 * 10**8):
        transactions = write_log(log, name, size)
        megabytes = log.stat().st_size / 1e6
        finished = observe(os.environ["PGCONC"], "import", log, "-o", folder)
        log.unlink()
        shutil.rmtree(folder)
        if f"100% of {transactions:,} transactions" not in finished.output:
            raise BenchError(f"the log has {transactions} transactions:\n{finished.output}")
        speed = megabytes / finished.cpu_seconds
        yield Sample(f"import of {name}, a second of CPU", "MB", speed, None, ">=", 50)
        if name == "stderr":
            yield Sample("import of 2 GB, memory", "MB", finished.peak_megabytes, None, "<", 200)
