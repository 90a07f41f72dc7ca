"""Commits that stop halfway: between their two phases, or before a standby has them."""

import json

import pytest
from conftest import Server, wait_for

pytestmark = pytest.mark.usefixtures("each_transport")

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
PREPARE = "BEGIN; UPDATE hot SET n = n + 1; PREPARE TRANSACTION 'g';\n"


@pytest.fixture(scope="module")
def two_phase(pg_bin):
    with Server(pg_bin, max_prepared_transactions=4) as server:
        database = server.database()
        database.query("CREATE TABLE hot AS SELECT 0 AS n")
        yield database


def cell_of(pgconc, database, script, *options, clients=1, status=0):
    given = ["--dsn", database.dsn, *ONCE, "-f", pgconc.write("s.sql", script)]
    return pgconc.json(*given, "-c", clients, *options, status=status)["cells"][0]


@pytest.mark.parametrize(
    ("between", "options"),
    [
        ("\\sleep 60 s\n", ["-T", "100ms"]),
        ("SELECT 1 / 0;\n", ["-t", 3]),
        ("SELECT pg_terminate_backend(pg_backend_pid());\n", ["-t", 2]),
        ("\\set x 1 / 0\n", []),
    ],
)
def test_a_transaction_that_stops_between_its_phases_is_rolled_back(
    pgconc, two_phase, between, options
):
    script = PREPARE + between + "COMMIT PREPARED 'g';"
    cell = cell_of(pgconc, two_phase, script, *options, status=1)
    assert two_phase.query("TABLE pg_prepared_xacts") == []
    assert two_phase.value("SELECT n FROM hot") == 0
    assert not cell["runs"] or "rolled back prepared transactions" in cell["notes"][0]


def test_one_that_the_script_leaves_prepared_is_no_commit(pgconc, two_phase):
    script = "\\if :client_id = 0\n" + PREPARE + "\\else\nSELECT 1;\n\\endif"
    cell = cell_of(pgconc, two_phase, script, "-t", 1, "--connections", 1, clients=2)
    assert (cell["summary"]["committed"], cell["summary"]["unknown"]) == (1, 1)
    assert two_phase.query("TABLE pg_prepared_xacts") == []


def test_someone_elses_prepared_transaction_of_the_same_name_stays(pgconc, two_phase):
    two_phase.query("BEGIN; PREPARE TRANSACTION 'g'")
    cell = cell_of(pgconc, two_phase, PREPARE + "COMMIT PREPARED 'g';", status=1)
    assert "already in use" in cell["error"]
    two_phase.query("ROLLBACK PREPARED 'g'")


def test_a_commit_whose_wait_for_a_standby_is_cancelled_is_counted_and_said(pgconc, pg_bin):
    # The script alone asks for the standby, so pgconc cannot know that it is missing.
    script = "BEGIN; SET LOCAL synchronous_commit = on; INSERT INTO log DEFAULT VALUES; COMMIT;"
    with Server(pg_bin, synchronous_standby_names="gone", synchronous_commit="local") as server:
        database = server.database()
        database.query("CREATE TABLE log ()")
        given = ["--dsn", database.dsn, *ONCE, "-f", pgconc.write("s.sql", script), "-c", 1]
        running = pgconc.start(*given, "-o", "r.json")
        cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        wait_for(lambda: database.query(cancel), "the commit to wait")
        shown = pgconc.finish(running).stdout
    summary = json.loads((pgconc.folder / "r.json").read_text())["cells"][0]["summary"]
    assert (summary["committed"], summary["unreplicated"]) == (1, 1)
    assert "may not have reached the standby" in " ".join(shown.split())
