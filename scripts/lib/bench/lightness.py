"""Client CPU and throughput, beside pgbench doing the same work."""

from collections.abc import Callable, Iterator
from functools import partial

from programs import Finished, observe, run_pgbench, run_pgconc
from rounds import Round, Sample
from server import Server


def primary_key_select(round_: Round) -> str:
    """The option that names the script. The first round creates its table."""
    script = round_.server.folder / "select.sql"
    if round_.number == 0:
        round_.server.sql(
            "CREATE TABLE accounts (id int PRIMARY KEY, balance int);"
            "INSERT INTO accounts SELECT generate_series(1, 100000), 0; VACUUM ANALYZE accounts;"
        )
        script.write_text(
            "\\set id random(1, 100000)\nSELECT balance FROM accounts WHERE id = :id;\n"
        )
    return f"-f {script}"


def steady(
    run: Callable[[Server, str, int], Finished],
    server: Server,
    options: str,
    clients: int,
    total: int,
) -> tuple[float, float]:
    """CPU microseconds a transaction, and transactions a second. Taking away a run of one a client
    removes start-up, connecting and reporting, without trusting either program's own clock."""
    short, long = (
        run(server, f"{options} -c {clients} -t {count}", clients * count)
        for count in (1, total // clients + 1)
    )
    return (
        (long.cpu_seconds - short.cpu_seconds) * 1e6 / total,
        total / (long.seconds - short.seconds),
    )


def side_by_side(
    round_: Round,
    name: str,
    options: tuple[str, str],
    clients: int,
    total: int,
    targets: tuple[float, float] = (0.85, 1),
) -> Iterator[Sample]:
    """`options` are pgconc's and pgbench's, and `targets` are for their CPU and throughput."""
    server, level = round_.server, "--isolation read_committed"
    ours, theirs = round_.both(
        partial(steady, run_pgconc, server, f"{level} {options[0]}", clients, total),
        partial(steady, run_pgbench, server, options[1], clients, total),
    )
    yield Sample(f"{name}: client CPU / pgbench's", "µs", ours[0], theirs[0], "<=", targets[0])
    yield Sample(f"{name}: throughput / pgbench's", "tps", ours[1], theirs[1], ">=", targets[1])


def select(round_: Round) -> Iterator[Sample]:
    """primary-key selects by 10 clients on one thread, against pgbench"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "select", (options, options), 10, 150_000, (0.7, 1.15))


def two_threads(round_: Round) -> Iterator[Sample]:
    """the same on two threads"""
    options = f"{primary_key_select(round_)} -j 2"
    return side_by_side(round_, "two threads", (options, options), 10, 150_000)


def hundred(round_: Round) -> Iterator[Sample]:
    """the same by 100 clients on one thread"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "100 connections", (options, options), 100, 120_000, (0.5, 1.15))


def crowd(round_: Round) -> Iterator[Sample]:
    """the same by 300 clients on one thread"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "300 connections", (options, options), 300, 120_000, (0.65, 1.15))


def tcp(round_: Round) -> Iterator[Sample]:
    """the select by 10 clients on one thread, over loopback TCP"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "TCP", (options, options), 10, 120_000, (0.75, 1))


def tls(round_: Round) -> Iterator[Sample]:
    """the same over TLS"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "TLS", (options, options), 10, 100_000, (0.85, 1.15))


def tls_eighty(round_: Round) -> Iterator[Sample]:
    """the same by 80 clients"""
    options = f"{primary_key_select(round_)} -j 1"
    return side_by_side(round_, "TLS, 80", (options, options), 80, 100_000, (0.75, 1.15))


def tpcb(round_: Round) -> Iterator[Sample]:
    """tpcb at scale 10 by 10 clients on one thread, against pgbench's tpcb-like"""
    server = round_.server
    ours = "--task tpcb --scale 10 --keep-schema -j 1"
    if round_.number == 0:
        run_pgconc(server, f"{ours} --isolation read_committed -c 1", 1)
        observe(server.programs / "pgbench", "-i", "-s", "10", server.dsn)
        server.sql("CHECKPOINT")
    return side_by_side(round_, "tpcb", (ours, "-b tpcb-like -j 1"), 10, 15_000, (0.8, 1))
