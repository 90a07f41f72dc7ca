"""Findings that a small machine can provoke, each beside its near miss."""

import shlex

import pytest


def findings(cell):
    return {finding["id"]: finding for finding in cell["findings"]}


def test_the_missing_index_is_named_and_the_suggested_command_proves_it(pgconc):
    tasks = ["--task", "update_random_row,update_single_row", "--isolation", "serializable"]
    # Waiting for a flush makes transactions overlap, even where they have to share one core.
    options = ["--flush-latency=1ms", "-j", 400, "--repetitions=1"]
    scanned, single = pgconc.json(*tasks, *options)["cells"]
    finding = findings(scanned)["predicate_lock_seq_scan"]
    assert "scans of update_random_row take" in finding["text"]
    assert "predicate_lock_seq_scan" not in findings(single)
    assert {"hot_row", "retry_storm"} <= set(findings(single))

    _, indexed = pgconc.json(*shlex.split(finding["command"])[1:], "--repetitions=1")["cells"]
    assert indexed["task"] == "update_random_row_indexed"
    assert not {"predicate_lock_seq_scan", "hot_row", "retry_storm"} & set(findings(indexed))


def test_a_scan_behind_a_users_function_is_found(pgconc, database, once):
    database.query(
        "CREATE TABLE stock AS SELECT generate_series(1, 1000) AS id, 0 AS n;"
        "CREATE FUNCTION sell(int) RETURNS void LANGUAGE sql "
        "AS 'UPDATE stock SET n = n - 1 WHERE id = $1'"
    )
    script = "\\set id random(1, 1000)\nBEGIN;\nSELECT sell(:id);\n\\sleep 2ms\nCOMMIT;"
    options = ["-f", pgconc.write("a sale.sql", script), "-c", 8, "-T", "500ms"]
    weak, strict = pgconc.json(*once, "--isolation=serializable", *options)["cells"]
    assert "scans of stock take" in findings(strict)["predicate_lock_seq_scan"]["text"]
    assert "predicate_lock_seq_scan" not in findings(weak)
    assert pgconc(*shlex.split(findings(strict)["retry_storm"]["command"])[1:], "--dry-run").stdout


def test_deadlocks_are_found_only_where_locks_are_taken_out_of_order(pgconc, once):
    script = """\\set first :crossed * :client_id
        BEGIN;
        SELECT pg_advisory_xact_lock(:first);
        SELECT pg_sleep(0.1);
        SELECT pg_advisory_xact_lock(1 - :first);
        COMMIT;"""
    options = ["-f", pgconc.write("s.sql", script), "-D", "crossed=0,1", "-c", 2, "-t", 2]
    ordered, crossed = pgconc.json(*once, *options)["cells"]
    assert "deadlocks" not in findings(ordered)
    assert "same order" in findings(crossed)["deadlocks"]["text"]


def test_pauses_in_a_transaction_tie_up_a_small_pool(pgconc, once):
    inside = pgconc.write("inside.sql", "BEGIN;\n\\sleep 150ms\nCOMMIT;")
    outside = pgconc.write("outside.sql", "SELECT pg_sleep(0.01);\n\\sleep 200ms")
    options = ["--task", f"{inside},{outside}", "-c", 24, "--connections", "6,24", "-T", "800ms"]
    small, large, outside_small, _ = pgconc.json(*once, *options)["cells"]
    assert {"round_trip_bound", "pool_bound"} <= set(findings(small))
    assert set(findings(large)) == {"round_trip_bound"}
    assert "round_trip_bound" not in findings(outside_small)


def test_a_distant_client_is_told_to_pipeline(pgconc, once):
    options = ["--task=simple_insert", "--rtt=50ms", "-c", 8, "-T", "800ms"]
    (cell,) = pgconc.json(*once, *options)["cells"]
    command = shlex.split(findings(cell)["round_trip_bound"]["command"])
    interactive, pipelined = pgconc.json(*command[1:], "--repetitions=1")["cells"]
    assert pipelined["summary"]["committed"] > interactive["summary"]["committed"]
    assert "round_trip_bound" not in findings(pipelined)


def test_commits_wait_for_the_flush_unless_they_are_asynchronous(pgconc):
    script = """BEGIN;
        SELECT set_config('synchronous_commit', :synchronous, true);
        INSERT INTO t VALUES (1);
        COMMIT;"""
    setup = pgconc.write("t.sql", "CREATE TABLE t (n int)")
    files = ["-f", pgconc.write("s.sql", script), "--setup", setup, "-D", "synchronous=on,off"]
    options = ["--flush-latency=30ms", "-c", 8, "-T", "800ms", "--repetitions=1"]
    waiting, not_waiting = pgconc.json(*files, *options, "--isolation=read_committed")["cells"]
    assert "wal_flush_bound" in findings(waiting)
    assert "wal_flush_bound" not in findings(not_waiting)


def test_runs_that_disagree_are_called_noisy(pgconc, database, once):
    database.query("CREATE SEQUENCE run")
    uneven = pgconc.write("uneven.sql", "SELECT pg_sleep(0.02 + 0.6 * (nextval('run') - 1))")
    even = pgconc.write("even.sql", "SELECT pg_sleep(0.5)")
    cells = pgconc.json(*once, "--task", f"{uneven},{even}", "-c", 1, "--repetitions=2")["cells"]
    assert ["noisy" in findings(cell) for cell in cells] == [True, False]


def test_damage_is_set_against_the_fastest_way_to_avoid_it(pgconc, once):
    tasks = "counter_read_write,counter_atomic"
    lossy, atomic = pgconc.json(*once, "--task", tasks, "-j", 400)["cells"]
    assert "counter_atomic at read committed" in findings(lossy)["anomalies"]["text"]
    assert "anomalies" not in findings(atomic)


@pytest.mark.alone
def test_a_script_that_keeps_pgconc_busy_is_client_bound(pgconc, once):
    busy = pgconc.write("busy.sql", "\\set x permute(random(1, 9), 1000)\n" * 50_000 + "SELECT 1")
    idle = pgconc.write("idle.sql", "SELECT pg_sleep(0.01)")
    # On a noisy machine pgconc may not get a whole core, so it has several tries.
    options = ["--task", f"{busy},{idle}", "-c", "1,2,3,4", "-j", 1, "-T", "200ms"]
    cells = pgconc.json(*once, *options)["cells"]
    if all(cell["runs"][0]["client_cpu_us"] < 0.85 * 200_000 for cell in cells):
        pytest.skip("the machine is too busy to give pgconc a whole core")
    assert {cell["task"] for cell in cells if "client_bound" in findings(cell)} == {"busy"}


def test_stalls_are_blamed_on_checkpoints_only_when_they_coincide(pgconc, database, once):
    if database.connection.server_version < 150000:
        pytest.skip("the statistics collector reports checkpoints too late for stalls this short")
    script = """\\set n :n + 1
        \\if :n % 20 = 0
          SELECT pg_sleep(0.18);
          \\if :checkpoints
            CHECKPOINT;
          \\endif
        \\else
          SELECT pg_sleep(0.04);
        \\endif"""
    options = ["-f", pgconc.write("s.sql", script), "-D", "n=0", "-D", "checkpoints=1,0"]
    options += ["-c", 1, "-T", "8s", "--sample-interval", "5ms"]
    cells = pgconc.json(*once, *options)["cells"]
    assert ["checkpoint_spikes" in findings(cell) for cell in cells] == [True, False]
