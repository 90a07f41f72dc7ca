"""Scripts whose anomalies, lowest levels and fixes are known."""

import csv
import io
import re
import shlex
import subprocess

import pytest
import tomllib
from conftest import ROOT
from exploring import LEVELS, SELL, STOCK, arguments, explore, names

PILOTS = """
    CREATE TABLE pilot (base int, id int, on_call bool, PRIMARY KEY (base, id));
    INSERT INTO pilot SELECT b, n, true FROM generate_series(1, 9) b, generate_series(1, 2) n;"""
STAND_DOWN = r"""\set base random(1, 9)
\set id random(1, 2)
BEGIN;
SELECT count(*) AS ready FROM pilot WHERE base = :base AND on_call \gset
\if :ready >= 2
UPDATE pilot SET on_call = false WHERE base = :base AND id = :id;
\endif
COMMIT;
"""
POTS = """
    CREATE TABLE cash (id int PRIMARY KEY, coins int);
    CREATE TABLE safe (id int PRIMARY KEY, coins int);
    INSERT INTO cash SELECT n, 10 FROM generate_series(1, 20) n;
    INSERT INTO safe SELECT n, 10 FROM generate_series(1, 20) n;"""


def on_pots(*statements):
    body = "".join(f"{each} WHERE id = :id;\n" for each in statements)
    return f"\\set id random(1, 20)\nBEGIN;\n{body}COMMIT;\n"


COUNT = on_pots("SELECT coins FROM cash", "SELECT coins FROM safe")
BANK = on_pots("UPDATE cash SET coins = coins - 1", "UPDATE safe SET coins = coins + 1")
SWAP = r"""\set a random(1, 300)
\set b random(1, 300)
BEGIN;
UPDATE stock SET units = units - 1 WHERE id = :a;
UPDATE stock SET units = units + 1 WHERE id = :b;
COMMIT;
"""


def choices(exploration):
    return [choice["name"] for choice in exploration["choices"]]


def test_a_lost_update_is_shown_with_its_values_and_the_serial_orders(pgconc, database):
    found = explore(pgconc, database, STOCK, {"sell": SELL})
    assert names(found) == [["lost update"], [], []]
    assert [level["verdict"] for level in found["levels"]] == ["anomaly", *["none_found"] * 2]
    assert found["lowest"] == {"sell": "repeatable_read"}
    [example] = found["levels"][0]["counter_examples"]
    assert example["scripts"] == ["sell", "sell"]
    assert "".join(step["connection"] for step in example["steps"]) == "AABBBBAA"
    assert [step["line"] for step in example["steps"]] == [2, 3, 2, 3, 4, 5, 4, 5]
    assert example["steps"][3]["returned"] == "units = 50"
    assert example["steps"][6]["values"] == ["50", "1"]
    departures = [(each["order"], each["step"], each["expected"]) for each in example["departures"]]
    assert departures == [(["A", "B"], 4, "units = 49"), (["B", "A"], 2, "units = 49")]
    assert found["levels"][1]["aborts"] > 0


@pytest.mark.parametrize(
    "draw",
    [
        "random_zipfian(1, 300, 1.01)",
        "random_gaussian(1, 300, 2)",
        "random_exponential(1, 300, 0.5)",
        "1 + permute(random(0, 999999), 1000000) % 300",
        "1 + abs(hash(random(1, 1000000000)) % 300)",
        "random(-100000, 300)",
    ],
)
def test_every_kind_of_draw_collides(pgconc, database, draw):
    script = SELL.replace("random(1, 300)", draw)
    found = explore(pgconc, database, STOCK, {"sell": script}, "--isolation", LEVELS[0], plays=150)
    assert names(found) == [["lost update"]]


def test_so_does_the_servers_own_random(pgconc, database):
    script = SELL.replace("\\set id random(1, 300)", "").replace(
        "BEGIN;", "BEGIN;\nSELECT 1 + floor(random() * 300)::int AS id \\gset"
    )
    found = explore(pgconc, database, STOCK, {"sell": script}, "--isolation", LEVELS[0], plays=150)
    assert names(found) == [["lost update"]]


