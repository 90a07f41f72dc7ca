"""The order-entry task's figures in every format, from invented results."""

import csv
import json

import pytest
from invented_results import invent, render
from workbook_readers import READERS

MIX = {"new_order": 45, "payment": 43, "order_status": 4, "delivery": 4, "stock_level": 4}


def paced_sweep():
    """10 and 100 warehouses keep up; at 1,000, Payment takes 6 s."""
    results = invent(tasks=["tpcc"], threads=[1, 2, 3], timed=True)
    results["axes"] = ["scale"]
    results["cells"] = results["cells"][:3]
    for cell, scale, nopm in zip(results["cells"], [10, 100, 1000], [125, 1234, 9876], strict=True):
        cell["conditions"] |= {"threads": None, "scale": scale, "pacing": "on"}
        cell["summary"]["committed"] = 1000
        for run in cell["runs"]:
            run["new_orders"] = {"nopm": nopm}
        cell["scripts"] = []
        for name, share in MIX.items():
            time = 6 * 10**9 if (scale, name) == (1000, "payment") else 7 * 10**6
            latency = {"min_ns": time, "max_ns": time, "buckets": [[time, 10 * share]]}
            counts = {"committed": 10 * share, "retries": 700 + share}
            cell["scripts"].append({"name": name, "histogram": latency} | counts)
    return results


@pytest.mark.parametrize("extension", ["txt", "md", "html", "xlsx", "ods"])
def test_a_reader_finds_the_mix_the_verdicts_and_the_largest_size(pgconc, extension):
    path = render(pgconc, paced_sweep(), extension)
    if extension in READERS:
        sheets = READERS[extension](path)
        rows = sheets["Summary"].rows + sheets["Order entry"].rows
        text = " ".join(str(value) for row in rows for value in row)
    else:
        text = " ".join(path.read_text().replace("\\", "").split())
    for words in [
        "100 warehouses, at 1,234 NOPM and 96.0% efficiency",
        "FAIL: payment p90",
        "share %",
        "743",
        "not comparable to published TPC-C results",
    ]:
        assert words in text
    assert "tpmC" not in text


def test_csv_has_a_column_for_each_figure(pgconc):
    with open(render(pgconc, paced_sweep(), "csv")) as file:
        rows = list(csv.DictReader(file))
    assert [row["sustained"] for row in rows] == ["pass", "pass", "fail"]
    assert [row["largest_sustained"] for row in rows] == ["", "yes", ""]
    last = ["nopm_mean", "efficiency", "payment_share", "payment_retries", "payment_latency_ms_p90"]
    expected = [9876, 9876 / 12_860, 0.43, 743, 6000]
    assert [float(rows[2][name]) for name in last] == pytest.approx(expected)


def test_a_trend_is_in_new_orders(pgconc):
    for day in "12":
        results = paced_sweep()
        results["environment"]["started"] = f"2026-02-0{day}T00:00:00Z"
        pgconc.write(f"{day}.json", json.dumps(results))
    trend = pgconc("report", "1.json", "2.json").stdout
    assert "New orders per minute" in trend
    assert trend.count("9,876") == 2
