"""pgconc anomalies, on a plain server and on one that has been made to behave differently."""

import csv
import json
import re
import signal

import pytest
from conftest import wait_for
from sabotage import add_trigger

# What prevents each at read committed, repeatable read and serializable.
POSTGRESQL = {
    "G0": ["blocking", "abort", "abort"],
    "G1a": ["snapshot", "snapshot", "snapshot"],
    "G1b": ["snapshot", "snapshot", "snapshot"],
    "G1c": ["snapshot", "snapshot", "snapshot"],
    "OTV": ["snapshot", "abort", "abort"],
    "PMP": [None, "snapshot", "snapshot"],
    "P4": [None, "abort", "abort"],
    "G-single": [None, "snapshot", "snapshot"],
    "G2-item": [None, None, "abort"],
    "G2": [None, None, "abort"],
}


def verdicts(results):
    return {a["name"]: [p["prevented_by"] for p in a["probes"]] for a in results["anomalies"]}


def schemas(database):
    return database.query("SELECT nspname FROM pg_namespace WHERE nspname = 'pgconc'")


@pytest.fixture
def anomalies(database):
    return ["anomalies", "--dsn", database.dsn]


def test_postgresql_prevents_five_eight_and_ten_and_nothing_is_left(pgconc, database, anomalies):
    output = pgconc(*anomalies, "-o", "results.json").stdout
    results = json.loads((pgconc.folder / "results.json").read_text())
    assert verdicts(results) == POSTGRESQL
    assert results["complete"]
    assert re.search(r"prevented +5 of 10 +8 of 10 +10 of 10", output)
    assert re.search(r"P4 +lost update +ALLOWED +no: abort +no: abort", output)
    assert max(map(len, output.splitlines())) <= 100
    assert schemas(database) == []


def test_with_no_target_it_probes_a_throwaway_cluster(pgconc, pg_bin):
    results = pgconc.json("anomalies", "P4", "--pg-bin", pg_bin)
    assert results["targets"][0]["throwaway"]
    assert verdicts(results) == {"P4": POSTGRESQL["P4"]}


def test_a_plain_role_with_odd_defaults_gets_the_same_verdicts(pgconc, database):
    role = f"prober_{database.name}"
    database.query(f"""
        CREATE ROLE {role} LOGIN; CREATE SCHEMA "My Own" AUTHORIZATION {role};
        ALTER ROLE {role} SET lock_timeout = '1ms';
        ALTER ROLE {role} SET default_transaction_isolation = serializable""")
    results = pgconc.json("anomalies", "--dsn", database.dsn, "--user", role, "--schema", "My Own")
    assert verdicts(results) == POSTGRESQL
    assert database.query("SELECT tablename FROM pg_tables WHERE schemaname = 'My Own'") == []


def test_a_name_shows_each_step_with_what_it_returned(pgconc, anomalies):
    output = pgconc(*anomalies, "G0", "--isolation", "repeatable read,read-committed").stdout
    committed, repeatable = output.split("G0 at read committed")[1].split("G0 at repeatable read")
    assert re.search(r"4 +B +UPDATE probed SET n = 2 WHERE id = 1 +waits for A", committed)
    assert re.search(r"6 +A +COMMIT +ok\n +4 +B +\(its wait ends\) +ok", committed)
    assert "Prevented by blocking: step 10 returned '2, 2', not '2, 1'." in committed
    assert re.search(r"\(its wait ends\) +aborted: 40001", repeatable)
    assert "serializable" not in output


@pytest.mark.parametrize("name", ["g2_ITEM", "write skew", "write-skew"])
def test_either_name_will_do_in_any_spelling(pgconc, anomalies, name):
    assert list(verdicts(pgconc.json(*anomalies, name))) == ["G2-item"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["G-singel"], "did you mean 'G-single'"),
        (["--isolation", "serialisable"], "did you mean 'serializable'"),
        (["--threads", "4"], "not an option of pgconc anomalies"),
        (["-o", "missing/results.json"], "missing"),
    ],
)
def test_bad_usage_is_refused(pgconc, anomalies, arguments, message):
    assert message in pgconc(*anomalies, *arguments, status=2).stderr


