import csv
import json
import re
import zipfile

import pytest
from invented_results import AWKWARD_NAMES, LEVELS, THREADS, invent, render
from pytest import approx
from workbook_readers import READERS

EXACT = 1e-14


@pytest.fixture(params=READERS)
def workbook_of(request, pgconc):
    return lambda results: READERS[request.param](render(pgconc, results, request.param))


def words(level):
    return level.replace("_", " ")


def times(results, **conditions):
    cells = [cell for cell in results["cells"] if conditions.items() <= cell["conditions"].items()]
    return approx([cell["summary"]["elapsed_ms"]["mean"] for cell in cells], rel=EXACT)


def test_the_first_sheet_has_the_conclusion_tasks_by_levels_and_their_chart(workbook_of):
    results = invent(tasks=4, threads=[800])
    name, sheet = next(iter(workbook_of(results).items()))
    assert name == "Summary" and len(sheet.rows) < 40
    assert any(str(row[0]).startswith("Serializable is ") for row in sheet.rows[:6])
    rows = sheet.records("time ms (less is better)")
    (chart,) = sheet.charts
    assert chart.labels == [row["task"] for row in rows] and len(rows) == 4
    for level in LEVELS:
        assert chart.series[words(level)] == [row[words(level)] for row in rows]
        for row in rows:
            assert [row[words(level)]] == times(results, task=row["task"], isolation=level)
            (cell,) = (
                c for c in results["cells"] if (c["task"], c["isolation"]) == (row["task"], level)
            )
            low, high = cell["summary"]["elapsed_ms"]["ci95"]
            header, fields = (
                each for each in sheet.rows if each and each[0] in ("task", row["task"])
            )
            beside = list(header).index(words(level)) + 1
            assert header[beside] == "± (95%)"
            assert fields[beside] == approx((high - low) / 2, rel=EXACT)


def test_the_first_sheet_of_one_level_has_its_date_and_the_figures_beside_the_time(workbook_of):
    results = invent(tasks=2, threads=[800])
    results["environment"] |= {"started": "2025-03-01T02:00:00Z", "cores": 4}
    results["cells"] = [cell for cell in results["cells"] if cell["isolation"] == "serializable"]
    results["axes"] = ["task"]
    sheet = workbook_of(results)["Summary"]
    facts = ["Run", "2025-03-01 02:00:00 UTC, pgconc 0.1.0 on 4 cores, A CPU"]
    assert facts in [list(row[:2]) for row in sheet.rows]
    rows = sheet.records("serializable: time ms (less is better)")
    for row, cell in zip(rows, results["cells"], strict=True):
        assert row["retries"] == cell["summary"]["retries"]
        assert row["tps"] == approx(cell["summary"]["tps"]["mean"], rel=EXACT)
    assert sheet.charts[0].series["time ms"] == times(results)


@pytest.mark.parametrize("extension", READERS)
def test_the_first_sheet_of_a_comparison_has_intervals_and_the_server(pgconc, extension):
    results = invent(tasks=1, threads=[800], timed=True)
    saved = pgconc.write("results.json", json.dumps(results))
    pgconc("compare", saved, saved, "-o", f"report.{extension}")
    sheet = READERS[extension](pgconc.folder / f"report.{extension}")["Summary"]
    assert "Target" in [row[0] for row in sheet.rows if row]
    figures = [cell["summary"]["tps"] for cell in results["cells"]]
    margins = [row["± (95%)"] for row in sheet.records("tps (more is better)")]
    assert margins == approx([tps["ci95"][1] - tps["mean"] for tps in figures])
    assert sheet.charts[0].series["new"] == approx([tps["mean"] for tps in figures])


def test_the_first_sheet_of_a_study_prints_on_one_page(pgconc):
    results = invent(tasks=12)
    with zipfile.ZipFile(render(pgconc, results, "xlsx")) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
    # Without these two, it fits to one page each way.
    assert 'fitToPage="1"' in sheet and "fitToHeight" not in sheet and "fitToWidth" not in sheet
    with zipfile.ZipFile(render(pgconc, results, "ods")) as archive:
        content, styles = (archive.read(name).decode() for name in ("content.xml", "styles.xml"))
    assert re.search(r'table:name="Summary" table:style-name="sheet0"', content)
    assert re.search(r'"page0">\s*<[^>]*style:scale-to-pages="1"', styles)


