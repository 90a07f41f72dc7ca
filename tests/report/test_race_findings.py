"""How the findings of pgconc explore are reported."""

import re

import pytest
from conftest import ROOT
from invented_findings import DIFF, exploration, finding, save, step
from invented_results import LEVELS


def screen(pgconc, *explorations, **more):
    """The summary on one line, once it is known to fit."""
    lines = pgconc("report", save(pgconc, *explorations, **more)).stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 80, "\n".join(lines)
    return " ".join(" ".join(lines).split())


def large_application(padding):
    scripts = [f"script_{n}{padding}" for n in range(200)]
    harms = ["wrong_data"] * 50 + ["deadlock"] * 20 + ["error"] * 18 + ["stale_read"] * 12
    findings = [
        finding(f"id{n}", harm, scripts[n : n + 9], source=f"app/{padding}.rb:{n}")
        for n, harm in enumerate(harms)
    ]
    for each in findings:
        each["summary"] += f" {padding}" * 9
        each["remedies"][0]["summary"] += f" {padding}" * 9
    notes = [f"Note {n} {padding}." for n in range(30)]
    more = {"notes": notes, "pairs": 4000, "pairs_played": 1234, "command": f"pgconc -f {padding}"}
    return exploration(findings, scripts[140:], scripts, filler=150, **more)


@pytest.mark.parametrize("padding", ["", "_é" * 15, "_x" * 200], ids=["short", "long", "absurd"])
def test_the_summary_of_a_large_application_fits_one_screen(pgconc, padding):
    text = screen(pgconc, large_application(padding), requirements=["anomalies=0"])
    assert "Found 88 bugs. Repeatable read removes them all." in text
    assert "Undecided: 60 scripts were not tested." in text and "Not tested: 60 scripts" in text
    assert "12 stale reads change no data." in text and "Played 1,234 of 4,000 pairs." in text
    assert "REQUIREMENTS MISSED" in text and "pgconc report --details" in text
    shown = re.findall(r"\[id(\d+)\]", text)
    assert shown == [str(n) for n in range(len(shown))] and len(shown) >= (1 if padding else 5)
    assert f"Not shown: {88 - len(shown)} more findings." in text


def test_the_summary_of_many_tasks_fits_one_screen(pgconc):
    tasks = [exploration([finding("a")] * (n % 2), task=f"task{n}") for n in range(60)]
    tasks[-1]["untested"] = [{"script": "last", "reason": "it is slow"}]
    text = screen(pgconc, *tasks)
    assert "Found a race in 30 of 60 tasks." in text and "task1: Found 1 bug" in text
    assert "Not tested: last: it is slow." in text


def test_one_finding_has_its_facts_its_steps_and_its_fix(pgconc):
    text = screen(pgconc, exploration([finding("oversell")], filler=150))
    assert (
        "Found 1 bug in 2 scripts. Repeatable read removes it. 1. The sentence of oversell. "
        "Wrong data in sell, at app/shop.rb:14. Gone at repeatable read. [oversell] "
        "Fix, tested: Lock the row. Lost update at read committed"
    ) in text
    assert "units = 50 (!) 2-151 … 150 steps 152 sell.sql:1 UPDATE" in text and "filler" not in text
    assert "+SELECT units FOR UPDATE" in text and "Try: pgconc --config choices/plan.toml" in text
    assert "Lowest level with no anomaly found: repeatable read." in text


