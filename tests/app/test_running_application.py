"""pgconc record, and the benchmark of what it has recorded."""

import json
import os
import re
import shutil
import signal
import socket
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import Pgconc, wait_for

APP = f"{sys.executable} {Path(__file__).with_name('toy_application.py')}"
SCHEMA = "CREATE TABLE counter (name text, n int); INSERT INTO counter VALUES ('a', 0);"
CONFIG = ("--config", "toy/pgconc.toml")
BRIEFLY = ("--warmup", "0s", "--duration", "2s", "--repetitions", "1")
browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def traffic(*requests):
    """Each is as "POST /add". As a test would, it stops at its first error."""
    lines = (
        "import os, sys, urllib.request as web\n"
        "print(os.environ['CLIENT_ID'], file=open('ids', 'a'))\n"
        "for method, path in map(str.split, sys.argv[1:]):\n"
        "  request = web.Request(os.environ['APP_URL'] + path, method=method)\n"
        "  web.build_opener(web.ProxyHandler({})).open(request)"
    )
    return f'{sys.executable} -c "{lines}" ' + " ".join(f"'{each}'" for each in requests)


def start_recording(pgconc, *arguments, **options):
    load = pgconc.write("toy.sql", SCHEMA)
    return pgconc.start("record", "--load", load, "--app", APP, "-o", "toy", *arguments, **options)


def survivors(pgconc):
    pids = (pgconc.folder / "pids").read_text().split()
    assert len(pids) >= 2
    return [pid for pid in pids if os.path.exists(f"/proc/{pid}")]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A recording that was made by hand, and ended with Ctrl-C."""
    pgconc = Pgconc(tmp_path_factory.mktemp("recorded"))
    try:
        process = start_recording(pgconc)
        url = next(found for line in process.stderr if (found := re.search(r"http\S+", line)))[0]
        with browser.open(url + "/events", timeout=60), ThreadPoolExecutor() as threads:
            list(threads.map(lambda _: browser.open(url + "/add", b"", 15).read(), range(3)))
            browser.open(url + "/tags/darjeeling").read()
            next(line for line in process.stderr if "/tags/" in line)
            process.send_signal(signal.SIGINT)
            pgconc.finish(process)
        yield pgconc
    finally:
        pgconc.kill_all()


@pytest.fixture
def priced(recorded):
    """With the recording, but none of the application's notes."""
    for pattern in "answers*", "ids":
        for path in recorded.folder.glob(pattern):
            path.unlink()
    yield recorded
    assert survivors(recorded) == []


def test_requests_take_turns_and_a_stream_takes_none(recorded):
    lines = (recorded.folder / "toy/requests/index.jsonl").read_text().splitlines()
    requests = list(map(json.loads, lines))
    assert [each["route"] for each in requests] == ["POST /add"] * 3 + ["GET /tags/:id"]
    added = [each["changes"][0]["added"] for each in requests[:3]]
    assert added == [["(a,1)"], ["(a,2)"], ["(a,3)"]]
    assert not (recorded.folder / "overlaps").exists()
    assert survivors(recorded) == []


def test_a_recording_is_private(recorded):
    folder = recorded.folder / "toy"
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in [folder, *folder.rglob("*")]}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_an_application_that_fails_to_start_shows_its_last_lines(pgconc):
    stderr = pgconc.finish(start_recording(pgconc, env={"FAIL": "1"}), status=1).stderr
    assert "has ended, with status 1. Its last lines:\n    no such module" in stderr
    assert survivors(pgconc) == []
    assert not (pgconc.folder / "toy").exists()


def test_the_application_does_not_outlive_a_kill(pgconc, scratch):
    process = start_recording(pgconc, "--data-dir", scratch)
    pids = pgconc.folder / "pids"
    wait_for(lambda: pids.exists() and pids.read_text().count("\n") == 2, "the application")
    process.kill()
    wait_for(lambda: not survivors(pgconc), "its processes to end")
    wait_for(lambda: not list(scratch.glob("**/postmaster.pid")), "the server to end")


@pytest.mark.parametrize("when", [{}, {"LAZY": "1"}])
def test_an_application_with_another_database_changes_nothing_there(pgconc, database, when):
    database.query(SCHEMA)
    env = {"OTHER": database.dsn} | when
    process = start_recording(pgconc, "--traffic", traffic("POST /add"), env=env)
    assert "may be using your own database" in pgconc.finish(process, status=1).stderr
    assert database.value("SELECT n FROM counter") == 0
    assert survivors(pgconc) == []


