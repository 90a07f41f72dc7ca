"""Several ranks under an MPI launcher make one benchmark."""

import socket
import subprocess
from pathlib import Path

import pytest
from launching import Launcher, shares


@pytest.fixture
def mpirun(pgconc):
    return Launcher(pgconc)


def test_the_main_job_gives_one_report_whose_totals_match_the_tables(mpirun, pgconc, database):
    job = ["--threads", 800, "--isolation", "serializable", "--repetitions", 1]
    printed = mpirun("--dsn", database.dsn, *job, "--keep-schema", "-o", "r.html").stdout
    assert printed.count("Ranks   3 processes share the load") == 1
    assert "\x1b" not in printed
    assert "machine busy" in (pgconc.folder / "r.html").read_text()
    results = pgconc.json("report")
    assert results["complete"] and len(results["cells"]) > 5
    for cell in results["cells"]:
        (run,) = cell["runs"]
        assert run["committed"] + run["rolled_back"] == 800
        assert sum(shares(run, "committed")) == run["committed"]
        assert all(check["ok"] for check in cell["checks"])
        assert shares(run, "connections") == [4, 3, 3]
        assert shares(run, "threads") == [320, 240, 240]
        assert shares(run, "host") == [socket.gethostname()] * 3
        assert min(shares(run, "client_cpu_us")) > 0
        assert run["client_cpu_us"] == pytest.approx(sum(shares(run, "client_cpu_us")))
    assert database.value("SELECT count(*) FROM pgconc.simple_insert") == 800


def test_order_entry_passes_its_checks_and_terminals_keep_their_warehouses(mpirun, database, once):
    job = ["--task", "tpcc", "--scale", 2, "-c", 4, "-t", 100, "--keep-schema"]
    (cell,) = mpirun.json(*once, *job)["cells"]
    (run,) = cell["runs"]
    assert len(cell["checks"]) > 12 and all(check["ok"] for check in cell["checks"])
    assert shares(run, "clients") == [2, 1, 1] and run["committed"] + run["rolled_back"] == 400
    orders = database.value("SELECT count(*) FROM pgconc.orders WHERE o_id > 3000")
    assert run["new_orders"]["committed"] == run["new_orders"]["next_o_id_growth"] == orders
    # A deck has 43 payments. Ranks that each counted from 0 would put three terminals at the first.
    payments = "SELECT count(*) - 30000 FROM pgconc.history GROUP BY h_w_id ORDER BY h_w_id"
    assert database.query(payments) == [(2 * 43,), (2 * 43,)]


def test_clients_have_the_ids_and_inputs_that_they_have_in_one_process(
    mpirun, pgconc, database, once
):
    database.query("CREATE TABLE seen (client int, drawn bigint, tag text)")
    script = "\\set n random(1, 1000000000)\nINSERT INTO seen VALUES (:client_id, :n, :tag);\n"
    job = [*once, "-f", pgconc.write("draw.sql", script), "-c", 7, "-t", 3, "--seed", 5]
    pgconc(*job, "-D", "tag=alone")
    (cell,) = mpirun.json(*job, "-D", "tag=shared")["cells"]
    assert shares(cell["runs"][0], "clients") == [3, 2, 2]
    alone, shared = (
        database.query(f"SELECT client, drawn FROM seen WHERE tag = '{tag}' ORDER BY 1, 2")
        for tag in ("alone", "shared")
    )
    assert shared == alone and len({drawn for _, drawn in shared}) == 21


def test_percentiles_are_those_of_all_ranks_transactions(mpirun, pgconc, once):
    # Only the last rank's two clients are slow. A mean of the ranks' p90 would be a third of this.
    script = pgconc.write("slow.sql", "SELECT pg_sleep(0.3) WHERE :client_id >= 5;")
    (cell,) = mpirun.json(*once, "-f", script, "-c", 7)["cells"]
    buckets = cell["histograms"]["latency"]["buckets"]
    pooled = [lowest / 1e6 for lowest, count in buckets for _ in range(count)]
    (run,) = cell["runs"]
    assert len(pooled) == 7 and run["latency_ms"] == cell["summary"]["latency_ms"]
    assert run["latency_ms"]["p50"] == pytest.approx(pooled[3], rel=0.016)
    assert run["latency_ms"]["p90"] >= 297 and run["elapsed_ms"] >= 300
    assert run["tps"] == pytest.approx(7000 / run["elapsed_ms"])


def test_ranks_share_a_rate_and_each_is_as_far_away_as_asked(mpirun, database, once):
    load = ["-c", 6, "--rate", 90, "-T", 1, "--warmup", "200ms", "--rtt", "20ms", "--seed", 1]
    (cell,) = mpirun.json(*once, "--task", "simple_insert", *load, "--keep-schema")["cells"]
    (run,) = cell["runs"]
    committed = run["committed"] + run["warmup"]["committed"] + run["drain"]["committed"]
    assert database.value("SELECT count(*) FROM pgconc.simple_insert") == committed
    # The seed fixes the arrivals, however many of them a slow machine gets to.
    assert 75 < committed + run["drain"]["failed"] + run["backlog"] < 140
    assert sum(point["committed"] for point in run["series"]) == run["committed"]
    assert min(shares(run, "committed")) > 0
    assert cell["summary"]["service_ms"]["min"] >= 20 and run["rtt_ms"] >= 20


def test_ranks_share_the_arrivals_that_one_process_would_get(mpirun, pgconc, once):
    script = pgconc.write("empty.sql", "SELECT;")
    load = ["-c", 3, "--rate", 3000, "-T", "500ms", "--seed", 1]
    arrivals = []
    for program in (mpirun, pgconc):
        (run,) = program.json(*once, "-f", script, *load)["cells"][0]["runs"]
        drain = run["drain"]
        arrivals.append(run["committed"] + drain["committed"] + drain["failed"] + run["backlog"])
    assert arrivals[0] == arrivals[1] > 1000


def test_ranks_beyond_the_connections_sit_out_on_a_throwaway_cluster(mpirun):
    job = ["--task", "update_single_row", "--isolation", "read_committed", "--repetitions", 2]
    results = mpirun.json("--local", *job, "-j", 5, "--connections", "1,2,3")
    committed = [shares(cell["runs"][1], "committed") for cell in results["cells"]]
    assert committed == [[5, 0, 0], [2, 3, 0], [1, 2, 2]]
    assert any("some ranks sit it out" in note for note in results["notes"])


def test_the_sampler_sees_every_ranks_backends(mpirun, pgconc, once):
    script = pgconc.write("nap.sql", "SELECT pg_sleep(0.5) WHERE :client_id = 2;")
    (cell,) = mpirun.json(*once, "-f", script, "-c", 3)["cells"]
    assert cell["waits"][0]["event"] == "PgSleep"


def test_other_commands_and_mistakes_are_answered_once(mpirun, pgconc):
    assert mpirun("list").stdout == pgconc("list").stdout
    assert mpirun("--task", "nonesuch", status=2).stderr.count("nonesuch") == 1


def test_the_installed_program_finds_its_module(mpirun, pgconc, once, tmp_path):
    install = ["cmake", "--install", Path(pgconc.path).resolve().parent, "--prefix", tmp_path]
    subprocess.run(install, check=True, capture_output=True)
    pgconc.path = tmp_path / "bin/pgconc"
    (cell,) = mpirun.json(*once, "--task", "simple_insert", ranks=2)["cells"]
    assert shares(cell["runs"][0], "committed") == [50, 50]