def test_the_cells_and_the_runs_hold_the_numbers_of_the_json(workbook_of):
    results = invent(tasks=3)
    sheets = workbook_of(results)
    assert sheets["Cells"].repeats_header and sheets["Runs"].repeats_header
    for row, cell in zip(sheets["Cells"].records(), results["cells"], strict=True):
        summary = cell["summary"]
        low, high = summary["elapsed_ms"]["ci95"]
        assert (row["task"], row["isolation"]) == (cell["task"], words(cell["isolation"]))
        assert (row["threads"], row["retries"]) == (cell["threads"], summary["retries"])
        assert row["time ms"] == approx(summary["elapsed_ms"]["mean"], rel=EXACT)
        assert row["time ms ± (95%)"] == approx((high - low) / 2, rel=EXACT)
        assert row["p99 ms"] == approx(summary["latency_ms"]["p99"], rel=EXACT)
    runs = [(cell, run) for cell in results["cells"] for run in cell["runs"]]
    for row, (cell, run) in zip(sheets["Runs"].records(), runs, strict=True):
        for key in ["task", "isolation", "threads"]:
            assert row[key] == cell[key]
        for key in ["elapsed_ms", "tps", "committed", "retries"]:
            assert row[key] == approx(run[key], rel=EXACT)
    environment = {row["name"]: row["value"] for row in sheets["Environment"].records()}
    assert environment["seed"] == str(results["environment"]["seed"])
    assert environment["work_mem"] == "8MB"


def test_a_sweep_has_a_chart_for_each_level_and_each_task_tied_to_its_cells(workbook_of):
    results = invent(tasks=12)
    tasks = [task["name"] for task in results["tasks"]]
    sheets = workbook_of(results)
    for level in LEVELS:
        sheet = sheets[words(level)]
        first, second = sheet.charts
        assert (first.kind, first.title) == ("line", f"{words(level)}: time ms by threads (1 of 2)")
        assert first.labels == [f"{count:,} threads" for count in THREADS]
        expected = {task: times(results, task=task, isolation=level) for task in tasks}
        assert first.series | second.series == expected
        for measure in ["time ms", "time ms ± (95%)", "tps", "p99 ms", "retries"]:
            assert [row["task"] for row in sheet.records(measure)] == tasks
    for chart, task in zip(sheets["Side by side"].charts, tasks, strict=True):
        assert chart.series == {
            words(level): times(results, task=task, isolation=level) for level in LEVELS
        }


def test_without_a_sweep_the_charts_are_bars(workbook_of):
    results = invent(tasks=2, threads=[800])
    sheets = workbook_of(results)
    (chart,) = sheets["serializable"].charts
    assert (chart.kind, chart.labels) == ("bar", ["task_0", "task_1"])
    assert chart.series == {"time ms": times(results, isolation="serializable")}
    (chart,) = sheets["Side by side"].charts
    assert list(chart.series.values()) == [times(results, isolation=level) for level in LEVELS]


def test_names_stay_text_in_a_workbook(workbook_of):
    sheets = workbook_of(invent(AWKWARD_NAMES, threads=[1, 2]))
    assert [
        name for chart in sheets["serializable"].charts for name in chart.series
    ] == AWKWARD_NAMES
    assert sheets["Side by side"].charts[0].title == "=1+1: time ms by threads"
    assert sum(sheet.formulas for sheet in sheets.values()) == 0


def test_csv_has_a_row_for_each_cell_and_no_formula(pgconc):
    results = invent(AWKWARD_NAMES, threads=[1])
    with render(pgconc, results, "csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row, cell in zip(rows, results["cells"], strict=True):
        assert row["task"] == ("'" if cell["task"][0] in "=+-@" else "") + cell["task"]
        assert float(row["tps_mean"]) == cell["summary"]["tps"]["mean"]


@pytest.mark.parametrize("extension", ["csv", "html", "ods", "xlsx"])
def test_neither_locale_nor_time_zone_changes_a_file(pgconc, extension):
    results = invent(tasks=2)
    plain = render(pgconc, results, extension, LC_ALL="C", TZ="UTC").read_bytes()
    assert (
        render(pgconc, results, extension, LC_ALL="de_DE.UTF-8", TZ="JST-9").read_bytes() == plain
    )
