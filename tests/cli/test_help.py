"""--help, the manual page and the shells' completion agree with the real options."""

import os
import pty
import re
import subprocess

import pytest
from conftest import DEADLINE


def options_in(text):
    return set(re.findall(r"^ +(?:-\w,)? +(--[a-z-]+)", text, re.MULTILINE))


def every_help(pgconc):
    whole = pgconc("--help-all").stdout
    commands = re.findall(r"^  pgconc ([a-z]+)", whole, re.MULTILINE)
    return {"": whole} | {name: pgconc(name, "--help").stdout for name in commands}


def test_help_fits_one_screen_and_points_to_the_rest(pgconc):
    first = pgconc("--help").stdout
    assert len(first.splitlines()) < 24 and max(map(len, first.splitlines())) <= 80
    assert {"--threads", "--dsn", "--output"} <= options_in(first)
    assert "Examples:\n  pgconc " in first and "--help-all" in first
    helps = every_help(pgconc)
    for name, text in helps.items():
        assert name in first
        assert f"Examples:\n  pgconc {name}" in text
        assert max(map(len, text.splitlines())) <= 100
        assert options_in(text) <= options_in(helps[""])


def test_the_manual_page_is_valid_and_has_every_command_and_option(pgconc):
    groff = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n"]
    page = pgconc("generate", "man").stdout
    shown = subprocess.run(groff, input=page, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    helps = every_help(pgconc)
    assert options_in("".join(helps.values())) | {"--help"} == options_in(shown.stdout)
    assert all(f"pgconc {name}" in shown.stdout for name in helps)
    assert "'p99<50ms,failed<0.1%'" in shown.stdout


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source _pgconc"),
    "zsh": (["zsh", "-fi"], "fpath=($PWD $fpath); autoload compinit; compinit -uD"),
}


def complete(pgconc, shell, lines):
    """Types each line into a real shell, and returns the arguments that pgconc would have had."""
    command, load = SHELLS[shell]
    pgconc.write("_pgconc", pgconc("generate", shell).stdout)
    keys = [load, 'pgconc() { echo "$*" >>typed; }', *(f"pgconc {line}" for line in lines), "exit"]
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = {"PATH": os.environ["PATH"], "HOME": str(pgconc.folder), "TERM": "xterm"}
    process = subprocess.Popen(
        ["setsid", "-cw", "timeout", "--foreground", str(DEADLINE), *command],
        cwd=pgconc.folder,
        env=env,
        **terminal,
    )
    os.close(theirs)
    with open(ours, "r+b", buffering=0) as screen, pytest.raises(OSError):
        screen.write("".join(key + "\n" for key in keys).encode())
        while True:
            screen.read(4096)
    assert process.wait() == 0
    return (pgconc.folder / "typed").read_text().splitlines()


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_and_values(pgconc, shell):
    pgconc.write("my file.json", "")
    pgconc.write("data/x", "")
    expected = {
        "anom\t": "anomalies",
        "--isolation seri\t": "--isolation serializable",
        "--isolation=rep\t": "--isolation=repeatable_read",
        "--task tpcb,simple_i\t": "--task tpcb,simple_insert",
        "-M ext\t": "-M extended",
        "--study iso\t": "--study isolation",
        "--dry\t": "--dry-run",
        "anomalies --fail-on\t": "anomalies --fail-on",
        "compare --fail-on-r\t1%": "compare --fail-on-regression 1%",
        "report my\t": "report my file.json",
        "-o my\t": "-o my file.json",
        "--data-dir da\ty": "--data-dir data/y",
        "list write_skew_f\t": "list write_skew_for_update",
    }
    typed = complete(pgconc, shell, expected)
    assert [line.replace("regression=", "regression ") for line in typed] == [*expected.values()]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_is_told_of_every_option(pgconc, shell):
    offered = set(re.findall(r"--[a-z-]+", pgconc("generate", shell).stdout))
    assert options_in("".join(every_help(pgconc).values())) <= offered