def test_a_draw_reaches_the_row_that_another_script_names(pgconc, database):
    scripts = {"sell": SELL, "top_up": "UPDATE stock SET units = units + 9 WHERE id = 177"}
    found = explore(pgconc, database, STOCK, scripts, "--isolation", LEVELS[0])
    assert ["sell", "top_up"] in [
        each["scripts"] for each in found["levels"][0]["counter_examples"]
    ]


def test_sampled_rows_are_chosen_to_share_their_keys(pgconc, database):
    pgconc.write("sales.csv", "id\n" + "".join(f"{n}\n" for n in range(1, 151)))
    pgconc.write("deliveries.csv", "units,id\n" + "".join(f"7,{n}\n" for n in range(149, 300)))
    scripts = {
        "sell": SELL.replace("\\set id random(1, 300)", "\\sample sales.csv"),
        "deliver": "\\sample deliveries.csv\n"
        "UPDATE stock SET units = units + :units WHERE id = :id",
    }
    found = explore(pgconc, database, STOCK, scripts, "--isolation", LEVELS[0])
    assert ["sell", "deliver"] in [
        each["scripts"] for each in found["levels"][0]["counter_examples"]
    ]


def test_a_write_skew_needs_serializable_and_no_row_lock_is_offered(pgconc, database):
    found = explore(pgconc, database, PILOTS, {"stand_down": STAND_DOWN})
    assert names(found) == [["write skew"], ["write skew"], []]
    assert (found["lowest"], choices(found)) == ({"stand_down": "serializable"}, ["serializable"])


def test_only_the_reader_of_a_read_skew_needs_a_snapshot(pgconc, database):
    found = explore(pgconc, database, POTS, {"count": COUNT, "bank": BANK})
    assert names(found) == [["read skew"], [], []]
    assert found["lowest"] == {"count": "repeatable_read", "bank": "read_committed"}
    [mixed] = [choice for choice in found["choices"] if choice["name"] == "mixed"]
    assert (mixed["isolation"], mixed["levels"]) == ("read_committed", {"count": "repeatable_read"})


def test_an_anomaly_that_takes_three_transactions(pgconc, database):
    scripts = {
        "count": COUNT,
        "store": on_pots("UPDATE safe SET coins = coins + 5"),
        "spend": on_pots("SELECT coins FROM safe", "UPDATE cash SET coins = coins - 3"),
    }
    levels = ["--isolation", "repeatable_read,serializable"]
    assert names(explore(pgconc, database, POTS, scripts, *levels, plays=400)) == [[], []]
    found = explore(pgconc, database, POTS, scripts, *levels, transactions=3, plays=1500)
    assert names(found) == [["read-only anomaly"], []]
    assert found["levels"][0]["counter_examples"][0]["scripts"] == ["spend", "store", "count"]
    assert set(found["lowest"].values()) == {"serializable"}


def test_no_level_helps_a_script_without_a_transaction(pgconc, database):
    script = SELL.replace("BEGIN;\n", "").replace(";\nCOMMIT;\n", " -- no semicolon\n")
    found = explore(pgconc, database, STOCK, {"sell": script})
    assert names(found) == [["lost update"]] * 3
    assert (found["lowest"], found["lacks_transaction"]) == (None, ["sell"])
    assert [(each["name"], each["isolation"]) for each in found["choices"]] == [
        ("for_update", "read_committed"),
        ("begin", "repeatable_read"),
    ]
    assert "No level helps: sell is not one transaction" in pgconc("report").stdout
    assert (pgconc.folder / "sell.sql").read_text() == script
    for choice in found["choices"]:
        [fix] = choice["fixes"]
        pgconc.write("sell.sql", script)
        patch = ["git", "apply", "-p0", "-"]
        subprocess.run(patch, input=fix["diff"], text=True, cwd=pgconc.folder, check=True)
        assert (pgconc.folder / "sell.sql").read_text() == fix["text"]


def test_a_deadlock_is_no_anomaly_and_names_its_steps(pgconc, database):
    found = explore(pgconc, database, STOCK, {"swap": SWAP}, "--require", "anomalies=0", plays=300)
    assert found["lowest"] == {"swap": "read_committed"}
    for level in found["levels"]:
        [deadlock] = level["deadlocks"]
        assert (level["verdict"], level["deadlock"]) == ("none_found", True)
        assert [deadlock["steps"][n - 1]["line"] for n in deadlock["at_fault"]] == [5, 5]
    pgconc("report", "--require", "deadlocks=0", status=3)


