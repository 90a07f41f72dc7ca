"""An imported folder outlives a failed import, and runs on the user's tables only with a yes."""

import os
import pty
import resource
import shutil

import pytest
from conftest import ROOT
from server_logs import weights_in
from written_logs import Imported, log_of, transfers

RELEASED = ROOT / "tests" / "data" / "format-1"
QUICK = ["-t", 2, "--rate", 100_000, "--repetitions", 1, "--isolation", "read_committed"]


def content_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_an_import_that_cannot_write_changes_nothing(pgconc):
    folder = Imported(pgconc, transfers(2)).folder
    pgconc.write("out/notes.txt", "mine")
    before = content_of(folder)
    again = ["import", pgconc.write("b.log", log_of(transfers(500))), "-o", "out"]

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    failed = pgconc(*again, preexec_fn=limit_files, status=1)
    assert "cannot write out/update_a_delete_b.csv: File too large" in failed.stderr
    assert content_of(folder) == before
    # What a killed import leaves.
    pgconc.write("out/.pgconc-import.draft/pgconc.toml", "half")
    pgconc("--config", "out/pgconc.toml", "--dry-run")
    assert content_of(folder) == before
    pgconc(*again)
    assert weights_in(folder) == {"update_a_delete_b.sql": 500}
    assert set(os.listdir(folder)) == set(before)


@pytest.mark.parametrize("moved", [[], ["delete_c.sql"], ["delete_c.sql", "pgconc.toml"]])
def test_an_import_that_was_killed_among_its_renames_is_finished_by_the_next_run(pgconc, moved):
    folder = Imported(pgconc, transfers(2)).folder
    pgconc.write("out/notes.txt", "mine")
    pgconc("import", pgconc.write("b.log", log_of(["DELETE FROM c;"])), "-o", "new")
    expected = content_of(pgconc.folder / "new") | {"notes.txt": b"mine"}
    ready = (pgconc.folder / "new").rename(folder / ".pgconc-import.ready")
    for name in moved:
        (ready / name).rename(folder / name)
    pgconc("--config", "out/pgconc.toml", "--dry-run")
    assert content_of(folder) == expected
    assert not ready.exists()


def test_a_folder_that_was_there_becomes_private(pgconc):
    (pgconc.folder / "out").mkdir(mode=0o755)
    for _ in range(2):
        folder = Imported(pgconc, transfers(2)).folder
        assert folder.stat().st_mode & 0o777 == 0o700
        for path in folder.iterdir():
            assert path.stat().st_mode & 0o777 == 0o600
            path.chmod(0o644)
        folder.chmod(0o755)


@pytest.fixture
def shop(pgconc):
    """As version 0.1.0 wrote it."""
    return shutil.copytree(RELEASED / "imported", pgconc.folder / "shop")


def test_imported_scripts_need_a_yes_to_run_on_the_users_tables(pgconc, database, shop):
    database.query((shop / "schema.sql").read_text())
    rows = "SELECT sum(stock), (SELECT count(*) FROM orders) FROM products"
    before = database.query(rows)
    config = ["--config", "shop/pgconc.toml", *QUICK]
    dsn = ["--dsn", database.dsn]
    named = {"PGHOST": str(database.host), "PGUSER": "postgres", "PGDATABASE": database.name}
    script = shop / "update_products_insert_orders.sql"
    shutil.copytree(shop, pgconc.folder / "copy", ignore=shutil.ignore_patterns(".*"))
    script.write_text(script.read_text().split("\n", 1)[1])
    setup = pgconc.write("setup.sql", "CREATE TABLE other (id int);")
    for arguments, env in [
        ([*config, *dsn], {}),
        (config, named),
        ([*config, *dsn, "--setup", setup], {}),
        (["-f", script, *dsn], {}),
        (["--task", f"copy/{script.name}", *dsn], {}),
        (["-f", "shop/select_products.sql", *dsn], {}),
    ]:
        refused = pgconc(*arguments, env=env, status=2).stderr
        assert "is from pgconc import" in refused
        assert "--yes" in refused
    pgconc(*config, *dsn, "--dry-run")
    assert database.query(rows) == before

    # The user's own script needs none, even in that folder.
    own = pgconc.write("shop/own.sql", "UPDATE products SET stock = stock WHERE id = 1;")
    pgconc("-f", own, *dsn, *QUICK)

    ours, theirs = pty.openpty()
    for answer, status in [(b"n\n", 2), (b"y\n", 0)]:
        assert database.query(rows) == before
        os.write(ours, answer)
        pgconc(*config, *dsn, "-t", 20, "-q", stdin=theirs, stderr=theirs, status=status)
    os.close(ours)
    os.close(theirs)
    assert database.query(rows) != before


def test_a_released_folder_benchmarks_explores_and_is_replaced(pgconc, database, shop):
    plan = ["--config", "shop/pgconc.toml", "--load", "shop/schema.sql", "--dsn", database.dsn]
    results = pgconc.json(*plan, *QUICK, "-t", 20)
    (cell,) = results["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["failed"]) == (40, 0)
    assert len(cell["scripts"]) == 2
    assert not any("left out" in note for note in results["notes"])

    limits = ["--seed", 1, "--budget", "100s", "--max-transactions", 2]
    limits += ["--isolation", "read_committed,repeatable_read"]
    found = pgconc.json("explore", *plan, *limits)["exploration"]
    assert found["lowest"] == {
        "update_products_insert_orders": "repeatable_read",
        "select_products": "read_committed",
    }

    pgconc("import", pgconc.write("b.log", log_of(["DELETE FROM c;"])), "-o", "shop")
    assert set(os.listdir(shop)) == {".pgconc-import", "delete_c.sql", "pgconc.toml", "schema.sql"}


def test_a_released_config_file_with_variants_runs(pgconc, database):
    config = ["--config", RELEASED / "plan.toml", "--dsn", database.dsn]
    cells = pgconc.json(*config, "--dry-run")["cells"]
    assert len(cells) == 12
    chosen = ["-t", 2, "--repetitions", 1, "--isolation", "serializable", "-D", "basket=3"]
    cells = pgconc.json(*config, *chosen)["cells"]
    assert [(cell["conditions"]["variant"], cell["connections"]) for cell in cells] == [
        ("direct", 4),
        ("pooled", 1),
        ("pooled", 2),
    ]
    assert [cell["summary"]["committed"] for cell in cells] == [8, 8, 8]
    assert all(cell["conditions"]["set.lock_timeout"] == "10s" for cell in cells)
