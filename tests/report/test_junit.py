"""-o FILE.xml agrees with the exit status."""

import copy
import json
from xml.etree import ElementTree

import pytest
from invented_findings import exploration, finding, save
from invented_results import AWKWARD_NAMES, invent

TOTALS = {"failure": "failures", "error": "errors"}


def outcomes(pgconc, *words, status):
    """By class and name, once the file is known to be consistent with itself and with `status`."""
    pgconc(*words, "-o", "r.xml", status=status)
    root = ElementTree.parse(pgconc.folder / "r.xml").getroot()
    assert root.tag == "testsuites" and len(root) > 0
    for node in [root, *root]:
        assert node.get("name") and float(node.get("time")) >= 0
        assert int(node.get("tests")) == len(node.findall(".//testcase"))
        for tag, total in TOTALS.items():
            assert int(node.get(total)) == len(node.findall(f".//{tag}"))
    assert status == (3 if int(root.get("failures")) else 1 if int(root.get("errors")) else 0)
    cases = root.findall("testsuite/testcase")
    assert all(each.text and each.get("message") for case in cases for each in case)
    found = {
        (case.get("classname"), case.get("name")): case[0].tag if len(case) else "passed"
        for case in cases
    }
    assert len(found) == len(cases)
    return found


def in_class(found, name):
    return [outcome for (group, _), outcome in found.items() if group == name]


def test_a_search_has_a_case_for_each_finding_and_each_other_script(pgconc):
    findings = [finding("new"), finding("old", accepted=True), finding("wait", "deadlock")]
    found = exploration(findings, ["load", "dump"], ["sell", "browse", "load", "dump"])
    found["untested"][1]["accepted"] = True
    path = save(pgconc, found)
    assert outcomes(pgconc, "report", path, "--require", "anomalies=0", status=3) == {
        ("explore.wrong_data", "new"): "failure",
        ("explore.wrong_data", "old"): "skipped",
        ("explore.deadlock", "wait"): "skipped",
        ("explore.scripts", "load"): "error",
        ("explore.scripts", "dump"): "skipped",
        ("explore.scripts", "browse"): "passed",
    }
    case = ElementTree.parse(pgconc.folder / "r.xml").find(".//testcase")
    assert (case.get("file"), case[0].get("message")) == ("app/shop.rb", "The sentence of new.")
    assert "units = 50 (!)" in case[0].text and "+SELECT units FOR UPDATE" in case[0].text
    outcomes(pgconc, "report", path, "--require", "anomalies<2", status=1)


@pytest.mark.parametrize(
    ("changes", "complete"), [({"error": "lost"}, True), ({}, False), ({"covered": 0}, True)]
)
def test_no_script_passes_in_a_search_that_did_not_finish(pgconc, changes, complete):
    path = save(pgconc, exploration(**changes), complete=complete)
    found = outcomes(pgconc, "report", path, "--require", "anomalies=0", status=1)
    assert "passed" not in found.values()


def test_a_requirement_that_no_finding_breaks_can_still_fail(pgconc):
    path = save(pgconc, exploration())
    found = outcomes(pgconc, "report", path, "--require", "anomalies=0", status=0)
    assert list(found.values()) == ["passed"] * 2
    outcomes(pgconc, "report", path, "--require", "anomalies>0", status=3)


def test_names_stay_text(pgconc):
    names = [*AWKWARD_NAMES, "]]>", "bell\x07"]
    path = save(pgconc, exploration([finding(name) for name in names]))
    found = outcomes(pgconc, "report", path, "--require", "anomalies=0", status=3)
    assert [name for _, name in found][:-1] == [*names[:-1], "bell"]


def benchmark():
    return invent(tasks=1, threads=[100], timed=True)


def saved(pgconc, results, name="results.json"):
    return pgconc.write(name, json.dumps(results))


def slowed(results, index):
    results = copy.deepcopy(results)
    for run in results["cells"][index]["runs"]:
        run["tps"] /= 4
    return results


def test_a_benchmark_has_cases_for_its_runs_checks_and_requirements(pgconc):
    results = benchmark()

    def judged(requirement, status):
        words = ["report", saved(pgconc, results), "--require", requirement]
        return outcomes(pgconc, *words, status=status)

    assert list(judged("tps>0", 0).values()) == ["passed"] * 9
    middle = sorted(cell["summary"]["tps"]["mean"] for cell in results["cells"])[1]
    assert in_class(judged(f"tps>{middle - 1}", 3), "benchmark.requirements").count("failure") == 1
    results["complete"] = False
    assert in_class(judged("tps>0", 1), "pgconc") == ["error"]
    results["cells"][0] |= {"status": "failed", "error": "no connection"}
    results["cells"][1]["checks"][0] |= {"ok": False, "detail": "3 rows"}
    results["cells"][2]["checks"][0] |= {"detail": "false before the run"}
    found = judged("tps>0", 3)
    assert in_class(found, "benchmark.runs") == ["error", "passed", "passed"]
    assert in_class(found, "benchmark.checks") == ["passed", "failure", "failure"]


def test_a_pool_that_misses_is_no_failure_if_another_passes(pgconc):
    results = benchmark()
    small, large = results["cells"] = [results["cells"][0], copy.deepcopy(results["cells"][0])]
    large["connections"] = large["conditions"]["connections"] = 20
    small["summary"]["tps"]["mean"] = 1
    words = ["report", saved(pgconc, results), "--require", "tps>2"]
    found = outcomes(pgconc, *words, status=0)
    assert in_class(found, "benchmark.requirements") == ["skipped", "passed"]


def test_a_gate_has_a_case_for_each_cell(pgconc):
    old = saved(pgconc, benchmark(), "old.json")

    def gate(new, *options, status):
        words = ["compare", old, saved(pgconc, new), "--fail-on-regression", "10%", *options]
        return in_class(outcomes(pgconc, *words, status=status), "benchmark.gate")

    assert gate(benchmark(), status=0) == ["passed"] * 3
    assert gate(slowed(benchmark(), 1), status=3) == ["passed", "failure", "passed"]
    assert "Throughput changed by -75%" in (pgconc.folder / "r.xml").read_text()
    fewer = benchmark()
    del fewer["cells"][0]
    assert gate(fewer, status=0) == ["passed", "passed", "skipped"]
    assert gate(fewer, "--fail-on-unmatched", status=3) == ["passed", "passed", "failure"]
    del fewer["cells"][0]["runs"][1:]
    assert gate(fewer, status=1) == ["error", "passed", "skipped"]
    assert gate(invent(["other"], [100], timed=True), status=1) == ["skipped"] * 6


def test_a_gate_on_a_baseline(pgconc):
    results = benchmark()
    for cell in results["cells"]:
        cell["runs"] = copy.deepcopy(results["cells"][0]["runs"])
    words = ["report", saved(pgconc, slowed(results, 2)), "--baseline", "read_committed"]
    found = outcomes(pgconc, *words, "--fail-on-regression", "10%", status=3)
    assert in_class(found, "benchmark.gate") == ["passed", "failure"]


def test_what_tests_nothing_has_no_such_file(pgconc):
    path = saved(pgconc, benchmark())
    for words in (["compare", path, path], ["report", path, path], ["anomalies", "--local"]):
        assert "JUnit" in pgconc(*words, "-o", "r.xml", status=2).stderr
    assert not (pgconc.folder / "r.xml").exists()
