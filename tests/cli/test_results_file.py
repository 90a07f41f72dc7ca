"""The results file as something that outlives the release that wrote it."""

import json
import re
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
# A real run, with the machine's name made neutral. It stands for users' files: never rewrite it.
FORMAT_1 = TESTS / "data" / "format-1.json"
# A later one, with failed checks, events, a gate and requirements.
BENCHMARK = TESTS / "data" / "format-1" / "benchmark.json"
# Objects whose keys are chosen by the user or the server.
FREE_FORM = {"conditions", "settings", "samples"}


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("file", [FORMAT_1, BENCHMARK], ids=lambda file: file.stem)
def test_nothing_of_a_format_1_file_is_lost_or_changed(pgconc, file):
    kept = dict(leaves(pgconc.json("report", file)))
    original = dict(leaves(json.loads(file.read_text())))
    assert {path: kept.get(path, "lost") for path in original} == original


def test_an_older_file_is_told_what_it_did_not_test(pgconc):
    assert "NOT TESTED: migrate.sql failed" in pgconc("report", BENCHMARK).stdout


@pytest.mark.parametrize("extension", ["txt", "md", "csv", "html", "ods", "xlsx", "json"])
@pytest.mark.parametrize(
    "command",
    [["report"], ["report", FORMAT_1], ["compare", FORMAT_1]],
    ids=["one", "trend", "two"],
)
def test_a_format_1_file_renders_in_every_format(pgconc, command, extension):
    pgconc(*command, FORMAT_1, "-o", f"out.{extension}")
    content = (pgconc.folder / f"out.{extension}").read_bytes()
    assert (b"PK" if extension in ("ods", "xlsx") else b"update_single_row") in content


def test_every_key_is_documented(pgconc):
    page = (TESTS.parent / "docs" / "results-format.md").read_text()
    files = [pgconc.json("report", file) for file in (FORMAT_1, BENCHMARK)]
    paths = [path for path, _ in leaves(files)]
    keys = {key for path in paths if not FREE_FORM & set(path) for key in path}
    assert {key for key in keys if isinstance(key, str)} <= set(re.findall(r"`(\w+)[`\[]", page))


def test_keys_from_a_later_release_are_ignored(pgconc):
    document = json.loads(FORMAT_1.read_text())
    document["later"] = document["cells"][0]["later"] = {"a": [1]}
    later = pgconc.write("later.json", json.dumps(document))
    assert pgconc("report", later).stdout == pgconc("report", FORMAT_1).stdout


def test_a_file_saved_again_on_windows_reads_the_same(pgconc):
    text = json.dumps(json.loads(FORMAT_1.read_text()), indent=2).replace("\n", "\r\n")
    saved = pgconc.write("windows.json", text.encode("utf-8-sig"))
    assert pgconc("report", saved).stdout == pgconc("report", FORMAT_1).stdout


BAD_FILES = {
    "is empty": "",
    "is truncated": FORMAT_1.read_text()[:5000],
    "is not valid JSON": '{"format": 1, "cells": [],}',
    "is not a pgconc results file, which is JSON": "task,tps\na,1\n",
    'is not a pgconc results file: it has no "format"': '{"results": []}',
    "has format 2, from a newer pgconc": '{"format": 2, "cells": []}',
    "is damaged, or not a pgconc results file: cells should be a list": '{"format":1,"cells":3}',
}


@pytest.mark.parametrize("cause", BAD_FILES)
@pytest.mark.parametrize("command", [["report"], ["report", FORMAT_1], ["compare", FORMAT_1]])
def test_a_bad_file_is_named_with_its_cause(pgconc, command, cause):
    result = pgconc(*command, pgconc.write("bad.json", BAD_FILES[cause]), status=2)
    assert f"bad.json {cause}" in result.stderr
    assert result.stdout == ""
