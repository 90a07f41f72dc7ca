"""The rules of docs/architecture.md that the compiler does not check."""

import collections
import re

from conftest import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
PARTS = re.findall(r"^\| `(\w+)` \|", PAGE.split("## Parts")[1].split("\n## ")[0], re.MULTILINE)


def files_of(part):
    return [*(ROOT / "src" / part).rglob("*pp"), *(ROOT / "include/pgconc" / part).rglob("*pp")]


def test_each_part_uses_only_later_ones():
    assert sorted(PARTS) == sorted(path.name for path in (ROOT / "include/pgconc").iterdir())
    for place, part in enumerate(PARTS):
        for file in files_of(part):
            used = re.findall(r'#include "pgconc/(\w+)/', file.read_text())
            assert set(used) <= set(PARTS[place:]), file


def test_only_sql_and_the_script_parser_read_tokens():
    reading = re.compile(r"sql::(Token|Lexeme|lex)\b|sql/lexer\.hpp|(\.|->)(tokens|has_at)\b")
    readers = {p for p in PARTS for file in files_of(p) if reading.search(file.read_text())}
    assert readers == {"sql", "script"}


def test_no_two_types_have_one_name():
    """Types within a class go by its name, and do not count."""
    declaration = re.compile(
        r"^(?:struct|class|enum class) (\w+)(?: final)?(?: :[^{;]*)? \{|^using (\w+) = (?!.*::\2;)",
        re.MULTILINE,
    )
    files = collections.defaultdict(set)
    for file in (file for part in PARTS for file in files_of(part)):
        for names in declaration.findall(file.read_text()):
            files["".join(names)].add(file)
    assert len(files) > 500
    assert {name: found for name, found in files.items() if len(found) > 1} == {}
