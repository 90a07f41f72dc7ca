"""The forms that logs come in, the filters, and logs that cannot serve."""

import gzip
import subprocess
from datetime import timedelta

import pytest
import tomllib
from server_logs import weights_in
from written_logs import CLOSING, START, Imported, log_of, transfer, transfers

FIVE = {"update_a_delete_b.sql": 5}
DEBIAN = "{time} CET [{pid}] me@shop "


@pytest.mark.parametrize(
    ("prefix", "setting"),
    [
        (DEBIAN, None),
        ("{second} +0530 [{pid}-17] me@shop ", None),
        ("{second} UTC:10.0.0.1(5432):me@shop:[{pid}]:", None),
        ("{second} UTC:2001:db8::1(5432):me@shop:[{pid}]:", None),
        (
            "{second} UTC [{pid}]: [3-1] user=me,db=shop,app=a b ",
            "%t [%p]: [%l-1] user=%u,db=%d,app=%a ",
        ),
        (
            "1740837600.123 67c3.{pid} 3/7 0 00000 100% me    |shop|",
            "%n %c %v %x %e 100%% %q%-6u|%d|",
        ),
    ],
)
def test_prefixes(pgconc, prefix, setting):
    interleaved = [(pid, transfer(pid)[step]) for step in range(4) for pid in range(5)]
    options = ["--only-user", "me", "--only-database", "shop"]
    options += ["--log-line-prefix", setting] if setting else []
    assert Imported(pgconc, log_of(interleaved, prefix), *options).weights == FIVE


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("LOG:  ", "LOG:  00000: "),
        lambda text: text.replace("COMMIT\n", "COMMIT\ncp: cannot stat 'x'\n\tmore of it\n\n"),
        lambda text: text.replace("id = 3\n", "id = 3\ncp: cannot stat 'x'\n"),
        lambda text: "x" * 9_000_000 + "\n" + text,
        lambda text: gzip.compress(text[:500].encode()) + gzip.compress(text[500:].encode()),
    ],
)
def test_a_log_that_was_handled(pgconc, change):
    imported = Imported(pgconc, change(log_of(transfers(5))))
    assert imported.weights == FIVE
    assert "Covered 100% of 5" in imported.summary


def test_rotated_files_are_read_oldest_first(pgconc):
    lines = transfers(5)
    pgconc.write("log.1.gz", gzip.compress(log_of(lines[:10]).encode()))
    pgconc.write("log", log_of(lines[10:], start=START + timedelta(seconds=1)))
    pgconc("import", "log", "log.1.gz", "-o", "out")
    assert weights_in(pgconc.folder / "out") == FIVE


def test_a_copy_of_a_log_is_refused(pgconc):
    log = log_of(["DELETE FROM a WHERE id = 1;"])
    files = pgconc.write("log", log), pgconc.write("log.gz", gzip.compress(log.encode()))
    assert "given twice" in pgconc("import", *files, "-o", "out", status=2).stderr


def test_standard_input(pgconc):
    process = pgconc.start("import", "-", "-o", "out", stdin=subprocess.PIPE)
    assert "Covered  100%" in process.communicate(log_of(transfers(5)))[0]
    assert weights_in(pgconc.folder / "out") == FIVE


def test_transactions_at_the_edges_are_no_scripts(pgconc):
    cut = log_of([*transfers(7)[1:-1], (2, "SELECT * FROM a WHERE id = 5")])[:-6]
    imported = Imported(pgconc, cut)
    assert imported.weights == FIVE
    assert "37.5% 3 began before the log" in imported.summary


def test_parameters_find_their_statement_past_other_sessions(pgconc):
    execute = "LOG:  execute a: b: SELECT * FROM t WHERE a = $1 AND b = $2".replace(
        "a: b:", "a:b/c:"
    )
    lines = [
        (1, execute),
        (2, execute),
        (1, "DETAIL:  parameters: $1 = 'x'', $2 = ''\ny', $2 = NULL"),
    ]
    lines += [
        (2, "DETAIL:  Parameters: $1 = '', $2 = '2'"),
        (2, "LOG:  execute fetch from a/b: SELECT 1"),
    ]
    assert Imported(pgconc, lines).values("select_t") == 'a,b\n"x\', $2 = \'\ny",\n"",2\n'


