"""pgconc report with several files"""

import csv
import io

import pytest
from saved_results import cell, save, steady, words


@pytest.fixture
def files(pgconc):
    """Out of order. Throughput falls on the third day, with a new kernel."""
    return [
        save(pgconc, f"{day}.json", cell("a", steady(tps)), day=day, system=system)
        for day, tps, system in [
            (3, 600, "new"),
            (1, 1010, "old"),
            (4, 610, "new"),
            (2, 1000, "old"),
        ]
    ]


def test_the_largest_step_is_named_with_what_else_changed(pgconc, files):
    text = words(pgconc("report", *files).stdout)
    assert "2025-03-01 1.json 1,010 2025-03-02 2.json 1,000 2025-03-03 3.json 600" in text
    assert "Largest step: a: 1.7× slower from 2.json to 3.json." in text
    assert "system old new" in text


def test_the_chart_marks_the_largest_step(pgconc, files):
    pgconc("report", *files, "-o", "trend.html")
    page = (pgconc.folder / "trend.html").read_text()
    assert ">1.7× slower<" in page[page.index("<svg") : page.rindex("</svg>")]


def test_json_and_csv_are_in_order_of_date(pgconc, files):
    (history,) = pgconc.json("report", *files)["cells"]
    assert [point["tps"] for point in history["points"]] == pytest.approx([1010, 1000, 600, 610])
    assert (history["largest_step"]["from"], history["largest_step"]["to"]) == (1, 2)
    rows = csv.DictReader(io.StringIO(pgconc("report", *files, "--format", "csv").stdout))
    assert [row["largest_step_verdict"] for row in rows] == ["", "", "slower", ""]


def test_many_cells_get_a_row_each_and_a_failure_is_not_a_figure(pgconc):
    good = [cell(task, steady(100)) for task in "abc"]
    first = save(pgconc, "1.json", *good, cell("d", steady(100)), day=1)
    second = save(pgconc, "2.json", *good, cell("d", [5], status="failed"), day=2)
    assert "c 100 100 d 100 failed" in words(pgconc("report", first, second).stdout)


def test_files_with_no_cell_in_common_have_no_step(pgconc):
    files = [save(pgconc, f"{task}.json", cell(task, steady(100))) for task in "ab"]
    assert "No cell has throughput in two of the files" in pgconc("report", *files).stdout


def test_requirements_are_refused_rather_than_ignored(pgconc, files):
    assert "one file" in pgconc("report", *files, "--require", "tps>1", status=2).stderr