def test_a_usual_port_of_postgresql_gets_no_connection(pgconc):
    with socket.create_server(("127.0.0.77", 6543)) as other:
        env = {"OTHER": "host=127.0.0.77 port=6543 connect_timeout=2"}
        stderr = pgconc.finish(start_recording(pgconc, env=env), status=1).stderr
        assert "may be using your own database" in stderr
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_only_this_users_own_commands_need_no_yes(recorded):
    def refusal(folder, **options):
        config = f"{folder}/pgconc.toml"
        return recorded("--config", config, "--traffic", "true", status=2, **options).stderr

    assert "Add --yes" in refusal("toy", env={"XDG_STATE_HOME": str(recorded.folder / "other")})
    copy = shutil.copytree(recorded.folder / "toy", recorded.folder / "copy") / "pgconc.toml"
    copy.write_text("yes = true\n" + copy.read_text())
    assert "toy_application.py" in refusal("copy")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs a command that uses the application"),
        ("--traffic true --connections 4", "--connections: this is for pgconc's own clients"),
        ("--traffic true --max-tries 3", "cannot retry for an application"),
        ("--traffic true -t 5", "give --duration"),
        ("--traffic true --task tpcb", "--task: this is for pgconc's own clients"),
        ("--traffic true --tune clients=1..8", "Give -c a list"),
        ("--traffic true --copy-from dbname=x", "only on a throwaway cluster"),
    ],
)
def test_a_benchmark_refuses_what_cannot_work(recorded, arguments, message):
    assert message in recorded(*CONFIG, *arguments.split(), status=2).stderr


def test_each_level_is_priced_as_the_application_saw_it(priced):
    check = priced.write("fresh.sql", "SELECT n <= :committed + 4 FROM counter")
    results = priced.json(
        *(*CONFIG, "--traffic", traffic("GET /tags/oolong", *["POST /add"] * 200)),
        *("-c", 4, "--isolation", "read_committed,repeatable_read", "--set", "work_mem=5MB"),
        *("--check", check, *BRIEFLY),
    )
    for cell in results["cells"]:
        (run,) = cell["runs"]
        level = cell["isolation"].replace("_", " ")
        answers = (priced.folder / f"answers {level} 5MB").read_text().split()
        routes = {script["name"]: script for script in cell["scripts"]}
        assert list(routes) == ["POST /add", "GET /tags/:id"]
        phases = run, run["warmup"], run["drain"]
        failed = sum(phase["failed"] for phase in phases)
        assert sum(phase["conflicted"] for phase in phases) == failed == answers.count("500")
        assert (failed > 0) == (level == "repeatable read") == bool(cell["errors"])
        outside = run["warmup"]["committed"] + run["drain"]["committed"]
        assert 0 <= answers.count("200") - routes["POST /add"]["committed"] <= outside
        assert run["committed"] == sum(route["committed"] for route in routes.values())
        assert cell["waits"]
    ids = (priced.folder / "ids").read_text().split()
    assert len(set(ids)) == len(ids) > 8
    assert "oolong" not in json.dumps(results["cells"])
    text = " ".join(priced("report", "--details").stdout.split())
    assert "of the requests at repeatable read, and none at read committed" in text
    assert "the traffic ended with an error" in text
    assert "Make the application retry" in text
    assert not re.search(r"\b(tps|scripts?|retries|pool)\b", text)


def test_a_failure_that_no_conflict_caused_is_not_a_measurement(priced):
    used = traffic("POST /add", "POST /broken") + "; true"
    arguments = "--traffic", used, "-c", 1, "--isolation", "serializable", *BRIEFLY
    stderr = priced(*CONFIG, *arguments, status=1).stderr
    assert "100% of the requests to POST /broken failed, with no conflict" in stderr
    assert "    it is broken" in stderr


def test_traffic_that_always_fails_stops_the_benchmark(priced):
    used = "echo $CLIENT_ID is taken; exit 3"
    done = priced(*CONFIG, "--traffic", used, "-c", 2, "--format", "json", status=1)
    assert re.search(r"no request to APP_URL. Its last lines:\s+\d+ is taken", done.stderr)
    cells = json.loads(done.stdout)["cells"]
    assert sorted(cell["status"] for cell in cells) == ["failed", "pending", "pending"]
    assert "taken" not in json.dumps(cells)


def test_graphql_operations_are_routes_and_their_errors_are_failures(pgconc):
    client = pgconc.write(
        "client.py",
        "import json, os, sys, urllib.request as web\n"
        "for field in sys.argv[1:]:\n"
        "  body = json.dumps({'query': 'mutation { %s }' % field}).encode()\n"
        "  url = os.environ['APP_URL'] + '/graphql'\n"
        "  web.build_opener(web.ProxyHandler({})).open(url, body).read()",
    )
    send = f"{sys.executable} {client}"
    pgconc.finish(start_recording(pgconc, "--traffic", f"{send} add add divide"))
    exploration = pgconc.json("explore", *CONFIG, "--workers", 1, status=1)["exploration"]
    (finding,) = exploration["findings"]
    assert finding["scripts"] == ["mutation add /graphql"]
    assert [(gap["script"], gap["reason"]) for gap in exploration["untested"]] == [
        ("mutation divide /graphql", "it never succeeded in the recording (a GraphQL error)")
    ]
    assert "one request gets a GraphQL error" in " ".join(pgconc("report").stdout.split())

    load = "--traffic", send + " add" * 200, "-c", 4, "--isolation", "serializable"
    (cell,) = pgconc.json(*CONFIG, *load, "--set", "work_mem=5MB", *BRIEFLY)["cells"]
    (run,) = cell["runs"]
    errors = (pgconc.folder / "answers serializable 5MB").read_text().split().count("True")
    assert sum(phase["conflicted"] for phase in (run, run["warmup"], run["drain"])) == errors > 0
