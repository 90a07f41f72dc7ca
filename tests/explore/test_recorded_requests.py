"""explore on a recording: the real application's requests, two at a time."""

import json
import re
import sys
from datetime import datetime, timedelta

import club
import pytest
from conftest import ROOT, Pgconc

CONFIG = ["--config", "app/pgconc.toml"]
SHOP = ROOT / "examples" / "shop"
DAY = 86_400


def record(folder, dump, app, traffic):
    pgconc = Pgconc(folder)
    pgconc("record", "--load", dump, "--app", app, "--traffic", traffic, "-o", "app")
    return pgconc


def record_club(folder, *paths):
    (folder / "club.sql").write_text(club.SCHEMA)
    app = f"{sys.executable} {club.__file__}"
    return record(folder, "club.sql", app, " ".join([app, *paths]))


def age_by_a_day(folder):
    def earlier(match):
        return str(datetime.fromisoformat(match[0]) - timedelta(seconds=DAY))

    index = folder / "app" / "requests" / "index.jsonl"
    text = re.sub(r"20\d\d-\d\d-\d\d \d\d:\d\d:\d\d", earlier, index.read_text())
    index.write_text(re.sub(r'"time":(\d+)', lambda time: f'"time":{int(time[1]) - DAY}', text))


def by_table(exploration):
    return {" ".join(each["tables"]): each for each in exploration["findings"]}