def test_a_unique_violation_that_only_concurrency_causes(pgconc, database):
    setup = "CREATE TABLE invoice (number int PRIMARY KEY)"
    script = """BEGIN;
        SELECT coalesce(max(number), 0) + 1 AS next FROM invoice \\gset
        INSERT INTO invoice VALUES (:next);
        COMMIT;"""
    found = explore(pgconc, database, setup, {"bill": script})
    assert names(found) == [[], [], []]
    assert [len(level["errors"]) for level in found["levels"]] == [1, 1, 0]
    [error] = found["levels"][0]["errors"]
    assert error["steps"][error["at_fault"][0] - 1]["sqlstate"] == "23505"
    expected = explore(pgconc, database, setup, {"bill": script}, "--expect", "23505")
    assert [level["errors"] for level in expected["levels"]] == [[], [], []]


def test_a_check_sees_what_the_comparison_must_ignore(pgconc, database):
    setup = "CREATE TABLE event (at timestamptz, turn int); CREATE TABLE turn AS SELECT 0 AS n"
    script = """BEGIN;
        SELECT clock_timestamp() AS at \\gset
        UPDATE turn SET n = n + 1 RETURNING n \\gset
        INSERT INTO event (at, turn) VALUES (:at, :n);
        COMMIT;"""
    check = """-- turns follow the clock
        SELECT NOT EXISTS (SELECT FROM event a, event b WHERE a.turn < b.turn AND a.at > b.at)"""
    assert names(explore(pgconc, database, setup, {"log": script}))[0] == []
    found = explore(
        pgconc, database, setup, {"log": script}, "--check", pgconc.write("c.sql", check)
    )
    assert names(found) == [["failed check"], [], []]
    assert "turns follow the clock" in found["levels"][0]["counter_examples"][0]["failed_check"]


def test_a_level_that_a_script_names_holds_and_a_lower_one_is_found(pgconc, database):
    script = SELL.replace("BEGIN", "BEGIN ISOLATION LEVEL SERIALIZABLE")
    found = explore(pgconc, database, STOCK, {"sell": script}, "--require", "anomalies=0")
    assert found["lowest"] == {"sell": "repeatable_read"}
    found = explore(pgconc, database, STOCK, {"sell": script}, "--level", "sell=read_committed")
    assert names(found) == [["lost update"]] * 3


def test_a_lost_update_beside_skip_locked_is_still_found(pgconc, database):
    setup = STOCK + "CREATE TABLE job AS SELECT generate_series(1, 5) AS id"
    claim = """BEGIN;
        SELECT id AS job FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \\gset
        DELETE FROM job WHERE id = :job;"""
    found = explore(
        pgconc,
        database,
        setup,
        {"work": SELL.replace("BEGIN;", claim)},
        "--isolation",
        LEVELS[0],
        plays=3000,
    )
    assert names(found) == [["lost update"]]


@pytest.mark.parametrize("protocol", ["simple", "extended"])
def test_a_pipeline_is_one_transaction(pgconc, database, protocol):
    count = COUNT.replace("BEGIN;", "\\startpipeline").replace("COMMIT;", "\\endpipeline")
    scripts = {"count": count if protocol == "extended" else COUNT, "bank": BANK}
    found = explore(pgconc, database, POTS, scripts, "-M", protocol, plays=300)
    assert names(found) == [["read skew"], [], []]


def test_the_patterns_agree_with_their_permitted_levels(pgconc, database):
    words = [*arguments(pgconc, None, {}, plays=150), "--task", "patterns", "--dsn", database.dsn]
    results = pgconc.json(*words)
    explored = [results["exploration"], *results["further_explorations"]]
    assert len(explored) == 13
    for found in explored:
        task = tomllib.loads((ROOT / "sql/tasks" / found["task"] / "task.toml").read_text())
        allowed = [level["isolation"] for level in found["levels"] if level["verdict"] == "anomaly"]
        assert allowed == task.get("damage", {}).get("permitted_at", []), found["task"]


def test_a_seed_repeats_the_search(pgconc, database):
    def search(seed):
        scripts = {"sell": SELL, "swap": SWAP}
        found = explore(
            pgconc, database, STOCK, scripts, "--isolation", LEVELS[0], seed=seed, plays=300
        )
        return found | {"elapsed_ms": None}

    assert search(5) == search(5)


