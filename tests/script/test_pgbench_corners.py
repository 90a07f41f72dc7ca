"""Corners of pgbench's language, with pgbench itself as the oracle."""

import subprocess

import pytest
from conftest import DEADLINE, clean_environment

INSERT = "INSERT INTO t VALUES ({});\n"


@pytest.mark.parametrize("protocol", ["simple", "prepared"])
@pytest.mark.parametrize(
    "script",
    [
        "SELECT 1 \\gset\n" + INSERT.format(1),
        "SELECT 1 AS a, 2 \\gset p_\n" + INSERT.format(":p_a"),
        'SELECT 1 AS "a b" \\aset\n' + INSERT.format(1),
        'SELECT 1 AS "1a" \\gset p\n' + INSERT.format(":p1a"),
        "SELECT 1 WHERE false \\aset\n" + INSERT.format(1),
        "SELECT 1 \\; SELECT 2 AS b \\gset\n" + INSERT.format(":b"),
        "\\; " + INSERT.format(1),
        "\\;SELECT 3 AS a \\gset\n" + INSERT.format(":a"),
        INSERT.format(1) + "\\;\n",
    ],
)
def test_status_and_rows_are_those_of_pgbench(pgconc, database, pg_bin, script, protocol):
    database.query("CREATE TABLE t (n int)")
    line = ["-n", "-t", "1", "-M", protocol, "-f", pgconc.write("s.sql", script), database.dsn]
    options = {"cwd": pgconc.folder, "env": clean_environment(), "timeout": DEADLINE}
    real = subprocess.run([pg_bin / "pgbench", *line], capture_output=True, text=True, **options)
    rows = database.query("DELETE FROM t RETURNING n")
    ours = pgconc("pgbench", *line, status=real.returncode)
    assert database.query("TABLE t") == rows
    assert ("error storing into" in ours.stderr) == ("error storing into" in real.stderr)