def reactions(finding):
    return [(each["isolation"], each["retries"], each["status"]) for each in finding["reactions"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = [SHOP / name for name in ("shop.sql", "app.py", "traffic.py")]
    return record(tmp_path_factory.mktemp("shop"), *files)


@pytest.fixture(scope="module")
def explored_club(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    pgconc = record_club(folder, *club.TRAFFIC)
    age_by_a_day(folder)
    pgconc("explore", *CONFIG, "--workers", 1, "-o", "found.json", "-o", "found.html", status=1)
    return pgconc


@pytest.fixture
def in_club(explored_club):
    return json.loads((explored_club.folder / "found.json").read_text())["exploration"]


def test_the_example_has_its_two_bugs_and_no_others_and_they_can_be_accepted(shop):
    limits = ["--require", "anomalies=0"]
    files = ["-o", "found.json", "-o", "known.toml"]
    run = shop("explore", *CONFIG, "--workers", 2, *limits, *files, status=3)
    exploration = json.loads((shop.folder / "found.json").read_text())["exploration"]
    found = by_table(exploration)
    assert {
        table: (each["harm"], each["scripts"], each["gone_at"]) for table, each in found.items()
    } == {
        "products": ("wrong_data", ["POST /products/:id/buy"], "repeatable_read"),
        "gifts": ("wrong_data", ["POST /gift"], "serializable"),
    }
    assert reactions(found["gifts"]) == [("serializable", False, 500)]
    assert set(exploration["lowest"].values()) == {"serializable"}
    assert exploration["ended"] and exploration["untested"] == []
    assert "outside calls will repeat" in run.stderr
    assert f"Found: {found['gifts']['summary']}" in run.stderr
    assert "Found 2 bugs in 30 requests. Serializable removes both." in run.stdout
    assert "At serializable, one request gets HTTP 500." in run.stdout
    shop("report", "found.json", *limits, "--accept", "known.toml")


def test_a_search_that_ends_early_passes_nothing(shop):
    exploration = shop.json("explore", *CONFIG, "--max-schedules", 3, status=1)["exploration"]
    assert exploration["lowest"] is None
    assert {level["verdict"] for level in exploration["levels"]} == {"undecided"}
    assert {gap["script"] for gap in exploration["untested"]} >= set(exploration["scripts"])


def test_a_recording_that_ends_early_replaces_none(shop):
    index = shop.folder / "app" / "requests" / "index.jsonl"
    before = index.read_text()
    again = ["--load", SHOP / "shop.sql", "--app", SHOP / "app.py", "-o", "app"]
    run = shop("record", *again, "--traffic", f"{SHOP / 'traffic.py'}; exit 3", status=1)
    assert "the earlier recording stays" in run.stderr
    assert index.read_text() == before


def test_a_route_whose_job_runs_beside_another_request_is_untested(tmp_path):
    pgconc = record_club(tmp_path, "order", "sweep")
    index = tmp_path / "app" / "requests" / "index.jsonl"
    order, sweep = map(json.loads, index.read_text().splitlines())
    order["before_answer"] = 2  # the letter came after it
    index.write_text(f"{json.dumps(order)}\n{json.dumps(sweep)}\n")
    pgconc.write("jobs are late", "")
    exploration = pgconc.json("explore", *CONFIG, "--workers", 1, status=1)["exploration"]
    assert exploration["findings"] == []
    (gap,) = exploration["untested"]
    assert gap["script"] == "POST /order" and "it writes letter" in gap["reason"]


def test_a_recording_with_no_write_passes_nothing(tmp_path):
    pgconc = record_club(tmp_path, "count")
    exploration = pgconc.json("explore", *CONFIG, "--workers", 1, status=1)["exploration"]
    assert exploration["lowest"] is None
    assert "no recorded request changed a row" in [gap["reason"] for gap in exploration["untested"]]


def test_options_for_scripts_and_a_damaged_recording_are_refused(shop, pgconc):
    assert "this is for scripts" in shop("explore", *CONFIG, "--task", "smallbank", status=2).stderr
    assert "throwaway cluster" in shop("explore", *CONFIG, "--dsn", "host=/none", status=2).stderr
    pgconc.write("app/pgconc.toml", "app = 'true'")
    pgconc.write("app/requests/recording.json", "{")
    assert "is damaged" in pgconc("explore", *CONFIG, status=2).stderr


def test_each_harm_is_found_and_late_commits_and_pollers_raise_no_alarm(in_club):
    found = [(each["harm"], *sorted(each["scripts"])) for each in in_club["findings"]]
    assert set(found) == {
        ("deadlock", "POST /pour/:id/:id"),
        ("wrong_data", "POST /vote"),
        ("error", "POST /join/:id"),
        # A poller sends its first statement too.
        ("wrong_data", "POST /book/:id"),
        # One of each pair was refused in the recording.
        ("wrong_data", "POST /ban/:id", "POST /invite/:id"),
        ("wrong_data", "POST /fill/:id"),
        ("wrong_data", "POST /desk"),
        ("wrong_data", "POST /lamp"),
        # The application is started again each time that it exits.
        ("error", "POST /fuse/:id"),
    }


def test_a_lock_that_works_only_at_read_committed_is_tried_at_the_next_level(in_club):
    found = by_table(in_club)
    assert found["desk"]["levels"] == found["lamp"]["levels"] == ["repeatable_read"]


def test_a_write_that_only_fills_a_cache_is_named_and_leaves_no_route_untested(in_club):
    assert any("what GET /picture writes to thumbnail" in note for note in in_club["notes"])


def test_an_application_that_retries_is_told_from_one_that_fails(in_club):
    found = by_table(in_club)
    assert found["vote"]["gone_at"] == found["seat"]["gone_at"] == "repeatable_read"
    assert reactions(found["vote"])[0] == ("repeatable_read", True, 200)
    assert reactions(found["seat"])[0] == ("repeatable_read", False, 500)
    # Serializable only turns one error into another.
    assert found["member"]["gone_at"] is None


def test_rows_that_were_put_together_are_labelled(in_club):
    examples = in_club["levels"][0]["counter_examples"]
    starts = {example["scripts"][0]: example["start"] for example in examples}
    assert starts["POST /vote"] is None
    assert "the numbers that it found" in starts["POST /book/:id"]


def test_what_cannot_be_played_is_untested_but_an_expiry_is_no_obstacle(in_club):
    gaps = {gap["script"]: gap["reason"] for gap in in_club["untested"]}
    assert set(gaps) == {"POST /limited", "POST /tiring", "POST /leak", "POST /never"}
    assert "HTTP 429" in gaps["POST /limited"] and "HTTP 429" in gaps["POST /tiring"]
    assert "leaves its transaction open" in gaps["POST /leak"]
    assert "never succeeded" in gaps["POST /never"]
    assert "POST /open" in in_club["scripts"]
    assert in_club["lowest"] is None


def test_a_word_that_one_request_looks_up_is_folded_in_the_others_too(in_club):
    routes = {route for route in in_club["scripts"] if "greet" in route}
    assert routes == {"POST /greet/:id/self", "POST /greet/:id/other"}


def test_no_report_has_text_from_the_requests(explored_club):
    for name in "found.json", "found.html":
        text = (explored_club.folder / name).read_text()
        assert "INSERT INTO member" in text
        assert not re.search("secret|90817263", text)
