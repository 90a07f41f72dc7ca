"""The classic tasks, the lab, the sampler and loading, each against its target."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from programs import observe, results_of, run_pgbench, run_pgconc, tps_of
from rounds import Round, Sample
from sampling import sampling_percent
from server import BenchError


def threads(round_: Round) -> Iterator[Sample]:
    """800 threads' 800 transactions, against pgbench's 800 on 10 clients"""
    server = round_.server

    # Each program's own clock starts once it has connected, and each gets new tables.
    def pgconc_ms(task: str) -> float:
        options = f"--task {task} --threads 800 --connections 10 --isolation read_committed"
        cell = results_of(run_pgconc(server, options, 800))["cells"][0]
        return float(cell["runs"][0]["elapsed_ms"])

    def pgbench_ms(task: str) -> float:
        # The SQL comes from pgconc's own record of the task, so the two cannot drift apart.
        record = run_pgconc(server, f"--task {task} --threads 1 --isolation read_committed", 1)
        sources = results_of(record)["tasks"][0]["files"]
        files = {Path(source["name"]).name: source["text"] for source in sources}
        script = server.folder / "task.sql"
        script.write_text(files["script.sql"])
        # A schema named after the user comes first on the search path.
        server.sql(f"CREATE SCHEMA bench; {files['setup.sql']}; ANALYZE {task};")
        finished = run_pgbench(server, f"-f {script} -c 10 -t 80", 800)
        server.sql("DROP SCHEMA bench CASCADE")
        return 800 * 1000 / tps_of(finished)

    for task, target in (("simple_insert", 1.05), ("update_single_row", 1)):
        ours, theirs = round_.both(partial(pgconc_ms, task), partial(pgbench_ms, task))
        yield Sample(f"{task}, 800 threads / pgbench", "ms", ours, theirs, "<=", target)


def memory(round_: Round) -> Iterator[Sample]:
    """the peak resident memory of pgconc's process over the classic tasks at 1,600 threads"""
    finished = run_pgconc(round_.server, "--threads 1600 --isolation read_committed", 1600)
    yield Sample("resident memory, 1,600 threads", "MB", finished.peak_megabytes, None, "<", 50)


def article(round_: Round) -> Iterator[Sample]:
    """what a hot row and serializable cost at 800 threads"""

    def elapsed_ms(task: str, level: str) -> float:
        options = f"--task {task} --threads 800 --isolation {level}"
        cell = results_of(run_pgconc(round_.server, options, 800))["cells"][0]
        return float(cell["runs"][0]["elapsed_ms"])

    hot, spread = round_.both(
        partial(elapsed_ms, "update_single_row", "read_committed"),
        partial(elapsed_ms, "update_random_row", "read_committed"),
    )
    yield Sample("hot row / random row, read committed", "ms", hot, spread, ">=", 2)
    for task, name, relation, target in (
        ("update_random_row", "scanning", ">=", 2.5),
        ("update_random_row_indexed", "indexed", "<", 1.5),
    ):
        strict, plain = round_.both(
            partial(elapsed_ms, task, "serializable"), partial(elapsed_ms, task, "read_committed")
        )
        figure = f"serializable / read committed, {name}"
        yield Sample(figure, "ms", strict, plain, relation, target)


def relay(_: Round) -> Iterator[Sample]:
    """an empty statement's time through a relay of 10 ms, at 1 and at 512 connections"""
    # At 512 the pace is set, since a saturated server would add a queue of its own.
    for connections, rate in ((1, 0), (512, 1000), (512, 5000)):
        pace = f"--rate {rate}" if rate else ""
        options = f"--local --isolation read_committed --rtt 10ms -c {connections} -T 2 {pace}"
        with tempfile.NamedTemporaryFile("w", suffix=".sql") as script:
            script.write("SELECT;\n")
            script.flush()
            fixed = ["-f", script.name, "--repetitions", "1", "--format", "json", "--quiet"]
            finished = observe(os.environ["PGCONC"], *fixed, *options.split())
        median = results_of(finished)["cells"][0]["summary"]["service_ms"]["p50"]
        figure = f"round trip / 10 ms, -c {connections} {pace}"
        yield Sample(figure, "ms", median, 10, "<=", 1.1)


def sampler(round_: Round) -> Iterator[Sample]:
    """the share of all CPU time, pgconc's and the server's, that goes to sampling waits"""
    for figure, load, target in (
        ("sampler's CPU, timed run", "--clients 10 --duration 10s --repetitions 1", 2),
        ("sampler's CPU, 800-thread bursts", "--threads 800 --repetitions 20", 10),
    ):
        options = f"--task update_random_row --isolation read_committed {load}"
        yield Sample(figure, "%", sampling_percent(round_.server, options), None, "<", target)


def watch(round_: Round) -> Iterator[Sample]:
    """the CPU of a 5 s watch, from start to report, while 10 or 100 clients queue for a row"""
    server = round_.server
    pgbench = server.programs / "pgbench"
    if round_.number == 0:
        observe(pgbench, "-i", server.dsn)
    command = [os.environ["PGCONC"], "watch", "--dsn", server.dsn, "-T", "5s", "--format", "json"]
    for clients in (10, 100):
        with ThreadPoolExecutor() as pool:
            queue = pool.submit(observe, pgbench, "-n", "-c", str(clients), "-T", "5", server.dsn)
            watched = observe(*command)
            queue.result()
        if results_of(watched)["watch"]["waits"][0]["type"] != "Lock":
            raise BenchError("the watch did not see the queue")
        percent = 100 * watched.cpu_seconds / watched.seconds
        yield Sample(f"watch of {clients} clients: share of a core", "%", percent, None, "<", 5)


def load(round_: Round) -> Iterator[Sample]:
    """the loading of scale 10, against pgbench -i"""
    server = round_.server

    # The whole process, less a second one that finds the tables loaded and only runs and checks.
    def pgconc_seconds() -> float:
        options = "--task select_only --scale 10 -c 1 --isolation read_committed --keep-schema"
        loading, loaded = (run_pgconc(server, options, 1).seconds for _ in range(2))
        return loading - loaded

    def pgbench_seconds() -> float:
        return observe(server.programs / "pgbench", "-i", "-s", "10", server.dsn).seconds

    ours, theirs = round_.both(pgconc_seconds, pgbench_seconds)
    observe(os.environ["PGCONC"], "drop", "--dsn", server.dsn)
    observe(server.programs / "pgbench", "-i", "-I", "d", server.dsn)
    server.sql("CHECKPOINT")
    yield Sample("loading scale 10 / pgbench -i", "ms", ours * 1000, theirs * 1000, "<=", 1)
