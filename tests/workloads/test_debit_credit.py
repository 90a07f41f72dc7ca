"""DebitCredit in its four styles."""

import pytest

STYLES = "interactive,pipeline,function,batch"


def test_every_task_passes_its_checks_in_every_style_and_protocol(pgconc, once):
    arguments = ["--task", "debit_credit", "--style", STYLES, "--batch-size", 50, "-c", 3, "-t", 2]
    results = pgconc.json(*once, *arguments, "--protocol", "prepared,simple")
    assert len(results["cells"]) == 3 * 4 * 2
    for cell in results["cells"]:
        if (cell["style"], cell["protocol"]) == ("pipeline", "simple"):
            assert cell["status"] == "skipped"
            continue
        count = 300 if cell["style"] == "batch" else 6
        assert cell["summary"]["committed"] == count
        assert sum(n for _, n in cell["histograms"]["latency"]["buckets"]) == count
        assert {check["ok"] for check in cell["checks"]} == {True}


def test_the_styles_do_the_same_business_through_their_retries(pgconc, database):
    outcomes = set()
    for style, size, each in [
        ("interactive", 1, 20),
        ("pipeline", 1, 20),
        ("function", 1, 20),
        ("batch", 10, 2),
    ]:
        (cell,) = pgconc.json(
            "--dsn",
            database.dsn,
            "--task",
            "tpcb",
            "--isolation",
            "serializable",
            "--repetitions",
            1,
            "--style",
            style,
            "--batch-size",
            size,
            "-c",
            8,
            "-t",
            each,
            "--seed",
            1,
            "--keep-schema",
        )["cells"]
        assert cell["summary"]["committed"] == 160
        assert cell["summary"]["retries"] % size == 0
        outcomes.add(
            str(
                database.query(
                    "SELECT aid, tid, bid, delta FROM pgconc.pgbench_history ORDER BY 1, 2, 3, 4"
                )
            )
        )
    assert len(outcomes) == 1


def test_batches_do_not_deadlock(pgconc, once):
    arguments = [
        "--task",
        "tpcb",
        "--style",
        "batch",
        "--batch-size",
        "200,400",
        "--scale",
        2,
        "-c",
        16,
    ]
    summaries = [cell["summary"] for cell in pgconc.json(*once, *arguments)["cells"]]
    assert [(each["committed"], each["retries"]) for each in summaries] == [(3200, 0), (6400, 0)]


def test_accounts_are_loaded_once_for_each_scale_and_reused_only_when_whole(pgconc, database, once):
    def loads(*more):
        finished = pgconc(*once, "--task", "tpcb,select_only", "-c", 1, "--keep-schema", *more)
        return finished.stderr.count("Loaded")

    assert loads("--scale", "2,1", "--repetitions", 2) == 2
    assert loads() == 0
    database.query("DROP TABLE pgconc.pgbench_accounts_loaded")
    assert loads() == 1
    assert database.query(
        "SELECT count(*), max(bid), max(octet_length(filler)) FROM pgconc.pgbench_accounts"
    ) == [(100_000, 1, 84)]
    pgconc("drop", "--dsn", database.dsn)
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_pgbenchs_own_tables_are_left_alone(pgconc, database, once):
    database.query("CREATE TABLE pgbench_accounts AS SELECT 1 AS aid, 5 AS abalance")
    pgconc(*once, "--task", "tpcb", "-c", 1)
    assert (
        "pgbench_accounts" in pgconc(*once, "--task", "tpcb", "--schema", "public", status=1).stderr
    )
    assert database.query("TABLE pgbench_accounts") == [(1, 5)]


@pytest.mark.parametrize(
    ("task", "tampering", "check"),
    [
        ("tpcb", "INSERT INTO pgconc.pgbench_history VALUES (1, 1, 1, 0)", "a row for each commit"),
        ("tpcb", "UPDATE pgconc.pgbench_opening SET balance = 1", "the accounts changed"),
        ("tpcb", "UPDATE pgconc.pgbench_tellers SET tbalance = 1", "each teller"),
        ("tpcb", "UPDATE pgconc.pgbench_branches SET bbalance = 1", "each branch"),
        ("simple_update", "UPDATE pgconc.pgbench_branches SET bbalance = 1", "no teller or branch"),
        ("select_only", "DELETE FROM pgconc.pgbench_accounts WHERE aid = 1", "all there"),
    ],
)
def test_each_check_fails_on_a_tampered_table(pgconc, database, once, task, tampering, check):
    database.after_set_up("pgconc.pgbench_opening", tampering)
    finished = pgconc(*once, "--task", task, "-c", 1, status=3)
    assert check in finished.stderr
    assert finished.stderr.count("Check failed.") == 1


@pytest.mark.parametrize(
    ("script", "style", "reason"),
    [
        ("BEGIN;\nSELECT 1 AS x \\gset\nCOMMIT;", "pipeline", "s.sql:2:1 reads a result midway"),
        ("BEGIN;\n\\sleep 1 ms\nCOMMIT;", "pipeline", "s.sql:2:1 sleeps"),
        ("SELECT 1", "function", "no function style"),
        ("SELECT 1", "batch", "no batch style"),
    ],
)
def test_a_style_that_a_task_lacks_is_skipped_with_the_reason(pgconc, script, style, reason):
    arguments = ["-f", pgconc.write("s.sql", script), "--isolation", "serializable", "--dry-run"]
    plain, skipped = pgconc.json(*arguments, "--style", f"interactive,{style}")["cells"]
    assert (plain["status"], skipped["status"]) == ("pending", "skipped")
    assert reason in skipped["error"]


def test_a_slow_network_shows_the_bound_and_suggests_a_pipeline(pgconc):
    results = pgconc.json(
        *["--task", "tpcb", "--isolation", "read_committed", "--repetitions", 1, "-T", "1500ms"],
        *["--rtt", "50ms", "--clients", "1,16", "--style", "interactive,pipeline"],
        *["--sample-interval", "5ms"],
    )
    alone, piped, crowded, _ = results["cells"]
    # Seven round trips against one.
    assert alone["summary"]["latency_ms"]["min"] >= 350 > piped["summary"]["latency_ms"]["min"]
    assert "--style interactive,pipeline" in alone["findings"][0]["command"]
    bound = 1000 / (2 * crowded["rtt_ms"] + crowded["flush_ms"])
    # A busy machine can lengthen the measured times, but nothing shortens the relay's delay.
    assert crowded["summary"]["tps"]["mean"] <= 1000 / (2 * 50)
    assert f"at most {bound:.0f} tps" in crowded["findings"][0]["text"]
    assert "bound tps" in pgconc("report").stdout


def test_no_kept_load_goes_without_a_word(pgconc, once):
    def notes(*arguments):
        return " ".join(pgconc.json(*once, "-c", 1, *arguments)["notes"])

    assert "kept load" not in notes("--task", "select_only", "-s", 2, "--keep-schema")
    assert "kept load" not in notes("--task", "select_single", "--keep-schema")
    assert "replaces the kept load of 200,000" in notes("--task", "select_only", "--keep-schema")
