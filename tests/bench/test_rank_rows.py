"""What one rank found counts for all."""

from launching import Launcher


def test_a_row_or_an_error_on_any_rank_counts(pgconc, once, database):
    database.query("CREATE TABLE t (id int); INSERT INTO t VALUES (2)")
    scripts = {
        "last.sql": "UPDATE t SET id = id WHERE id = :client_id;",
        "none.sql": "UPDATE t SET id = id WHERE id = :client_id + 10;",
        "fails.sql": "SELECT 1 / (:client_id - 1);",
    }
    files = [f"--file={pgconc.write(name, text)}" for name, text in scripts.items()]
    job = [*once, *files, "-c", 3, "-t", 60, "--yes"]
    (cell,) = Launcher(pgconc).json(*job, status=1)["cells"]
    gaps = [(gap["kind"], gap["script"]) for gap in cell["untested"]]
    assert gaps == [("no_rows", "none.sql"), ("errors", "fails.sql")]
