"""Findings that a small machine can provoke, each beside its near miss."""

import json
import os
import shlex
import statistics

import pytest
from conftest import Server, await_polls, wait_for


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
    script = "\\set id random(1, 1000)\nBEGIN;\nSELECT sell(:id);\n\\sleep 5ms\nCOMMIT;"
    options = ["-f", pgconc.write("a sale.sql", script), "-c", 8, "-t", 15]
    weak, strict = pgconc.json(*once, "--isolation=serializable", *options)["cells"]
    assert "scans of stock take" in findings(strict)["predicate_lock_seq_scan"]["text"]
    assert "predicate_lock_seq_scan" not in findings(weak)
    assert findings(strict)["predicate_lock_seq_scan"]["command"] == ""
    assert "retry_storm" not in findings(strict)


def test_deadlocks_are_found_only_where_locks_are_taken_out_of_order(pgconc, database, once):
    # Where their first locks differ, neither client goes on until the other has its own.
    database.query("CREATE SEQUENCE arrived")
    script = """\\set first :crossed * :client_id
        BEGIN;
        SELECT pg_advisory_xact_lock(:first);
        \\if :crossed
          SELECT nextval('arrived');
          DO $$ BEGIN WHILE (SELECT last_value FROM arrived) < 2 LOOP PERFORM pg_sleep(0.001);
          END LOOP; END $$;
        \\endif
        SELECT pg_sleep(0.1);
        SELECT pg_advisory_xact_lock(1 - :first);
        COMMIT;"""
    options = ["-f", pgconc.write("s.sql", script), "-D", "crossed=0,1", "-c", 2, "-t", 2]
    ordered, crossed = pgconc.json(*once, *options)["cells"]
    assert "deadlocks" not in findings(ordered)
    assert "same order" in findings(crossed)["deadlocks"]["text"]


def test_pauses_in_a_transaction_tie_up_a_small_pool(pgconc, once):
    # Long pauses, since on a full machine these findings need a client that is all but idle.
    inside = pgconc.write("inside.sql", "BEGIN;\n\\sleep 250ms\nCOMMIT;")
    outside = pgconc.write("outside.sql", "SELECT pg_sleep(0.01);\n\\sleep 250ms")
    load = [*once, "-c", 18, "-T", "1500ms", "--sample-interval=5ms"]
    small, large = pgconc.json(*load, "-f", inside, "--connections", "3,18")["cells"]
    assert {"round_trip_bound", "pool_bound"} <= set(findings(small))
    assert set(findings(large)) == {"round_trip_bound"}
    (outside_small,) = pgconc.json(*load, "-f", outside, "--connections", 3)["cells"]
    assert "round_trip_bound" not in findings(outside_small)


def test_a_distant_client_is_told_to_pipeline(pgconc, once):
    options = ["--task=simple_insert", "--rtt=100ms", "-c", 6, "-t", 4]
    (cell,) = pgconc.json(*once, *options)["cells"]
    command = shlex.split(findings(cell)["round_trip_bound"]["command"])
    interactive, pipelined = pgconc.json(*command[1:], "--repetitions=1")["cells"]
    # Three round trips against one.
    fastest = [cell["summary"]["latency_ms"]["min"] for cell in (interactive, pipelined)]
    assert fastest[0] >= 300 > fastest[1]
    assert "round_trip_bound" not in findings(pipelined)


def test_commits_wait_for_the_flush_unless_they_are_asynchronous(pgconc):
    script = """BEGIN;
        SELECT set_config('synchronous_commit', :synchronous, true);
        INSERT INTO t VALUES (1);
        COMMIT;"""
    setup = pgconc.write("t.sql", "CREATE TABLE t (n int)")
    files = ["-f", pgconc.write("s.sql", script), "--setup", setup, "-D", "synchronous=on,off"]
    options = ["--flush-latency=30ms", "-c", 8, "-T", "1s", "--sample-interval=5ms"]
    options += ["--repetitions=1"]
    waiting, not_waiting = pgconc.json(*files, *options, "--isolation=read_committed")["cells"]
    assert "wal_flush_bound" in findings(waiting)
    assert "wal_flush_bound" not in findings(not_waiting)


