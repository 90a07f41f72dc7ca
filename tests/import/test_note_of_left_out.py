"""A benchmark or a search of an imported folder says how much of the application it lacks."""

from written_logs import Imported, transfers


def test_a_benchmark_says_how_much_is_left_out_until_the_user_deletes_it(pgconc):
    path = Imported(pgconc, [*transfers(3), *["COPY a FROM STDIN"] * 2]).folder / "left-out.txt"
    plan = ["--config", "out/pgconc.toml", "--dry-run"]
    (note,) = pgconc.json(*plan)["notes"]
    assert "import left out 2 of 5 transactions. out/left-out.txt lists them" in note
    assert pgconc.json(*plan, "-f", "out/update_a_delete_b.sql")["notes"] == []
    text = path.read_text()
    path.write_text(text + "oops\n")
    assert "out/left-out.txt:5: expected a name" in pgconc(*plan, status=2).stderr
    path.write_text(text.replace("copy_a", "# copy_a"))
    assert pgconc.json(*plan)["notes"] == []


def test_explore_counts_what_is_left_out_as_untested_until_the_user_deletes_it(pgconc, database):
    path = Imported(pgconc, [*transfers(3), *["COPY a FROM STDIN"] * 2]).folder / "left-out.txt"
    setup = pgconc.write(
        "setup.sql",
        "CREATE TABLE a AS SELECT id, 1 AS n FROM generate_series(0, 2) id;"
        "CREATE TABLE b AS SELECT 1 AS id;",
    )
    search = ["explore", "--config", "out/pgconc.toml", "--setup", setup, "--dsn", database.dsn]
    search += ["--seed", 1, "--budget", "100s", "--max-transactions", 2, "--max-schedules", 200]
    found = pgconc.json(*search, status=1)["exploration"]
    (gap,) = found["untested"]
    assert gap["script"] == "copy_a"
    assert "import left it out (2 transactions)" in gap["reason"]
    assert [level["verdict"] for level in found["levels"]] == ["undecided"] * 3
    assert found["lowest"] is None
    path.write_text(path.read_text().replace("copy_a", "# copy_a"))
    found = pgconc.json(*search)["exploration"]
    assert found["untested"] == []
    assert [level["verdict"] for level in found["levels"]] == ["none_found"] * 3
