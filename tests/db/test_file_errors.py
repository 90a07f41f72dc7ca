"""An error in a set-up, a reset or a check gives its place and its cause, in a line."""

import pytest
from users_database import run

HUGE = "SELECT true FROM (VALUES (1), ('" + "long " * 18_000 + "')) AS v"


@pytest.mark.parametrize(("option", "status"), [("setup", 1), ("reset", 1), ("check", 3)])
def test_an_error_in_a_huge_statement_is_short(pgconc, once, option, status):
    finished = run(pgconc, once, "--repetitions", 2, **{option: "\n" + HUGE}, status=status)
    assert f"{option}.sql:2:1: invalid input syntax for type integer" in finished.stderr
    assert len(finished.stdout + finished.stderr) < 6000


def test_a_session_that_the_server_ends_says_why(pgconc, once):
    said = run(pgconc, once, setup="SELECT pg_terminate_backend(pg_backend_pid())", status=1).stderr
    assert "lost the connection to the server: terminating connection due to admin" in said
