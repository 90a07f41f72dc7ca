import re
import zipfile

import pytest
from invented_results import invent, render

TASKS = 67


@pytest.fixture(scope="module")
def large_results():
    results = invent(tasks=TASKS, threads=range(100, 1001, 100))
    assert len(results["cells"]) > 2000
    return results


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_text()
    with zipfile.ZipFile(path) as workbook:
        parts = [name for name in workbook.namelist() if name.endswith(".xml")]
        return "".join(workbook.read(name).decode() for name in parts)


@pytest.mark.parametrize("extension", ["txt", "md", "csv", "json", "html", "ods", "xlsx"])
def test_a_report_of_two_thousand_cells_names_every_task(pgconc, large_results, extension):
    text = text_of(render(pgconc, large_results, extension))
    assert {int(number) for number in re.findall(r"task\\?_(\d+)", text)} == set(range(TASKS))
