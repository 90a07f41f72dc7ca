"""A benchmark of an imported folder says how much of the application it lacks."""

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
