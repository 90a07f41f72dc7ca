"""--accept, and the file that -o writes for it."""

import pytest
import tomllib
from conftest import ROOT
from invented_findings import exploration, finding, save

GATE = ["--require", "anomalies=0,deadlocks=0,failed=0"]
FINDINGS = [
    finding("b", scripts=["sell", "refund"]),
    finding("a", "deadlock"),
    finding("c", "error"),
]


def test_a_written_file_accepts_all_and_calls_nothing_untested_passed(pgconc):
    path = save(pgconc, exploration(FINDINGS, ["load"]))
    pgconc("report", path, *GATE, "-o", "known.toml", status=3)
    text = (pgconc.folder / "known.toml").read_text()
    assert '# The sentence of b.\n[[finding]]\nid = "b"\nscripts = ["refund", "sell"]\n' in text
    assert [each["id"] for each in tomllib.loads(text)["finding"]] == ["a", "b", "c"]
    assert tomllib.loads(text)["untested"] == [{"script": "load"}]
    run = pgconc("report", path, *GATE, "--accept", "known.toml", "-o", "marked.json")
    assert "Found no new bug in what was tested." in run.stdout and "sentence" not in run.stdout
    assert "Accepted: 3 known findings." in run.stdout and "apart from what is" in run.stdout
    assert "Not tested (accepted): load" in run.stdout and "not found" not in run.stdout
    found = pgconc.json("report", "marked.json", *GATE)["exploration"]
    assert [each["accepted"] for each in found["findings"] + found["untested"]] == [True] * 4
    assert [level["verdict"] for level in found["levels"]][1:] == ["undecided"] * 2
    assert found["lowest"] is None
    pgconc("report", "marked.json", *GATE, "--accept", pgconc.write("empty.toml", ""), status=3)


@pytest.mark.parametrize(
    ("entry", "status", "said"),
    [
        ('id = "b"', 0, "Accepted: 1"),
        ('id = "b"\nscripts = ["sell", "refund", "gone"]', 0, "Accepted: 1"),
        ('id = "b"\nscripts = ["sell"]', 3, "It is accepted, but not in refund."),
        ('id = "fixed"', 3, "In the file of --accept, but not found: fixed."),
    ],
)
def test_a_finding_is_accepted_by_its_id_and_all_its_scripts(pgconc, entry, status, said):
    known = pgconc.write("known.toml", f"[[finding]]\n{entry}\n")
    path = save(pgconc, exploration(FINDINGS[:1]))
    assert said in pgconc("report", path, *GATE, "--accept", known, status=status).stdout


@pytest.mark.parametrize(
    ("harm", "figure"),
    [
        ("wrong_data", "anomalies"),
        ("stale_read", "anomalies"),
        ("deadlock", "deadlocks"),
        ("error", "failed"),
    ],
)
def test_each_harm_counts_towards_one_requirement(pgconc, harm, figure):
    path = save(pgconc, exploration([finding("a", harm)]))
    for each in ("anomalies", "deadlocks", "failed"):
        pgconc("report", path, "--require", f"{each}=0", status=3 * (each == figure))


def test_another_untested_script_still_gives_status_1(pgconc):
    known = pgconc.write("known.toml", '[[untested]]\nscript = "load"')
    path = save(pgconc, exploration(untested=["load", "dump"]))
    run = pgconc("report", path, *GATE, "--accept", known, status=1)
    assert "dump was not tested" in run.stderr and "load" not in run.stderr


def test_any_name_and_sentence_survive_the_file(pgconc):
    names = ["POST /a", "q\"uo'te\\", "new\nline\x7f", "größe 表", "a." * 200]
    awkward = finding('i"d', scripts=names, summary='One.\n[[finding]]\nid = "x"\x1b')
    path = save(pgconc, exploration([awkward], names))
    pgconc("report", path, "-o", "known.toml")
    known = tomllib.loads((pgconc.folder / "known.toml").read_text())
    assert known["finding"] == [{"id": 'i"d', "scripts": sorted(names)}]
    pgconc("report", path, *GATE, "--accept", "known.toml")


def test_a_search_that_did_not_finish_leaves_the_file_alone(pgconc):
    known = pgconc.write("known.toml", '[[finding]]\nid = "a"')
    path = save(pgconc, exploration(), complete=False)
    assert (
        "did not finish" in pgconc("report", path, "--accept", known, "-o", known, status=1).stderr
    )
    assert (pgconc.folder / "known.toml").read_text() == '[[finding]]\nid = "a"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n[[finding]\n", "known.toml:2: this is not TOML"),
        ('[[findings]]\nid = "a"', "known.toml:1: unknown key 'findings'; did you mean 'finding'?"),
        ('[[finding]]\nid = "a"\nscript = ["b"]', "known.toml:3: unknown key 'script'"),
        ('[finding]\nid = "a"', "start each entry with the line [[finding]]"),
        ('untested = ["a"]', "start each entry with the line [[untested]]"),
        ("\n[[finding]]\n", "known.toml:2: this entry has no id"),
        ("[[finding]]\nid = 12", "known.toml:2: id must be text in quotes"),
        ('[[finding]]\nid = "a"\nscripts = "b"', "known.toml:3: scripts must be a list"),
        ('[[finding]]\nid = "a"\nscripts = [1]', "known.toml:3: scripts must be a list"),
        (None, "known.toml"),
    ],
)
def test_a_bad_file_is_refused_before_the_search(pgconc, text, message):
    if text:
        pgconc.write("known.toml", text)
    run = pgconc("explore", "--task", "smallbank", "--local", "--accept", "known.toml", status=2)
    assert message in run.stderr and "Exploring" not in run.stderr


def test_only_an_exploration_has_such_a_file(pgconc):
    benchmark = ROOT / "tests/data/format-1/benchmark.json"
    for words in (["--dry-run"], ["report", benchmark]):
        assert "findings of pgconc explore" in pgconc(*words, "-o", "a.toml", status=2).stderr
    known = pgconc.write("known.toml", "")
    assert "pgconc explore" in pgconc("report", benchmark, "--accept", known, status=2).stderr


def test_a_team_adopts_a_search_and_refreshes_its_file(pgconc, database):
    pgconc.write("setup.sql", "CREATE TABLE stock AS SELECT 50 AS units")
    pgconc.write("sell.sql", "SELECT units FROM stock \\gset\nUPDATE stock SET units = :units - 1")
    pgconc.write("known.toml", '[[finding]]\nid = "fixed"')
    config = (
        'setup = "setup.sql"\nfile = "sell.sql"\naccept = "known.toml"\nrequire = "anomalies=0"'
    )
    words = ["explore", "--config", pgconc.write("plan.toml", config), "--dsn", database.dsn]
    words += ["--isolation", "read_committed", "--max-transactions", 2, "--max-schedules", 200]
    words += ["--budget", "100s"]
    assert "is also being read" in pgconc(*words, "-o", "plan.toml", status=2).stderr
    assert "not found: fixed" in pgconc(*words, "--seed", 1, "-o", "known.toml", status=3).stdout
    text = pgconc(*words, "--seed", 2).stdout
    assert "Accepted: 1 known finding." in text and "not found" not in text