def test_the_last_command_prices_every_choice(pgconc, database):
    pgconc.write("ids.csv", "id\n1\n2\n")
    count = COUNT.replace("\\set id random(1, 20)", "\\sample ids.csv")
    found = explore(pgconc, database, POTS, {"count": count, "bank": BANK})
    assert choices(found) == ["for_update", "mixed", "repeatable_read", "serializable"]
    words = shlex.split(found["command"])[1:]
    cells = pgconc.json(*words, "--duration", "50ms", "--repetitions", 1)["cells"]
    assert [cell["conditions"]["variant"] for cell in cells] == choices(found)
    assert [cell["isolation"] for cell in cells] == [LEVELS[0], *LEVELS]
    assert cells[1]["conditions"]["level.count"] == "repeatable_read"
    assert all(cell["summary"]["committed"] > 0 for cell in cells)


def test_smallbank_needs_serializable(pgconc):
    task = ["--task", "smallbank", "--isolation", "repeatable_read,serializable"]
    found = explore(pgconc, None, None, {}, *task, transactions=3, plays=4500)
    assert names(found) == [["read-only anomaly"], []]
    assert found["lowest"]["write_check"] == found["lowest"]["balance"] == "serializable"
    cells = pgconc.json(*shlex.split(found["command"])[1:], "-T", "50ms", "--repetitions", 1)[
        "cells"
    ]
    assert len(cells) == len(found["choices"])


def test_every_format_has_the_answer(pgconc, database):
    files = [word for kind in ("html", "md", "csv", "xlsx", "ods") for word in ("-o", f"r.{kind}")]
    words = [*arguments(pgconc, STOCK, {"sell": SELL}), "--dsn", database.dsn, *files]
    text = pgconc(*words, "--require", "anomalies=0", status=3).stdout
    assert "Lost update at read committed" in text and "Fix, tested:" in text
    details = pgconc("report", "--details").stdout
    assert re.search(r"read committed +lost update", details) and "+SELECT units" in details
    assert (
        max(
            len(line)
            for line in text.splitlines()
            if "--dsn" not in line and "--config" not in line
        )
        <= 80
    )
    assert pgconc("report").stdout == text
    for name in ("r.html", "r.md"):
        assert "Lost update at read committed" in (pgconc.folder / name).read_text()
    rows = list(csv.DictReader(io.StringIO((pgconc.folder / "r.csv").read_text())))
    assert [(row["verdict"], row["lowest_for"]) for row in rows] == [
        ("anomaly", ""),
        ("none_found", "sell"),
        ("none_found", ""),
    ]


def test_isolationtester_plays_the_exported_steps(pgconc, database, pg_bin):
    tester = next(pg_bin.parent.glob("lib/**/isolationtester"), None)
    if tester is None:
        pytest.skip("this build of PostgreSQL has no isolationtester")
    setup = (
        STOCK
        + """CREATE TABLE sale (id serial PRIMARY KEY, tags jsonb DEFAULT '{"a": 1}');
        CREATE TABLE line (sale int REFERENCES sale, tags text[]);"""
    )
    sell = SELL.replace(
        "COMMIT;",
        """INSERT INTO sale DEFAULT VALUES RETURNING id AS sale \\gset
        INSERT INTO line VALUES (:sale, $${x}$$) RETURNING tags; -- }
        COMMIT;""",
    )
    options = ["--isolation", LEVELS[0], "-o", "found.spec"]
    [level] = explore(pgconc, database, setup, {"sell": sell, "swap": SWAP}, *options)["levels"]
    assert level["deadlock"] and level["counter_examples"]
    with open(pgconc.folder / "found.spec") as spec:
        run = subprocess.run(
            [tester, database.dsn], stdin=spec, capture_output=True, text=True, timeout=60
        )
    assert run.returncode == 0, run.stderr
    plays = run.stdout.split("starting permutation")[1:]
    examples = level["counter_examples"] + level["deadlocks"]
    assert len(plays) == len(examples)
    for play, example in zip(plays, examples, strict=True):
        assert re.findall(r"ERROR: +(.*)", play) == ["deadlock detected"] * (
            example["name"] == "deadlock"
        )
        if example["name"] != "deadlock":
            read = [
                step["returned"]
                for step in example["steps"]
                if step["sql"].startswith("SELECT units")
            ]
            assert [f"units = {n}" for n in re.findall(r"units\n-+\n +(\d+)", play)] == read
            assert "{x}" in play