def test_backends_that_queue_for_a_lightweight_lock_are_found(pgconc, pg_bin):
    # ALTER SYSTEM holds such a lock while it reads this file, and a pipe waits for its writer.
    script = pgconc.write("s.sql", "ALTER SYSTEM RESET work_mem")
    options = ["-f", script, "-c", 8, "--isolation=read_committed", "--repetitions=1"]
    queueing = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'AutoFile'"
    with Server(pg_bin) as server:
        database, pipe = server.database(), server.data / "postgresql.auto.conf"
        pipe.unlink()
        os.mkfifo(pipe)
        os.chown(pipe, server.data.stat().st_uid, -1)
        process = pgconc.start(
            "--dsn", database.dsn, *options, "--sample-interval=2ms", "-o", "r.json"
        )
        wait_for(lambda: database.value(queueing) == 7, "the others to queue")
        await_polls(database, 100)
        pipe.write_text("")
        pgconc.finish(process)
    (cell,) = json.loads((pgconc.folder / "r.json").read_text())["cells"]
    assert cell["summary"]["committed"] == 8
    finding = findings(cell)["lwlock_contention"]
    assert "waiting for the lightweight lock AutoFile." in finding["text"]
    assert "--connections 4,8" in finding["command"]


def test_runs_that_disagree_are_called_noisy(pgconc, database, once):
    database.query("CREATE SEQUENCE run")
    uneven = pgconc.write("uneven.sql", "SELECT pg_sleep(0.02 + 0.6 * (nextval('run') - 1))")
    even = pgconc.write("even.sql", "SELECT pg_sleep(0.5)")
    cells = pgconc.json(*once, "--task", f"{uneven},{even}", "-c", 1, "--repetitions=2")["cells"]
    # A stall can make even runs disagree, so the verdict must follow what was measured.
    for cell in cells:
        tps = [run["tps"] for run in cell["runs"]]
        assert ("noisy" in findings(cell)) == (statistics.stdev(tps) >= statistics.mean(tps) / 4)


def test_damage_is_set_against_the_fastest_way_to_avoid_it(pgconc, database, once):
    database.make_overlap("hot_counter")
    tasks = "counter_read_write,counter_atomic"
    lossy, atomic = pgconc.json(*once, "--task", tasks)["cells"]
    assert "counter_atomic at read committed" in findings(lossy)["anomalies"]["text"]
    assert "anomalies" not in findings(atomic)


@pytest.mark.alone
def test_a_script_that_keeps_pgconc_busy_is_client_bound(pgconc, once):
    busy = pgconc.write("busy.sql", "\\set x permute(random(1, 9), 1000)\n" * 50_000 + "SELECT 1")
    idle = pgconc.write("idle.sql", "SELECT pg_sleep(0.01)")
    # On a noisy machine pgconc may not get a whole core, so it has several tries.
    options = ["--task", f"{busy},{idle}", "-c", "1,2,3,4", "-j", 1, "-T", "200ms"]
    cells = pgconc.json(*once, *options)["cells"]
    runs = [cell["runs"][0] for cell in cells]
    if all(run["client_cpu_us"] - run["sampling"]["cpu_us"] < 0.85 * 200_000 for run in runs):
        pytest.skip("the machine is too busy to give pgconc a whole core")
    assert {cell["task"] for cell in cells if "client_bound" in findings(cell)} == {"busy"}


def test_stalls_are_blamed_on_checkpoints_only_when_they_coincide(pgconc, database, once):
    if database.connection.server_version < 150000:
        pytest.skip("the statistics collector reports checkpoints too late for stalls this short")
    script = """\\set n :n + 1
        \\if :n % 10 = 0
          SELECT pg_sleep(0.45);
          \\if :checkpoints
            CHECKPOINT;
          \\endif
        \\else
          SELECT pg_sleep(0.07);
        \\endif"""
    options = ["-f", pgconc.write("s.sql", script), "-D", "n=0", "-c", 1, "--sample-interval=5ms"]
    # Eleven stalls, so that the few which a busy machine adds do not make them look like chance.
    (blamed,) = pgconc.json(*once, *options, "-D", "checkpoints=1", "-T", "12s")["cells"]
    assert "checkpoint_spikes" in findings(blamed)
    (innocent,) = pgconc.json(*once, *options, "-D", "checkpoints=0", "-T", "4s")["cells"]
    assert "checkpoint_spikes" not in findings(innocent)