def test_the_last_run_can_be_reported_again_in_every_format(pgconc, anomalies):
    printed = pgconc(*anomalies).stdout
    files = ["a.csv", "a.md", "a.html", "a.ods", "a.xlsx"]
    assert pgconc("report", *(f"--output={name}" for name in files)).stdout == printed
    assert all((pgconc.folder / name).stat().st_size > 0 for name in files)
    rows = list(csv.DictReader((pgconc.folder / "a.csv").read_text().splitlines()))
    assert [row["prevented_by"] or None for row in rows] == sum(POSTGRESQL.values(), [])
    assert "G2-item at serializable" in (pgconc.folder / "a.html").read_text()


def test_a_users_table_of_the_same_name_is_left_alone(pgconc, database, anomalies):
    database.query("CREATE TABLE probed AS SELECT 5 AS id, 5 AS n")
    pgconc(*anomalies, "P4")
    assert "did not create it" in pgconc(*anomalies, "--schema", "public", status=1).stderr
    assert database.query("SELECT * FROM probed") == [(5, 5)]


def test_a_kept_table_is_replaced_by_the_next_run(pgconc, database, anomalies):
    pgconc(*anomalies, "P4", "--keep-schema")
    assert database.value("SELECT count(*) FROM pgconc.probed") == 2
    assert verdicts(pgconc.json(*anomalies, "G2")) == {"G2": POSTGRESQL["G2"]}
    assert schemas(database) == []


def test_the_verdict_is_the_servers_own_even_through_a_deadlock(pgconc, database, anomalies):
    # Each commit first locks the rows that its transaction read, as a stricter server might.
    add_trigger(database, "probed", "PERFORM FROM probed FOR SHARE", "COMMIT")
    results = pgconc.json(*anomalies, "G2-item", "--isolation", "read_committed")
    (probe,) = results["anomalies"][0]["probes"]
    assert probe["prevented_by"] == "abort"
    assert probe["steps"][probe["decided_at"] - 1]["sqlstate"] == "40P01"


def test_a_slow_statement_is_not_taken_for_a_blocked_one(pgconc, database, anomalies):
    add_trigger(database, "probed", "PERFORM pg_sleep(0.2)", "BEFORE UPDATE")
    results = pgconc.json(*anomalies, "P4", "--isolation", "read_committed")
    (probe,) = results["anomalies"][0]["probes"]
    assert probe["allowed"]
    assert not any(step["blocked_by"] for step in probe["steps"])


@pytest.mark.parametrize(
    "sabotage, message",
    [("NEW.n = 13", "returned '13', which the scenario cannot explain"), ("RAISE 'no'", "failed")],
)
def test_an_unforeseen_answer_gives_no_verdict(pgconc, database, anomalies, sabotage, message):
    add_trigger(database, "probed", sabotage, "BEFORE UPDATE")
    finished = pgconc(*anomalies, "P4", "--format", "json", status=1)
    assert message in finished.stderr
    assert verdicts(json.loads(finished.stdout)) == {"P4": []}
    assert schemas(database) == []


def start_stalled(pgconc, database, anomalies):
    """Returns a run that waits for a stranger's lock in PMP, which is the first to insert row 3."""
    add_trigger(database, "probed", "IF NEW.id = 3 THEN PERFORM pg_advisory_xact_lock(1); END IF")
    database.query("SELECT pg_advisory_lock(1)")
    process = pgconc.start(*anomalies, "--format", "json")
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_for(lambda: database.value(waiting), "the insert to block")
    return process


def assert_stopped_at_pmp(finished, database):
    results = json.loads(finished.stdout)
    assert not results["complete"]
    assert (verdicts(results)["OTV"], verdicts(results)["PMP"]) == (POSTGRESQL["OTV"], [])
    assert schemas(database) == []


def test_ctrl_c_keeps_the_verdicts_so_far_and_cleans_up(pgconc, database, anomalies):
    process = start_stalled(pgconc, database, anomalies)
    process.send_signal(signal.SIGINT)
    assert_stopped_at_pmp(pgconc.finish(process, status=130), database)


def test_a_strangers_lock_ends_in_an_error_and_not_in_a_verdict(pgconc, database, anomalies):
    finished = pgconc.finish(start_stalled(pgconc, database, anomalies), status=1)
    assert "Stopped at PMP, read committed" in finished.stderr
    assert "did not end within" in finished.stderr
    assert_stopped_at_pmp(finished, database)
