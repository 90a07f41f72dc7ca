"""Input that is too deep, or about to be overwritten."""

import pytest

DEEP_ARRAY = "[" * 200_000 + "]" * 200_000


def test_dots_in_text_comments_and_numbers_are_no_parts_of_a_key(pgconc):
    dots = "." * 20
    text = f"""task = 'simple_insert' # {dots}
        isolation = "serializable"
        duration = "1s"
        rate = [{", ".join(f"{n}.5" for n in range(1, 13))}]
        set.application_name = "\\"{dots}"
        set.my.own = '''{dots}'''"""
    assert len(pgconc.json("--config", pgconc.write("p.toml", text), "--dry-run")["cells"]) == 12


@pytest.mark.parametrize(
    "inside",
    [f'"x": {DEEP_ARRAY}, "y": 1', f'"cells": [{{"conditions": {{"a": {DEEP_ARRAY}}}}}]'],
    ids=["unknown key", "condition"],
)
def test_a_deep_results_file_is_refused(pgconc, inside):
    name = pgconc.write("r.json", f'{{"format": 1, {inside}}}')
    assert "nested more than 100 levels" in pgconc("report", name, status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "-f in.txt -o in.txt",
        "-f in.txt@2 -f in.sql -o ./in.txt",
        "-f in.txt -o link.txt",
        "-f link.txt -o in.txt",
        "--task select_single,in.sql -o sql.md",
        "-f in.sql --setup in.txt -o in.txt",
        "-f in.sql --reset in.txt -o in.txt",
        "--check in.txt -o in.txt",
        "--config plan.txt -o plan.txt",
        "--config folder/variant.toml",
        "anomalies --config plan.txt -o plan.txt",
        "watch --config plan.txt -o plan.txt",
    ],
)
def test_an_output_that_is_also_an_input_is_refused(pgconc, arguments):
    files = {"in.txt": "SELECT true;", "in.sql": "SELECT true;", "plan.txt": "quiet = true"}
    files["folder/variant.toml"] = "output = '../in.txt'\n[[variant]]\nname='v'\nfile='../in.txt'"
    for name, text in files.items():
        pgconc.write(name, text)
    (pgconc.folder / "link.txt").symlink_to("in.txt")
    (pgconc.folder / "sql.md").symlink_to("in.sql")
    nowhere = ["--host", pgconc.folder]
    assert "is also being read" in pgconc(*arguments.split(), *nowhere, status=2).stderr
    assert {name: (pgconc.folder / name).read_text() for name in files} == files


def test_so_is_one_that_standard_input_comes_from(pgconc):
    with open(pgconc.folder / pgconc.write("in.txt", "SELECT 1;")) as script:
        assert "being read" in pgconc("-f", "-", "-o", "in.txt", stdin=script, status=2).stderr
