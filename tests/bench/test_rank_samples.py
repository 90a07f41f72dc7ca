"""Ranks get the files of \\sample from rank 0, and make different fresh keys."""

from launching import Launcher, shares


def test_every_rank_samples_rows_and_makes_keys_of_its_own(pgconc, database, once):
    database.query("CREATE TABLE t (k int PRIMARY KEY, v text)")
    pgconc.write("rows.csv", "v\nx\n")
    script = "\\sample rows.csv\n\\fresh k int\nINSERT INTO t VALUES (:k, :v);"
    job = ["-f", pgconc.write("a.sql", script), "-c", 3, "-t", 20]
    (cell,) = Launcher(pgconc).json(*once, *job)["cells"]
    assert shares(cell["runs"][0], "committed") == [20, 20, 20]
    assert database.query("SELECT v, count(*) FROM t GROUP BY v") == [("x", 60)]
