"""The settings on record are those that the load really had."""

import json

import pytest
from conftest import Server, wait_for
from installation import wrap_installation

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]


@pytest.fixture(scope="module")
def server(pg_bin):
    """One that a crash could not damage."""
    with Server(pg_bin, fsync="on") as started:
        yield started.database()


@pytest.fixture
def as_app(database):
    """Arguments for a load whose role has settings of its own, which the admin's lacks."""
    role = f"app_{database.name}"
    database.query(f"""
        CREATE ROLE {role} LOGIN;
        GRANT CREATE ON DATABASE {database.name} TO {role};
        ALTER ROLE {role} SET synchronous_commit = off;
        ALTER ROLE {role} SET work_mem = '9MB';
        ALTER ROLE postgres IN DATABASE {database.name} SET jit = off""")
    return ["--dsn", f"{database.dsn} user={role}", "--admin-dsn", database.dsn, *ONCE]


def test_those_of_the_loads_role_count_and_not_the_admins(pgconc, as_app):
    results = pgconc.json(*as_app, "--task", "simple_insert", "-c", 1, "--unlogged=off,on")
    settings = results["targets"][0]["settings"]
    assert (settings["synchronous_commit"], settings["work_mem"]) == ("off", "9MB")
    assert "jit" not in settings
    assert results["cells"][0]["could_lose"] == "the latest commits"
    assert results["cells"][0]["notes"] == []


def test_the_loads_own_value_is_not_taken_for_one_that_lingers(pgconc, as_app):
    variants = "[[variant]]\nname = 'set'\nset.work_mem = '9MB'\n[[variant]]\nname = 'own'\n"
    given = ["-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1, "--repetitions", 2]
    cells = pgconc.json(*as_app, *given, "--config", pgconc.write("plan.toml", variants))["cells"]
    assert [cell["status"] for cell in cells] == ["ok", "ok"]


def test_the_limit_on_the_loads_role_is_checked(pgconc, database, as_app):
    database.query(f"ALTER ROLE app_{database.name} CONNECTION LIMIT 2")
    errors = pgconc(*as_app, "-f", pgconc.write("s.sql", "SELECT 1"), "-c", 3, status=1).stderr
    assert "the role's CONNECTION LIMIT is 2, of which 0 are in use" in errors


def test_a_change_during_the_job_is_said(pgconc, database, once):
    database.query("SELECT pg_advisory_lock(1)")
    script = pgconc.write("s.sql", "SELECT pg_advisory_xact_lock_shared(1)")
    process = pgconc.start(*once, "-f", script, "-c", 1, "--format", "json")
    wait_for(database.blocked, "the run")
    database.query(f"ALTER DATABASE {database.name} SET synchronous_commit = off")
    database.query("SELECT pg_advisory_unlock(1)")
    (cell,) = json.loads(pgconc.finish(process).stdout)["cells"]
    (note,) = cell["notes"]
    assert note.endswith("than at the start of the job: synchronous_commit=off")


def test_pgoptions_is_said_not_to_reach_the_throwaway_cluster(pgconc):
    script = pgconc.write("s.sql", "SELECT 1 / (current_setting('synchronous_commit') = 'on')::int")
    done = pgconc(*ONCE, "-f", script, "-c", 1, env={"PGOPTIONS": "-c synchronous_commit=off"})
    for output in (done.stdout, done.stderr):
        assert "PGOPTIONS does not apply to the throwaway cluster" in output


def test_data_checksums_are_a_difference_between_targets_and_between_files(pgconc, pg_bin, scratch):
    for state, switch in (("off", "--disable"), ("on", "--enable")):
        # It fails if there is nothing to change.
        change = f'{pg_bin}/pg_checksums --no-sync {switch} "$data" || true'
        wrap_installation(scratch / state, pg_bin, change)
    load = [*ONCE, "-f", pgconc.write("s.sql", "SELECT 1"), "-c", 1]
    results = pgconc.json(*load, "--pg-bin", f"{scratch}/off,{scratch}/on")
    off, on = (target["label"] for target in results["targets"])
    difference = f"{off} has data_checksums=off; {on} has data_checksums=on"
    assert f"The targets' settings differ: {difference}." in results["notes"]

    for state, target in zip(("off", "on"), results["targets"], strict=True):
        alone = results | {"targets": [target | {"label": ""}]}
        pgconc.write(f"{state}.json", json.dumps(alone))
    assert "data_checksums" in pgconc("compare", "off.json", "on.json").stdout


def test_an_error_about_the_servers_own_connection_is_not_a_lost_one(pgconc, once):
    error = (
        "DO $$ BEGIN RAISE 'could not connect to server \"far\"' USING ERRCODE = '08001'; END $$"
    )
    files = ["-f", pgconc.write("s.sql", "SELECT 1"), "--setup", pgconc.write("setup.sql", error)]
    errors = pgconc(*once, *files, "-c", 1, status=1).stderr
    assert "setup.sql:1" in errors and 'could not connect to server "far"' in errors
    assert "lost the connection" not in errors
