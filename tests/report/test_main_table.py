"""The table that a first run prints. Its figures are invented, since their widths decide."""

from invented_results import invent, render


def test_the_main_table_keeps_its_figures_within_80_columns(pgconc):
    results = invent(["simple_insert", "select_for_update_skip_locked_many"], threads=[100])
    results["axes"] = ["task"]
    results["cells"] = [cell for cell in results["cells"] if cell["isolation"] == "serializable"]
    for cell in results["cells"]:
        cell["waits"] = [{"type": "Lock", "event": "transactionid", "samples": 90, "share": 1}]
        cell["sampling"] = {"polls": 30}
    lines = render(pgconc, results, "txt").read_text().splitlines()
    (header,) = (line for line in lines if line.startswith("task "))
    assert " ".join(header.split()) == "task time ms tps p50 ms p99 ms retries"
    assert max(map(len, lines)) <= 80
