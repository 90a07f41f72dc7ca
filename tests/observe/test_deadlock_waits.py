"""The time that deadlocks cost is measured."""

import re


def test_a_deadlock_that_the_server_sees_at_once_is_not_priced_at_its_timeout(pgconc, once):
    # Both hold the weaker lock before either asks for the stronger one.
    script = """BEGIN; LOCK t IN SHARE MODE; SELECT nextval('arrived');
        DO $$ BEGIN WHILE (SELECT NOT is_called OR last_value < 2 FROM arrived) LOOP
          PERFORM pg_sleep(0.001); END LOOP; END $$;
        LOCK t IN EXCLUSIVE MODE; COMMIT;"""
    files = ["-f", pgconc.write("s.sql", script), "-c", 2, "--max-tries", 1]
    files += ["--setup", pgconc.write("setup.sql", "CREATE TABLE t (); CREATE SEQUENCE arrived")]
    (cell,) = pgconc.json(*once, *files, "--set", "deadlock_timeout=1h")["cells"]
    (cycle,) = (entry for entry in cell["blocking"] if entry["kind"] == "deadlock")
    assert 0 < cycle["waited_ms"] <= cell["runs"][0]["elapsed_ms"]
    (text,) = (finding["text"] for finding in cell["findings"] if finding["id"] == "deadlocks")
    shown = float(re.search(r"waited ([\d.]+) s in all", text)[1])
    assert abs(shown - cycle["waited_ms"] / 1000) < 0.06
