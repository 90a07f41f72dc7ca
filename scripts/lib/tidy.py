"""tidy.py BUILD_FOLDER JOBS FILE...: runs clang-tidy on each source that reads one of the files.

The build compiles each folder as one source, which hides a missing #include. So each file of src/
that such a source gathers must also compile alone.

A source that passed is not checked again until something that it reads changes. The stamps that
record a pass hold no path of the checkout, so a clone in another folder uses them too.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pgconc-clang-tidy"


@dataclass(frozen=True)
class Source:
    path: Path
    folder: str
    command: list[str]  # without its output file


def read_sources(build: Path) -> list[Source]:
    """Of those that the build generates, only the ones that gather a folder's files."""
    sources: dict[Path, Source] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        command = shlex.split(entry["command"])
        output = command.index("-o")
        del command[output : output + 2]
        if build not in path.parents or path.parent.name == "Unity":
            sources.setdefault(path, Source(path, entry["directory"], command))
    return list(sources.values())


def inputs_of(source: Source) -> list[Path]:
    """The source and every header that it includes; empty if one is missing."""
    rule = subprocess.run(
        [*source.command, "-M"], cwd=source.folder, capture_output=True, text=True, check=False
    ).stdout
    words = re.findall(r"(?:\\ |[^\s\\])+", rule)[1:]
    return [Path(os.path.normpath(Path(source.folder, word.replace("\\ ", " ")))) for word in words]


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


@functools.cache
def tidy_version() -> str:
    text = subprocess.check_output(["clang-tidy", "--version"], text=True)
    return next(line for line in text.splitlines() if "version" in line)


def stamp_of(source: Source, inputs: list[Path]) -> Path:
    rules = [folder / ".clang-tidy" for folder in source.path.parents]
    files = inputs + [path for path in rules if path.is_relative_to(ROOT) and path.exists()]
    key = [tidy_version(), *source.command, *(f"{path} {digest_of(path)}" for path in files)]
    return STAMPS / hashlib.sha256("\n".join(key).replace(str(ROOT), "").encode()).hexdigest()


def commands_for(source: Source, build: Path) -> list[list[str]]:
    pattern = rf'#include "({re.escape(str(ROOT))}/src/.*\.cpp)"'
    gathered = re.findall(pattern, source.path.read_text())
    flags = [word for word in source.command if word not in ("-c", str(source.path))]
    alone = [[*flags, "-fsyntax-only", "-w", path] for path in gathered if len(gathered) > 1]
    return [["clang-tidy", "--quiet", "-p", str(build), str(source.path)], *alone]


def succeeds(command: list[str], folder: str) -> bool:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def passes(source: Source, build: Path, wanted: set[Path]) -> bool:
    inputs = inputs_of(source)
    stamp = stamp_of(source, inputs)
    if inputs and (wanted.isdisjoint(inputs) or stamp.exists()):
        return True
    verdicts = [succeeds(command, source.folder) for command in commands_for(source, build)]
    if inputs and all(verdicts):
        stamp.touch()
    return all(verdicts)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = {Path(name).resolve() for name in sys.argv[3:]}
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        verdicts = list(pool.map(lambda source: passes(source, build, wanted), read_sources(build)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
