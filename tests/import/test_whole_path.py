"""From an application's log and dump to its bugs and their price, with no file edited."""

from server_logs import LoggingServer, capture_shop


def test_three_commands_find_the_shops_three_mistakes_and_price_the_levels(pgconc, pg_bin):
    with LoggingServer(pg_bin) as server:
        shop = capture_shop(server, pgconc.folder)
        shop.database.close()
    pgconc("import", shop.logs["stderr"], "-o", "shop/")
    plan = ["--config", "shop/pgconc.toml", "--load", shop.dump]
    limits = ["--seed", 1, "--budget", "100s", "--max-transactions", 2, "--max-schedules", 2000]
    found = pgconc.json("explore", *plan, *limits)["exploration"]
    weakest, snapshot, _ = found["levels"]
    # At read committed, the first example may have both withdraw from one wallet, which is no skew.
    examples = [each for each in weakest["counter_examples"] if each["name"]]
    mistakes = {
        (each["name"], *each["scripts"])
        for each in examples + snapshot["counter_examples"] + weakest["deadlocks"]
    }
    assert mistakes == {
        ("lost update", *["update_products_insert_orders"] * 2),
        ("write skew", *["update_wallets"] * 2),
        ("deadlock", *["update_gift_cards"] * 2),
    }
    assert found["lowest"] == {
        "update_products_insert_orders": "repeatable_read",
        "update_wallets": "serializable",
        "update_gift_cards": "read_committed",
        "insert_customers": "read_committed",
        "select_products": "read_committed",
    }
    cells = pgconc.json(*plan, "--transactions", 20, "--repetitions", 1)["cells"]
    assert [cell["isolation"] for cell in cells] == [
        level["isolation"] for level in found["levels"]
    ]
    assert all(
        cell["summary"]["committed"] > 0 and cell["summary"]["failed"] == 0 for cell in cells
    )