def test_others_run_between_a_statement_and_its_own_commit(pgconc, database):
    book = "INSERT INTO seat SELECT 1, :client_id WHERE NOT EXISTS (SELECT FROM seat)"
    found = explore(pgconc, database, "CREATE TABLE seat (n int, who int)", {"b": book}, plays=300)
    assert names(found) == [["write skew"], ["write skew"], []]


def test_a_job_that_two_workers_take_is_found_though_any_job_will_do(pgconc, database):
    setup = "CREATE TABLE job AS SELECT generate_series(1, 10) AS id, false AS done"
    take = """BEGIN;
        SELECT id FROM job WHERE NOT done LIMIT 1 \\gset
        UPDATE job SET done = true WHERE id = :id;
        COMMIT;"""
    found = explore(pgconc, database, setup, {"take": take}, plays=300)
    assert [len(each) for each in names(found)] == [1, 0, 0]


@pytest.mark.parametrize(
    "body",
    [
        "jsonb_build_object('likes', :likes + 1, 'at', now())",
        "jsonb_build_object('likes', :likes + 1, 'log', jsonb_build_array(gen_random_uuid()), "
        "'seen', extract(epoch FROM clock_timestamp()))",
    ],
)
def test_a_clock_in_a_document_hides_none_of_its_other_members(pgconc, database, body):
    setup = """CREATE TABLE doc (body jsonb); INSERT INTO doc VALUES ('{"likes": 0}')"""
    like = f"""BEGIN;
        SELECT body FROM doc \\gset
        UPDATE doc SET body = {body.replace(":likes", "(:body::jsonb->>'likes')::int")};
        COMMIT;"""
    found = explore(pgconc, database, setup, {"like": like}, plays=200)
    assert names(found) == [["lost update"], [], []]
    assert (found["ignored_columns"], found["untested"]) == (["doc.body (in part)"], [])


@pytest.mark.parametrize(
    ("write", "protocol"),
    [
        (
            "PREPARE u (int) AS UPDATE {} SET coins = $1 + 1; EXECUTE u(:coins); DEALLOCATE u",
            "simple",
        ),
        ("UPDATE key_of_{} SET coins = :coins + 1", "prepared"),
    ],
)
def test_a_write_that_the_text_does_not_show_is_raced_too(pgconc, database, write, protocol):
    setup = "".join(
        f"""CREATE TABLE key_of_{pot} (coins int PRIMARY KEY); INSERT INTO key_of_{pot} VALUES (0);
        CREATE TABLE {pot} (coins int REFERENCES key_of_{pot} ON UPDATE CASCADE);
        INSERT INTO {pot} VALUES (0);"""
        for pot in ("cash", "safe")
    )
    if protocol == "simple":
        setup += "DROP TABLE key_of_cash, key_of_safe CASCADE"
    scripts = {
        one: f"BEGIN; SELECT coins FROM {one} \\gset\n{write.format(other)}; COMMIT;"
        for one, other in (("cash", "safe"), ("safe", "cash"))
    }
    found = explore(pgconc, database, setup, scripts, "-M", protocol, plays=400)
    assert [level["verdict"] for level in found["levels"]] == ["anomaly", "anomaly", "none_found"]


def test_a_script_that_turns_triggers_off_is_compared_all_the_same(pgconc, database):
    setup = "CREATE TABLE seat (who int)"
    script = """SET session_replication_role = replica;
        INSERT INTO seat SELECT :client_id WHERE NOT EXISTS (SELECT FROM seat)"""
    found = explore(pgconc, database, setup, {"book": script}, plays=200)
    assert names(found) == [["write skew"], ["write skew"], []]


def test_the_reads_of_a_script_that_always_rolls_back_count(pgconc, database):
    scripts = {"count": COUNT.replace("COMMIT", "ROLLBACK"), "bank": BANK}
    found = explore(pgconc, database, POTS, scripts, plays=300)
    assert (names(found), found["untested"]) == ([["read skew"], [], []], [])
