"""tidy.py BUILD_FOLDER JOBS FILE...: runs clang-tidy on each source that reads one of the files.

Each file of src/ and include/ that such a source gathers or includes must also compile alone.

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

from alone import ROOT, failing_alone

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


def is_tidy(source: Source, build: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(build), str(source.path)]
    result = subprocess.run(command, cwd=source.folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def shared_flags(sources: list[Source]) -> list[str]:
    """One set that suits all of them, as a precompiled header needs."""
    joined = (shlex.join(source.command).replace("-isystem ", "-isystem") for source in sources)
    words = (word for command in joined for word in shlex.split(command))
    return sorted({word for word in words if word.startswith(("-I", "-isystem", "-D", "-std"))})


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = {Path(name).resolve() for name in sys.argv[3:]}
    STAMPS.mkdir(parents=True, exist_ok=True)
    sources = read_sources(build)
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        stale = [
            (source, inputs, stamp)
            for source, inputs in zip(sources, pool.map(inputs_of, sources), strict=True)
            for stamp in [stamp_of(source, inputs)]
            if not inputs or not (wanted.isdisjoint(inputs) or stamp.exists())
        ]
        verdicts = [pool.submit(is_tidy, source, build) for source, _, _ in stale]
        files = {
            path
            for source, inputs, _ in stale
            for path in inputs
            if path != source.path and not {ROOT / "src", ROOT / "include"}.isdisjoint(path.parents)
        }
        failing = failing_alone(files, shared_flags(sources), pool)
    for (_, inputs, stamp), verdict in zip(stale, verdicts, strict=True):
        if inputs and verdict.result() and failing.isdisjoint(inputs):
            stamp.touch()
    return 0 if not failing and all(verdict.result() for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
