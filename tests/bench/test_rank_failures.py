"""What becomes of a job when a launcher does not suit, or a rank cannot go on."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from conftest import DEADLINE, Database, wait_for
from launching import Launcher
from run_order import IN_PLAN_ORDER

TABLES = "SELECT count(*) FROM pg_tables WHERE schemaname = 'pgconc'"


@pytest.fixture
def mpirun(pgconc):
    return Launcher(pgconc)


@pytest.fixture
def gated(pgconc, database):
    """Three cells of three clients. In the second, the last rank's client waits for the test."""
    database.query("SELECT pg_advisory_lock(2)")
    setup = pgconc.write("setup.sql", "CREATE TABLE marks (n int);")
    gate = "SELECT pg_advisory_xact_lock_shared(:n) WHERE :client_id = 2;\n"
    script = pgconc.write("gate.sql", "INSERT INTO marks VALUES (:n);\n" + gate)
    load = ["-c", 3, "--isolation", "read_committed", "--repetitions", 1, "-o", "r.json"]
    return ["--setup", setup, "-f", script, "-D", "n=1,2,3", *load, *IN_PLAN_ORDER]


def statuses(pgconc):
    results = json.loads((pgconc.folder / "r.json").read_text())
    assert not results["complete"]
    return [cell["status"] for cell in results["cells"]]


def test_the_program_itself_needs_no_mpi(pgconc):
    assert "mpi" not in subprocess.check_output(["ldd", pgconc.path], text=True).lower()


@pytest.mark.parametrize("rank", ["0", "1"])
def test_a_build_without_mpi_refuses_to_run_under_a_launcher(pgconc, database, once, rank):
    pgconc.path = shutil.copy(pgconc.path, pgconc.folder / "plain")
    refused = pgconc(*once, env={"PMI_RANK": rank, "PMI_SIZE": "2"}, status=1)
    assert f"rank {rank} of 2, but this pgconc was built without MPI" in refused.stderr
    assert refused.stdout == ""
    pgconc(*once, "--task", "simple_insert", env={"PMI_RANK": "0", "PMI_SIZE": "1"})


def test_a_launcher_that_mpi_does_not_know_is_refused(mpirun, pgconc, once):
    # As from srun with no MPI plug-in, or another implementation's launcher: MPI starts alone.
    foreign = mpirun.environment | {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    refused = pgconc(*once, env=foreign, status=1)
    assert re.search("rank 0 of 4, but pgconc was built with .* sees 1 process", refused.stderr)
    assert refused.stdout == ""


def test_a_rank_that_cannot_connect_ends_the_job(mpirun, pgconc, server, database, gated):
    server.query("DROP ROLE IF EXISTS with_password")
    server.query("CREATE ROLE with_password SUPERUSER LOGIN PASSWORD 'secret'")
    try:
        target = ["--dsn", f"{database.dsn} user=with_password passfile=passwords"]
        os.chmod(pgconc.folder / pgconc.write("passwords", "*:*:*:*:secret"), 0o600)
        at_once = mpirun(*target, *gated, status=1).stderr
        assert (
            re.search("rank 1 on .* cannot take part: .*password", at_once)
            and "secret" not in at_once
        )
        assert "rank 1 on" in mpirun(*target, "--test-connection", status=1).stderr

        theirs = shutil.copy(pgconc.folder / "passwords", pgconc.folder / "elsewhere")
        job = mpirun.start(*target, *gated)
        wait_for(database.blocked, "the second cell")
        os.remove(theirs)
        database.query("SELECT pg_advisory_unlock(2)")
        assert re.search(
            "rank 1 on .* cannot take part: .*password", pgconc.finish(job, status=1).stderr
        )
        assert statuses(pgconc) == ["ok", "ok", "failed"]
        assert database.value(TABLES) == 0
    finally:
        database.query("DROP OWNED BY with_password CASCADE")
        server.query("DROP ROLE with_password")


def test_a_failure_on_one_rank_fails_the_cell_alone(mpirun, pgconc, once):
    script = pgconc.write("zero.sql", "\\set x 1 / (:client_id - :n)\nSELECT;\n")
    results = mpirun.json(*once, "-f", script, "-c", 3, "-D", "n=0,2,9", status=1)
    own, others, sound = results["cells"]
    assert own["status"] == "failed" and "division by zero" in own["error"]
    assert re.match("rank 2 on .*division by zero", others["error"]) and not others["runs"]
    assert sound["summary"]["committed"] == 3


def test_a_rank_that_dies_leaves_the_finished_cells_and_tables_that_drop_removes(
    mpirun, pgconc, database, gated
):
    job = mpirun.start("--dsn", database.dsn, *gated)
    wait_for(database.blocked, "the second cell")
    os.kill(int(mpirun.process_of(2).name), signal.SIGKILL)
    _, errors = job.communicate(timeout=DEADLINE)
    assert job.returncode != 0 and re.search("If an MPI rank dies.*pgconc drop", errors)
    assert statuses(pgconc)[0] == "ok"
    assert pgconc.json("report")["cells"][0]["summary"]["committed"] == 3
    database.query("SELECT pg_advisory_unlock(2)")
    pgconc("drop", "--dsn", database.dsn)
    assert database.value(TABLES) == 0


def test_waiting_ranks_sleep_and_a_signal_to_all_ends_the_job_in_order(
    mpirun, pgconc, database, gated
):
    job = mpirun.start("--dsn", database.dsn, *gated)
    wait_for(database.blocked, "the second cell")
    ranks = [mpirun.process_of(rank) for rank in range(3)]

    def naps(rank):
        status = (rank / "status").read_text()
        return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])

    # A rank that spun would never give up its core. The one on the clock does not poll at all.
    before = [naps(rank) for rank in ranks]
    wait_for(lambda: all(naps(ranks[i]) > before[i] + 50 for i in (0, 1)), "ranks to sleep")
    assert naps(ranks[2]) < before[2] + 10

    for rank in ranks:
        with contextlib.suppress(ProcessLookupError):  # rank 0 may have ended it already
            os.kill(int(rank.name), signal.SIGINT)
    assert "Ranks   3" in pgconc.finish(job, status=130).stdout
    assert statuses(pgconc) == ["ok", "interrupted", "pending"]
    assert database.value(TABLES) == 0 and not database.blocked()


