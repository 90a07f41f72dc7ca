import resource

import pytest
from invented_results import invent, render


@pytest.fixture(scope="module")
def large_results():
    results = invent(tasks=67, threads=range(100, 1001, 100))
    assert len(results["cells"]) > 2000
    return results


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


# Processor time, since the clock also counts whatever else the machine is doing.
@pytest.mark.parametrize("extension", ["txt", "md", "csv", "json", "html", "ods", "xlsx"])
def test_two_thousand_cells_render_in_five_seconds(pgconc, large_results, extension):
    before = processor_seconds()
    render(pgconc, large_results, extension)
    assert processor_seconds() - before < 5
