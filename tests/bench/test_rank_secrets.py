"""Rank 0 sends no password, and each other rank finds its own."""

import pytest
from conftest import wait_for
from launching import Launcher

LOAD = ["--task", "select_single", "-c", 2, "--repetitions", 1, "--isolation", "read_committed"]


class OwnVariables(Launcher):
    """Rank 0 and rank 1 each get variables that the other lacks."""

    def run(self, *arguments, status=0):
        return self.pgconc.finish(self.begin(*arguments), status)

    def begin(self, first, second, *arguments):
        ranks = ["-n", 1, "env", *first, self.pgconc.path, *arguments]
        ranks += [":", "-n", 1, "env", *second, self.pgconc.path]
        return self.launch(ranks)


@pytest.fixture
def dsn(server, database):
    server.query("DROP ROLE IF EXISTS with_password")
    server.query("CREATE ROLE with_password SUPERUSER LOGIN PASSWORD 'secret'")
    yield f"{database.dsn} user=with_password"
    database.query("DROP OWNED BY with_password CASCADE")
    server.query("DROP ROLE with_password")


def test_a_rank_with_no_password_says_so(pgconc, dsn):
    for first, target in [([], dsn + " password=secret"), (["PGPASSWORD=secret"], dsn)]:
        said = OwnVariables(pgconc).run(first, [], "--dsn", target, *LOAD, status=1).stderr
        assert "rank 1 on" in said and "no password supplied. Rank 0 sends no password" in said


def test_a_rank_finds_its_own_password(pgconc, dsn):
    passwords = pgconc.folder / pgconc.write("passwords", "*:*:*:*:secret")
    passwords.chmod(0o600)
    for second in ["PGPASSWORD=secret", f"PGPASSFILE={passwords}"]:
        OwnVariables(pgconc).run([], [second], "--dsn", dsn + " password=secret", *LOAD)


def test_the_order_for_a_run_holds_no_password_either(pgconc, database, dsn):
    # Rank 1 has its password for the first visit, and has lost it when the load connects.
    passwords = pgconc.folder / pgconc.write("passwords", "*:*:*:*:secret")
    passwords.chmod(0o600)
    database.query("SELECT pg_advisory_lock(1)")
    files = ["--setup", pgconc.write("setup.sql", "SELECT pg_advisory_xact_lock(1)")]
    files += ["-f", pgconc.write("s.sql", "SELECT 1"), *LOAD[2:]]
    job = OwnVariables(pgconc).begin(
        [], [f"PGPASSFILE={passwords}"], "--dsn", dsn + " password=secret", *files
    )
    wait_for(database.blocked, "the set-up")
    passwords.unlink()
    database.query("SELECT pg_advisory_unlock(1)")
    assert "no password supplied" in pgconc.finish(job, status=1).stderr


def test_a_run_waits_for_a_rank_that_answers_the_roll_call(pgconc, once):
    script = pgconc.write("s.sql", "SELECT pg_sleep(1.5 * :client_id::int)")
    (cell,) = Launcher(pgconc).json(*once, "-f", script, "-c", 2, ranks=2)["cells"]
    assert cell["summary"]["committed"] == 2
