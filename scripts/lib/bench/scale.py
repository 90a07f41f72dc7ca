"""pgconc at a great size or length, against itself at a small one. The work is a select."""

from collections.abc import Iterator
from functools import partial

from lightness import primary_key_select
from programs import Finished, observe, pgconc_command, results_of, run_pgconc
from rounds import Round, Sample


def cpu_microseconds(finished: Finished) -> float:
    """For each transaction, of the whole process while the clock runs. Starting threads and
    connecting come before that, and grow with the size."""
    (run,) = results_of(finished)["cells"][0]["runs"]
    return float(run["client_cpu_us"] / run["committed"])


def work(round_: Round) -> str:
    return f"{primary_key_select(round_)} --isolation read_committed"


def idle_clients(round_: Round) -> Iterator[Sample]:
    """a million clients on 50 connections at 2,000 a second, against 50 clients"""
    options = f"{work(round_)} --connections 50 --rate 2000 --duration 3s"
    many, few = round_.both(
        partial(observe, *pgconc_command(round_.server, f"{options} --clients 1000000")),
        partial(observe, *pgconc_command(round_.server, f"{options} --clients 50")),
    )
    yield Sample("resident memory, a million clients", "MB", many.peak_megabytes, None, "<", 200)
    figure = "client CPU, a million / 50 clients"
    yield Sample(figure, "µs", cpu_microseconds(many), cpu_microseconds(few), "<=", 1.1)


def against_a_tenth(round_: Round, option: str, noun: str, size: int, each: int) -> Sample:
    options = f"{work(round_)} --transactions {each} {option}"

    def cost(clients: int) -> float:
        return cpu_microseconds(run_pgconc(round_.server, f"{options} {clients}", clients * each))

    whole, tenth = round_.both(partial(cost, size), partial(cost, size // 10))
    return Sample(f"client CPU, {size:,} / {size // 10:,} {noun}", "µs", whole, tenth, "<=", 1.5)


def many_threads(round_: Round) -> Iterator[Sample]:
    """16,000 OS threads on 10 connections, against 1,600"""
    yield against_a_tenth(round_, "--threads", "threads", 16_000, 5)


def many_connections(round_: Round) -> Iterator[Sample]:
    """2,000 connections on the event loop, against 200"""
    yield against_a_tenth(round_, "--clients", "connections", 2000, 50)


def long_run(round_: Round) -> Iterator[Sample]:
    """the peak memory of a 20-minute run, against a 2-minute one; only if named"""
    options = f"{work(round_)} --clients 10 --rate 1000"

    def peak_megabytes(duration: str) -> float:
        command = pgconc_command(round_.server, f"{options} --duration {duration}")
        return observe(*command).peak_megabytes

    long, short = round_.both(partial(peak_megabytes, "20min"), partial(peak_megabytes, "2min"))
    yield Sample("resident memory, 20 / 2 minutes", "MB", long, short, "<=", 1.1)