def test_filters(pgconc):
    log = log_of(transfers(10), DEBIAN) + log_of(
        [(2, "DELETE FROM c"), CLOSING], DEBIAN.replace("shop", "crm")
    )
    assert "several databases (crm, shop)" in Imported(pgconc, log).summary
    assert Imported(pgconc, log, "--only-database", "crm").weights == {"delete_c.sql": 1}
    # A transaction belongs to the moment of its BEGIN.
    span = ["--since", "2025-03-01 14:00:00.5", "--until", "2025-03-01T14:00:02.5"]
    assert (
        Imported(pgconc, log, *span).values("update_a_delete_b")
        == "n,id\n0,2\n0,3\n0,4\n0,5\n0,6\n"
    )


def test_the_rate_and_the_sessions_are_the_logs(pgconc):
    # Three sessions at a time come and go, and an hour of silence lies between the two halves.
    half = [
        (pid + 3 * group, transfer(pid)[step])
        for group in range(10)
        for step in range(4)
        for pid in range(3)
    ]
    imported = Imported(
        pgconc,
        log_of(half) + log_of([(p + 50, s) for p, s in half], start=START + timedelta(hours=1)),
    )
    config = tomllib.loads((imported.folder / "pgconc.toml").read_text())
    assert config["clients"] == 3
    assert config["rate"] == pytest.approx(60 / 23.8, rel=0.01)
    assert f"Load {config['rate']} transactions a second, from up to 3" in imported.summary


SELECT = "LOG:  execute <unnamed>: SELECT * FROM t WHERE a = $1"


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ("", [], "log_statement"),
        (log_of(["LOG:  checkpoint starting: time"]), [], "log_statement"),
        (log_of(["SELECT 1", "SHOW x"]), [], "but those of drivers"),
        (log_of(["LOG:  Anweisung: BEGIN"]), [], "lc_messages"),
        (log_of(["x"]).replace("LOG:  statement", "СООБЩЕНИЕ:  оператор"), [], "lc_messages"),
        (log_of([SELECT, CLOSING]), [], "log_parameter_max_length"),
        (log_of([SELECT, "DETAIL:  parameters: $1 = 'abc...'"]), [], "log_parameter_max_length"),
        (
            log_of(
                [line for n in "12" for line in (SELECT, f"DETAIL:  parameters: $1 = 'a{n}...'")]
            ),
            [],
            "cut short; set log_parameter_max_length",
        ),
        (log_of(["DELETE FROM b", "COMMIT"] * 5), [], "log_min_duration_statement"),
        (log_of(transfer(1), "[{pid}] [3] "), [], "'[1] [3] LOG:', where pgconc cannot tell"),
        ("".join(reversed(log_of(transfers(2)).splitlines(True))), [], "newest lines first"),
        (log_of(transfers(2)) * 2, [], "same statements twice"),
        (log_of(transfer(1)), ["--sampled", "0"], "above 0 and at most 1"),
        (log_of(transfer(1)), ["--log-line-prefix", "%m "], "%p"),
        (log_of(transfer(1)), ["--only-application", "x"], "Add %a"),
        (log_of(transfer(1), DEBIAN), ["--only-user", "you"], "The log has: me"),
        (log_of(transfer(1)), ["--since", "2026-01-01"], "no statement passes"),
        (log_of(transfer(1)), ["--since", "2025-02-30"], "is not a time"),
        (log_of(transfer(1)), ["a.log"], "given twice"),
        (log_of(transfer(1)), ["b.log"], "cannot read b.log"),
        (log_of(transfer(1)), ["."], "Is a directory"),
        (log_of(transfer(1)).encode("utf-16"), [], "UTF-16"),
        (log_of(transfer(1)).replace("\n", "\r").encode(), [], "carriage returns"),
        (b"\x28\xb5\x2f\xfd", [], "not with gzip"),
    ],
)
def test_a_log_that_cannot_serve_gets_the_cause(pgconc, log, options, message):
    refused = pgconc("import", pgconc.write("a.log", log), *options, "-o", "out", status=2)
    assert message in refused.stderr
    assert not (pgconc.folder / "out").exists()


def test_dots_that_a_user_typed_are_no_cut(pgconc):
    values = ["well...", "so...", "a longer value"]
    lines = [line for v in values for line in (SELECT, f"DETAIL:  parameters: $1 = '{v}'")]
    imported = Imported(pgconc, lines)
    assert imported.values("select_t").split("\n")[1:-1] == values
    assert "log_parameter_max_length" not in imported.summary
