"""The order-entry task on a real server. One load of two warehouses serves every test."""

import csv
import re
from contextlib import contextmanager

import pytest
from conftest import ROOT, Database, Pgconc

KINDS = ["new_order", "payment", "order_status", "delivery", "stock_level"]
TASK = ["--task", "tpcc", "--scale", 2, "--keep-schema", "--repetitions", 1, "--seed", 1]
ONE_LEVEL = ["--isolation", "read_committed"]
CONDITIONS = [f"condition {number}" for number in range(1, 13)] + ["stock"]


@contextmanager
def database_like(server, name, template):
    server.query(f"CREATE DATABASE {name} TEMPLATE {template}")
    server.query(f"ALTER DATABASE {name} SET search_path = pgconc, public")
    created = Database(server.host, name)
    try:
        yield created
    finally:
        created.close()
        server.query(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def template(server, tmp_path_factory):
    """The name of a database with a kept load, on which one transaction has run."""
    with database_like(server, "loaded", "template1") as database:
        program = Pgconc(tmp_path_factory.mktemp("load"))
        finished = program("--dsn", database.dsn, *TASK, *ONE_LEVEL, "-c", 1)
        assert "Loaded 2 warehouses" in finished.stderr
        database.close()
        yield "loaded"


@pytest.fixture
def shop(server, template):
    with database_like(server, "shop", template) as database:
        yield database


@pytest.fixture(scope="module")
def shared_shop(server, template):
    with database_like(server, "shared_shop", template) as database:
        yield database


@pytest.fixture
def undone(shared_shop):
    """A database whose changes are rolled back, which is quicker than a copy."""
    shared_shop.query("BEGIN")
    yield shared_shop
    shared_shop.query("ROLLBACK")


def statement(file, name, **values):
    """The statement of one of the task's files whose comment starts with `name`."""
    text = (ROOT / "sql/tasks/tpcc" / file).read_text()
    sql = re.search(rf"^-- {name}\b.*\n([^;]*);", text, re.MULTILINE)[1]
    return re.sub(r":(\w+)", lambda match: repr(values[match[1]]), sql)


def failed_checks(cell):
    return [check["name"].split(":")[0] for check in cell["checks"] if not check["ok"]]


def test_the_load_follows_the_specification(undone):
    counts = {"warehouse": 2, "district": 20, "customer": 60_000, "item": 100_000, "stock": 200_000}
    for table, count in counts.items():
        assert undone.value(f"SELECT count(*) FROM {table}") == count
    for table, facts in {
        "customer": [
            "avg((c_credit = 'BC')::int) BETWEEN 0.095 AND 0.105",
            "count(DISTINCT (c_w_id, c_d_id, c_last)) = 20000",
            "bool_and(c_id <> 372 OR c_last = 'PRICALLYOUGHT')",
            "(min(length(c_data)), max(length(c_data))) = (300, 500)",
            "(min(c_discount), max(c_discount)) = (0, 0.5)",
            "bool_and(c_zip ~ '^[0-9]{4}11111$' AND c_phone ~ '^[0-9]{16}$' AND c_middle = 'OE')",
        ],
        "orders WHERE o_id <= 3000": [
            "count(*) = 60000 AND count(DISTINCT (o_w_id, o_d_id, o_c_id)) = 60000",
            "abs(corr(o_id, o_c_id)) < 0.02",
            "(min(o_ol_cnt), max(o_ol_cnt), min(o_carrier_id), max(o_carrier_id)) = (5, 15, 1, 10)",
            "bool_and((o_id > 2100) = (o_carrier_id IS NULL))",
        ],
        "order_line WHERE ol_o_id <= 3000": [
            "bool_and((ol_o_id > 2100) = (ol_amount > 0) AND ol_supply_w_id = ol_w_id)",
        ],
        "item": [
            "avg((i_data LIKE '%ORIGINAL%')::int) BETWEEN 0.095 AND 0.105",
            "(min(i_price), max(i_price)) = (1, 100)",
            "(min(length(i_data)), max(length(i_data))) = (26, 50)",
        ],
        "stock": [
            "avg((s_data LIKE '%ORIGINAL%')::int) BETWEEN 0.095 AND 0.105",
            "(min(s_quantity), max(s_quantity), min(length(s_dist_10))) = (10, 100, 24)",
        ],
    }.items():
        (found,) = undone.query(f"SELECT {', '.join(facts)} FROM {table}")
        assert [fact for fact, holds in zip(facts, found, strict=True) if not holds] == []


def test_every_check_passes_at_each_level_in_each_style(pgconc, shop):
    styles = ["--style", "interactive,pipeline,function,batch"]
    results = pgconc.json("--dsn", shop.dsn, *TASK, *styles, "-c", 8, "-t", 25)
    ran = [cell for cell in results["cells"] if cell["status"] != "skipped"]
    assert len(ran) == 9
    for cell in ran:
        assert failed_checks(cell) == []
        assert set(CONDITIONS) < {check["name"].split(":")[0] for check in cell["checks"]}
        assert cell["summary"]["committed"] + cell["summary"]["rolled_back"] == 200
        assert cell["summary"]["retries_by_cause"]["deadlock"] == 0
        assert [part["name"] for part in cell["scripts"]] == KINDS
        (run,) = cell["runs"]
        orders = cell["scripts"][0]
        assert run["new_orders"]["next_o_id_growth"] == orders["committed"] > 0
        nopm = (orders["committed"] + orders["rolled_back"]) * 60_000 / run["elapsed_ms"]
        assert cell["order_entry"]["nopm"]["mean"] == pytest.approx(nopm, rel=1e-4)


# What a run may change, less the times.
BUSINESS = [
    "SELECT w_id, w_ytd FROM warehouse",
    "SELECT d_w_id, d_id, d_ytd, d_next_o_id FROM district",
    """SELECT c_w_id, c_d_id, c_id, c_balance, c_ytd_payment, c_payment_cnt, c_delivery_cnt, c_data
       FROM customer WHERE c_payment_cnt > 1 OR c_delivery_cnt > 0""",
    """SELECT h_c_w_id, h_c_d_id, h_c_id, h_w_id, h_d_id, h_amount, h_data FROM history
       WHERE h_data LIKE '%    %'""",
    """SELECT o_w_id, o_d_id, o_id, o_c_id, o_carrier_id, o_ol_cnt, o_all_local FROM orders
       WHERE o_id > 3000 OR o_id BETWEEN 2100 AND 2200""",
    """SELECT ol_w_id, ol_d_id, ol_o_id, ol_number, ol_i_id, ol_supply_w_id, ol_quantity, ol_amount,
              ol_dist_info FROM order_line WHERE ol_o_id > 3000""",
    "SELECT * FROM stock WHERE s_order_cnt > 0",
]

EVERY_OTHER_COMMIT_CONFLICTS = """
    CREATE SEQUENCE public.commits;
    CREATE FUNCTION public.conflict() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF nextval('public.commits') % 2 = 1 THEN RAISE serialization_failure; END IF;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER conflict AFTER UPDATE ON district INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION public.conflict()"""


def assert_the_rules_were_kept(database, cell):
    """Of one client's 1,000 transactions at warehouse 1."""
    orders, payments, _, deliveries, _ = cell["scripts"]
    assert (orders["committed"] + orders["rolled_back"], payments["committed"]) == (450, 430)
    assert 0 < orders["rolled_back"] == cell["summary"]["rolled_back"] < 15
    oldest = "SELECT min(no_o_id) FROM new_order WHERE no_w_id = 1 GROUP BY no_d_id"
    assert database.query(oldest) == [(2101 + deliveries["committed"],)] * 10
    lines = """
        SELECT bool_and(ol_amount = ol_quantity * i_price),
               bool_and(ol_dist_info = to_json(stock) ->> ('s_dist_' || to_char(ol_d_id, 'FM00'))),
               bool_or(ol_supply_w_id = 2),
               count(*) > count(DISTINCT (ol_d_id, ol_o_id, ol_supply_w_id, ol_i_id))
        FROM order_line JOIN item ON i_id = ol_i_id
        JOIN stock ON (s_w_id, s_i_id) = (ol_supply_w_id, ol_i_id) WHERE ol_o_id > 3000"""
    assert database.query(lines) == [(True,) * 4]
    remarks = """
        SELECT bool_and((c_credit = 'BC') = (strpos(c_data, concat_ws(' ', c_id, c_d_id, c_w_id,
                                                    h_d_id, h_w_id, h_amount)) > 0)),
               bool_or(c_credit = 'BC'), bool_or(c_w_id = 2),
               count(*) FILTER (WHERE h_data = w_name || '    ' || d_name) = 430
        FROM history JOIN customer ON (c_w_id, c_d_id, c_id) = (h_c_w_id, h_c_d_id, h_c_id)
        JOIN warehouse ON w_id = h_w_id JOIN district ON (d_w_id, d_id) = (h_w_id, h_d_id)
        WHERE h_data LIKE '%    %'"""
    assert database.query(remarks) == [(True,) * 4]


def test_styles_and_protocols_do_the_same_business_and_retries_repeat_it(pgconc, server, template):
    outcomes = []
    for style, protocol in [
        ("interactive", "simple"),
        ("pipeline", "extended"),
        ("function", "prepared"),
    ]:
        with database_like(server, "shop", template) as shop:
            shop.query(r"UPDATE warehouse SET w_name = 'it''s \'")
            if outcomes:
                shop.query(EVERY_OTHER_COMMIT_CONFLICTS)
            how = ["--style", style, "-M", protocol, "-c", 1, "-t", 1000]
            (cell,) = pgconc.json("--dsn", shop.dsn, *TASK, *ONE_LEVEL, *how)["cells"]
            assert (cell["summary"]["retries"] > 800) == bool(outcomes)
            if not outcomes:
                assert_the_rules_were_kept(shop, cell)
            outcomes.append([sorted(shop.query(query)) for query in BUSINESS])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_the_checks_hold_when_connections_are_cut_during_commits(pgconc, shop):
    cut = "% 30 = 0 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)"
    shop.query(
        EVERY_OTHER_COMMIT_CONFLICTS.replace("% 2 = 1 THEN RAISE serialization_failure", cut)
    )
    how = ["--style", "interactive,pipeline,function", "-c", 1, "-t", 100]
    for cell in pgconc.json("--dsn", shop.dsn, *TASK, *ONE_LEVEL, *how, status=1)["cells"]:
        assert cell["summary"]["unknown"] in (2, 3)
        assert failed_checks(cell) == []


def test_an_item_on_two_lines_leaves_the_stock_of_two_orders(undone):
    undone.query("UPDATE stock SET s_quantity = 15 WHERE s_w_id = 1 AND s_i_id IN (1, 2, 3)")
    undone.query("SELECT tpcc_new_order(1, 1, 1, '{1,2,3,3}', '{1,1,1,1}', '{5,6,6,10}')")
    left = "SELECT s_quantity FROM stock WHERE s_w_id = 1 AND s_i_id <= 3 ORDER BY s_i_id"
    assert undone.query(left) == [(10,), (100,), (90,)]


def test_delivery_skips_an_empty_district_and_goes_on(pgconc, shop):
    shop.query("DELETE FROM new_order WHERE no_d_id = 3")
    shop.query("CREATE RULE r AS ON INSERT TO new_order WHERE NEW.no_d_id = 3 DO INSTEAD NOTHING")
    how = ["--style", "interactive,pipeline,function", "-c", 1, "-t", 100]
    pgconc("--dsn", shop.dsn, *TASK, *ONE_LEVEL, *how, status=3)
    done = (
        "SELECT sum(c_delivery_cnt) FROM customer WHERE c_w_id = 1 GROUP BY c_d_id ORDER BY c_d_id"
    )
    assert [count for (count,) in shop.query(done)] == [12, 12, 0] + [12] * 7


def test_the_reading_statements_and_functions_find_the_right_rows(undone):
    place = {"warehouse": 2, "district": 3}
    here = "c_w_id = 2 AND c_d_id = 3"
    names = f"SELECT c_last, array_agg(c_id ORDER BY c_first) FROM customer WHERE {here} GROUP BY 1"
    for name, ids in {len(ids): (name, ids) for name, ids in undone.query(names)}.values():
        middle = ids[(len(ids) - 1) // 2]
        assert undone.value(f"SELECT tpcc_customer_by_name(2, 3, '{name}')") == middle
        for file in ("payment.sql", "order_status.sql"):
            assert undone.value(statement(file, "find customer", **place, last_name=name)) == middle

    undone.query("SELECT tpcc_new_order(2, 3, 7, '{5,5,9}', '{2,2,1}', '{1,2,3}')")
    status = undone.query(statement("order_status.sql", "read last order", **place, customer=7))
    assert [(row[4], *row[7:10]) for row in status] == [
        (3001, 5, 2, 1),
        (3001, 5, 2, 2),
        (3001, 9, 1, 3),
    ]
    assert undone.query("SELECT * FROM tpcc_order_status(2, 3, 7, '')") == status

    undone.query("UPDATE stock SET s_quantity = 10 WHERE s_w_id = 2 AND s_i_id = 5")
    low = undone.value("""
        SELECT count(DISTINCT s_i_id) FROM order_line JOIN stock ON (s_w_id, s_i_id) = (2, ol_i_id)
        WHERE (ol_w_id, ol_d_id) = (2, 3) AND ol_o_id BETWEEN 2982 AND 3001 AND s_quantity < 20""")
    counting = statement("stock_level.sql", "count low", **place, threshold=20, next_order=3002)
    assert undone.value(counting) == undone.value("SELECT tpcc_stock_level(2, 3, 20)") == low > 1


DISTRICT = "(d_w_id, d_id) = (2, 1)"
CORRUPTIONS = {
    "condition 1": f"UPDATE district SET d_ytd = d_ytd + 0.01 WHERE {DISTRICT}",
    "condition 2": f"UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE {DISTRICT}",
    "condition 3": "DELETE FROM new_order WHERE (no_w_id, no_d_id, no_o_id) = (2, 2, 2500)",
    "condition 4": """DELETE FROM order_line
                      WHERE (ol_w_id, ol_d_id, ol_o_id, ol_number) = (2, 3, 1, 1)""",
    "condition 5": "UPDATE orders SET o_carrier_id = 1 WHERE (o_w_id, o_d_id, o_id) = (2, 4, 2500)",
    "condition 6": "UPDATE orders SET o_ol_cnt = 16 WHERE (o_w_id, o_d_id, o_id) = (2, 5, 1)",
    "condition 7": """UPDATE order_line SET ol_delivery_d = NULL
                      WHERE (ol_w_id, ol_d_id, ol_o_id, ol_number) = (2, 6, 1, 1)""",
    "condition 8": "UPDATE warehouse SET w_ytd = w_ytd - 0.01 WHERE w_id = 2",
    "condition 9": "UPDATE history SET h_d_id = 8 WHERE (h_c_w_id, h_c_d_id, h_c_id) = (2, 7, 1)",
    "condition 10": "UPDATE history SET h_c_id = 2 WHERE (h_c_w_id, h_c_d_id, h_c_id) = (2, 8, 1)",
    "condition 11": """UPDATE customer SET c_delivery_cnt = 1
                       WHERE (c_w_id, c_d_id, c_id) = (2, 9, 1)""",
    "condition 12": """UPDATE customer SET c_ytd_payment = 0
                       WHERE (c_w_id, c_d_id, c_id) = (2, 10, 1)""",
    "stock": "UPDATE stock SET s_ytd = s_ytd + 1 WHERE (s_w_id, s_i_id) = (2, 1)",
}
OF_STOCK = ["s_order_cnt = 9", "s_remote_cnt = 9", "s_quantity = 9", "s_quantity = 101"]


@pytest.mark.parametrize(
    ("name", "corruption"),
    [*CORRUPTIONS.items()]
    + [("stock", f"UPDATE stock SET {to} WHERE (s_w_id, s_i_id) = (2, 1)") for to in OF_STOCK],
    ids=CONDITIONS + OF_STOCK,
)
def test_each_check_fails_on_one_corrupt_row(undone, name, corruption):
    undone.query(corruption)
    file = "check.sql" if name in CONDITIONS[:4] else "final_check.sql"
    ((ok, wrong),) = undone.query(statement(file, name))
    assert not ok
    assert wrong in (1, 2)


def test_failed_checks_reach_every_cell_that_ran_on_the_tables(pgconc, shop):
    for corruption in CORRUPTIONS.values():
        shop.query(corruption)
    shop.after_set_up("pgconc.tpcc_opening", "UPDATE tpcc_opening SET next_order_ids = 0")
    how = ["--isolation", "read_committed,serializable", "-c", 1]
    cells = pgconc.json("--dsn", shop.dsn, *TASK, *how, status=3)["cells"]
    counting = "d_next_o_id grew by the new orders that were committed"
    expected = [*CONDITIONS[:4], counting, *CONDITIONS[4:]]
    assert [failed_checks(cell) for cell in cells] == [expected] * 2


def test_only_a_whole_load_of_the_same_scale_is_used_again(pgconc, shop):
    # A load starts by dropping the tables, which this makes fail at once.
    shop.query("""
        CREATE FUNCTION public.refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
          IF current_query() LIKE '%DROP%pgconc.%' THEN RAISE 'it loads anew'; END IF;
        END $$;
        CREATE EVENT TRIGGER refuse ON ddl_command_start EXECUTE FUNCTION public.refuse()""")

    def loads_anew(*more):
        arguments = ["--dsn", shop.dsn, "--task", "tpcc", *ONE_LEVEL, "--keep-schema", *more]
        return "table pgconc.stock (it loads anew" in pgconc(*arguments, status=1).stderr

    assert not loads_anew("--scale", 2)
    assert loads_anew("--scale", 1)
    shop.query("ALTER TABLE tpcc_loaded RENAME TO not_finished")
    assert loads_anew("--scale", 2)
    shop.query("ALTER TABLE not_finished RENAME TO tpcc_loaded; TRUNCATE order_line")
    assert loads_anew("--scale", 2)


def test_the_users_own_tables_are_left_alone(pgconc, database, once):
    # This scale is refused only once the names have passed, which spares the test a load.
    arguments = [*once, "--task", "tpcc", "--schema", "public", "--scale", 1_000_001]
    database.query("CREATE TABLE buyer AS SELECT 'mine' AS name")
    assert "--scale is at most 1000000" in pgconc(*arguments, status=1).stderr
    database.query("ALTER TABLE buyer RENAME TO customer")
    assert '"customer" already exists' in pgconc(*arguments, status=1).stderr
    assert database.query("TABLE customer") == [("mine",)]


def test_paced_terminals_share_connections_and_wait_outside_the_latency(pgconc, shop):
    how = ["--pacing", "--connections", 3, "-T", "4s", "-o", "paced.csv"]
    (cell,) = pgconc.json("--dsn", shop.dsn, *TASK, *ONE_LEVEL, *how)["cells"]
    assert (cell["scheduler"], cell["clients"], cell["connections"]) == ("event_loop", 20, 3)
    # No keying time is under 2 s, so no terminal can start more than two.
    assert 0 < cell["summary"]["committed"] <= 40
    assert cell["summary"]["latency_ms"]["min"] < 2000
    entry = cell["order_entry"]
    assert entry["efficiency"] == pytest.approx(entry["nopm"]["mean"] / (2 * 12.86), rel=1e-4)
    assert [mark["requirement"].split()[0] for mark in entry["limits"]] == KINDS
    with open(pgconc.folder / "paced.csv") as file:
        (row,) = csv.DictReader(file)
    assert float(row["nopm_mean"]) == pytest.approx(entry["nopm"]["mean"])
    assert "not comparable" in " ".join(pgconc("report").stdout.split())


def test_pacing_is_a_flag_a_list_and_a_key(pgconc):
    def shapes(*arguments):
        base = ["--task", "tpcc", "--scale", 7, *ONE_LEVEL, "-T", 1, "--dry-run"]
        cells = pgconc.json(*base, *arguments)["cells"]
        return [(cell["scheduler"], cell["clients"], cell["connections"]) for cell in cells]

    paced, flat_out = ("event_loop", 70, 10), ("threads", 100, 10)
    assert shapes() == shapes("--pacing=off") == [flat_out]
    assert shapes("--pacing") == [paced]
    assert shapes("--pacing=off,on") == [flat_out, paced]
    assert shapes("--config", pgconc.write("a.toml", "pacing = true")) == [paced]
    assert shapes("--config", "a.toml", "--pacing=off") == [flat_out]
    assert shapes("--config", pgconc.write("b.toml", "pacing = [false, true]")) == [flat_out, paced]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task tpcc --pacing", "add --duration"),
        ("--task tpcc --pacing -T 1 --rate 5", "--pacing and --rate"),
        ("--task tpcc --pacing -T 1 --clients 5", "cannot go with --clients"),
        ("--task tpcc --pacing -T 1 --threads 50", "with --pacing, --threads counts event loops"),
        ("--task tpcc --pacing -T 1 --scale 1000001", "at most 1,000,000 warehouses"),
        ("--task tpcb --pacing -T 1", "--pacing is for --task tpcc"),
        ("--task tpcc --pacing=sometimes -T 1", "neither on nor off"),
        ("--task tpcc --pacing off -T 1", "write --pacing=off,"),
        ("--task tpcc --style pipeline -M simple", "a pipeline needs --protocol"),
    ],
)
def test_what_cannot_run_says_why(pgconc, arguments, message):
    assert message in pgconc(*arguments.split(), "--dry-run", status=2).stderr


def test_the_studies(pgconc):
    def conditions(study, *axes):
        cells = pgconc.json("--study", study, "--dry-run")["cells"]
        assert {cell["status"] for cell in cells} == {"pending"}
        return [[cell["conditions"].get(axis) for axis in axes] for cell in cells]

    assert len(conditions("tpcc")) == 6 * 3
    assert "-- clients = [1, 2," in pgconc("list", "tpcc").stdout
    step = ["variant", "unlogged", "replicas", "set.synchronous_commit", "set.checkpoint_timeout"]
    assert conditions("tpcc-durability", *step) == conditions("durability", *step)