def test_a_step_that_waits_pauses_or_ends_a_wait_is_not_folded(pgconc):
    found = exploration([finding("a")])
    found["levels"][0]["counter_examples"][0]["steps"][1:] = [
        step("B", "UPDATE waiter", "UPDATE 1", blocked_by="A", resumed_after=5, matters=False),
        *[step("A", sql, matters=False) for sql in ("SELECT 1", "SELECT 2", "COMMIT")],
    ]
    expected = "UPDATE waiter → waits for A 3-4 … 2 steps 5 sell.sql:1 COMMIT 2 → UPDATE 1"
    assert expected in screen(pgconc, found)
    found["levels"][0]["counter_examples"][0]["steps"][1]["blocked_by"] = None
    assert expected.replace("waits for A", "pauses within this statement") in screen(pgconc, found)
    pgconc("report", "found.json", "-o", "r.spec")
    assert "paused this one within a statement" in (pgconc.folder / "r.spec").read_text()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"levels": LEVELS[:2]}, "Gone at serializable."),
        ({"gone_at": LEVELS[2]}, "Gone at serializable."),
        ({"levels": LEVELS[1:2]}, "Seen at repeatable read; gone at serializable."),
        ({"levels": LEVELS}, "Seen at every level."),
        ({"gone_at": None, "may_not_repeat": True}, "Seen at read committed."),
    ],
)
def test_a_finding_is_gone_only_where_the_search_says_so(pgconc, changes, expected):
    text = screen(pgconc, exploration([finding("a", **changes)]))
    assert f"app/shop.rb:14. {expected} [a]" in text
    assert ("Serializable removes it" in text) == ("gone" in expected.lower())
    assert ("run freely, and may not repeat" in text) == ("may_not_repeat" in changes)


def test_stale_reads_are_findings_only_where_there_is_no_other(pgconc):
    stale = finding("old", "stale_read")
    text = screen(pgconc, exploration([finding("bug"), stale]))
    assert "1 stale read changes no data." in text and "sentence of old" not in text
    text = screen(pgconc, exploration([stale]))
    assert "Found 1 stale read" in text and "1. The sentence of old. Stale read in sell" in text


def test_nothing_found_is_no_pass_while_something_is_untested(pgconc):
    assert "Found no bug in 2 scripts." in screen(pgconc, exploration())
    text = screen(pgconc, exploration(untested=["browse"]))
    assert "Undecided: browse was not tested. Found no bug so far." in text
    assert "none found" not in text and "Lowest level" not in text


def test_the_details_have_each_finding_once_with_all_its_remedies(pgconc):
    findings = [finding("a", levels=LEVELS[:2]), finding("b", "stale_read")]
    findings.append(finding("c", "deadlock", accepted=True))
    choice = {"name": "serializable", "isolation": "serializable"}
    path = save(pgconc, exploration(findings, choices=[choice]))
    files = ["r.md", "r.html", "r.ods", "r.xlsx"]
    details = pgconc("report", path, "--details", *[w for name in files for w in ("-o", name)])
    for text in [details.stdout, *[(pgconc.folder / name).read_text() for name in files[:2]]]:
        assert re.findall(r"The sentence of (\w)", text) == ["a", "b", "c"]
        assert text.count("No serial order") == text.count(DIFF.strip()) == 3
        assert text.count("Fix, tested in 7 schedules: Add an index.") == 3
        assert "Lost update at read committed and repeatable read" in text
        assert text.index("of b") < text.rindex("Accepted findings") < text.index("of c")
        assert "--isolation serializable" in text


def test_a_file_of_the_first_release_gets_findings(pgconc):
    path = ROOT / "tests/data/format-1/exploration.json"
    found = pgconc.json("report", path, "-o", "again.json")["exploration"]
    [only] = found["findings"]
    assert (only["harm"], only["scripts"], only["levels"]) == ("wrong_data", ["sell"], LEVELS[:1])
    assert only["gone_at"] == "repeatable_read"
    assert only["remedies"][0]["fixes"] == found["choices"][0]["fixes"]
    assert found["levels"][0]["counter_examples"][0]["findings"] == [only["id"]]
    assert pgconc.json("report", "again.json")["exploration"] == found
    text = pgconc("report", path, "--require", "anomalies=0", status=3).stdout
    assert "Concurrent runs of sell can cause a lost update." in text


def test_a_counter_example_without_a_finding_still_fails_the_gate(pgconc):
    found = exploration([finding("a", accepted=True), finding("b", "deadlock")])
    del found["findings"][1]
    found["untested"] = [{"script": "sell", "reason": "the time ran out"}]
    read = pgconc.json("report", save(pgconc, found), "--require", "deadlocks=0", status=3)
    assert read["exploration"]["findings"][1]["gone_at"] is None