def test_an_outage_on_another_rank_is_in_the_results(mpirun, pgconc, database, gated):
    job = mpirun.start("--dsn", database.dsn, *gated, "-t", 2)
    (blocked,) = wait_for(database.blocked, "the second cell")
    database.query(f"SELECT pg_terminate_backend({blocked})")
    wait_for(lambda: set(database.blocked()) - {blocked}, "the client to connect again")
    database.query("SELECT pg_advisory_unlock(2)")
    pgconc.finish(job, status=1)
    (run,) = json.loads((pgconc.folder / "r.json").read_text())["cells"][1]["runs"]
    assert (run["committed"], run["unknown"]) == (5, 1)
    assert [outage["connections"] for outage in run["outages"]] == [1]


def test_a_standby_lost_during_a_run_ends_the_job_and_says_why(mpirun, pgconc, scratch):
    setup = pgconc.write("setup.sql", "CREATE TABLE marks (n int);")
    script = pgconc.write("s.sql", "INSERT INTO marks VALUES (:n);")
    load = ["--setup", setup, "-f", script, "-D", "n=1,2", "-c", 3, "-t", 10**9, "--replicas", 1]
    rest = ["--isolation", "read_committed", "--data-dir", scratch, "-o", "r.json"]
    job = mpirun.start(*load, *rest, *IN_PLAN_ORDER)
    assert any("throwaway" in line for line in job.stderr)
    (socket,) = scratch.glob("*/server/.s.PGSQL.5432")
    with contextlib.closing(Database(socket.parent, "postgres")) as primary:
        wait_for(lambda: primary.value(TABLES), "the set-up")
        wait_for(lambda: primary.value("SELECT count(*) FROM pgconc.marks"), "the load")
    standby = (socket.parent / "standby1" / "postmaster.pid").read_text().split()[0]
    os.kill(int(standby), signal.SIGQUIT)
    pgconc.finish(job, status=1)
    assert statuses(pgconc) == ["failed", "pending"]
    results = json.loads((pgconc.folder / "r.json").read_text())
    assert results["cells"][0]["error"] == "the standby 'standby1' died or stopped streaming"
    assert re.search("ended early, since rank 1 on .* its run went on", str(results["notes"]))
    assert not os.listdir(scratch)
