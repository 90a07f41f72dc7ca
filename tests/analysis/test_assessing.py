"""What follows from real runs: ratios, the choice of a search, and the report of a killed job."""

import json
import re

from conftest import wait_for


def test_the_file_of_a_killed_job_has_findings_and_answers(pgconc, database):
    # The second round, which begins with the third number, waits for the test's lock.
    database.query("CREATE SEQUENCE runs; CREATE SEQUENCE tries; SELECT pg_advisory_lock(3)")
    pgconc.write("setup.sql", "CREATE TABLE t AS SELECT nextval('public.runs') AS run;")
    script = """BEGIN; SELECT pg_advisory_xact_lock_shared(run), pg_sleep(0.005) FROM t;
        DO $$ BEGIN IF nextval('tries') % 2 = 1 THEN RAISE SQLSTATE '40P01'; END IF; END $$;
        COMMIT;"""
    pgconc.write("s.sql", script)
    load = ["-f", "s.sql", "--setup", "setup.sql", "-c", 1, "--yes"]
    criteria = ["--baseline", "read_committed", "--require", "p99<1ms", "--precision", "2%"]
    levels = ["--isolation", "read_committed,serializable"]
    process = pgconc.start("--dsn", database.dsn, *load, *levels, *criteria, "-o", "r.json")
    wait_for(database.blocked, "the second round")
    process.kill()
    process.communicate()
    saved = json.loads((pgconc.folder / "r.json").read_text())
    assert not any(cell["findings"] for cell in saved["cells"])

    results = pgconc.json("report", "r.json")
    first = next(cell for cell in results["cells"] if cell["runs"])
    assert "deadlocks" in [finding["id"] for finding in first["findings"]]
    assert first["compliance"]["marks"][0]["measured"] > 1
    assert first["precision"]["reached"] is False
    assert results["cells"][1]["against_baseline"]["cell"] == 0


def test_a_search_does_not_choose_a_value_that_wins_by_failing(pgconc, once):
    # Above 6, the slow half of the work fails at once, and commits a second soar.
    script = """\\set n :n + 1
        SELECT CASE WHEN :n::int % 2 = 0 THEN 0
          WHEN current_setting('geqo_effort')::int > 6 THEN 1 / (random() * 0)::int
          ELSE length(pg_sleep(0.002)::text) END;"""
    load = ["-f", pgconc.write("s.sql", script), "-D", "n=0", "-c", 1, "-t", 40]
    results = pgconc.json(*once, *load, "--tune", "geqo_effort=6..8")
    (tuning,) = results["tunings"]
    probes = [results["cells"][index] for index in tuning["probes"]]
    failed = {cell["settings"]["geqo_effort"]: cell["runs"][0]["failed"] for cell in probes}
    assert failed == {"5": 0, "6": 0, "7": 20, "8": 20}
    assert results["cells"][tuning["winner"]]["settings"]["geqo_effort"] == "6"

    # Where only failing meets the requirements, the user has asked for it.
    report = pgconc(*once, *load, "--tune", "geqo_effort=6..8", "--require", "failed>0").stdout
    assert re.search(
        "geqo_effort=[78] was the best of .* No gain was measured", " ".join(report.split())
    )


def test_a_level_that_gives_up_under_a_rate_is_not_the_faster(pgconc, database):
    script = """SELECT CASE WHEN current_setting('transaction_isolation') <> 'serializable'
          THEN length(pg_sleep(0.01)::text) ELSE 1 / (random() * 2)::int END;"""
    load = ["-f", pgconc.write("s.sql", script), "-c", 8, "-R", 400, "-t", 20, "--repetitions", 2]
    levels = ["--isolation", "read_committed,serializable"]
    summary = pgconc("--dsn", database.dsn, *load, *levels, status=1).stdout
    assert "Serializable is slower than read committed by p99 latency" in summary
    report = pgconc("report", "--details").stdout
    assert re.search(r"p99 latency against read committed\n.*\n *s +slower: failures", report)
    assert re.search(r"serializable: failed \d\d% of its transactions", report)
    against = pgconc("report", "--baseline", "read_committed", "--details").stdout
    assert re.search(r">[\d.]+ +slower: failures", against)
