"""tidy.py BUILD_FOLDER JOBS FILE...: runs clang-tidy on each source that reads one of the files.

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
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pgconc-clang-tidy"
BATCH_SIZE = 9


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


def in_batches(sources: list[Source]) -> list[list[Source]]:
    """Most of clang-tidy's time goes to libraries' headers, which a batch reads only once.

    The private names of two parts cannot clash, since each has a namespace of its own. base and
    the fuzzers have none.
    """
    layers: dict[tuple[bool, int], list[Source]] = defaultdict(list)
    seen: Counter[Path] = Counter()
    batches = []
    for source in sources:
        target = source.path.parent.parent
        if source.path.parent.name != "Unity" or re.search("base|fuzzer", target.name):
            batches.append([source])
        else:
            layers["tests" in target.name, seen[target]].append(source)
            seen[target] += 1
    for layer in layers.values():
        batches += [layer[at : at + BATCH_SIZE] for at in range(0, len(layer), BATCH_SIZE)]
    return sorted(batches, key=len, reverse=True)


def untidy_in(batch: list[Source], build: Path) -> list[Path]:
    """If they do not pass together, each is checked by itself."""
    if len(batch) > 1:
        with tempfile.NamedTemporaryFile("w", dir=build, suffix=".cpp") as joined:
            joined.writelines(f'#include "{source.path}"\n' for source in batch)
            joined.flush()
            command = ["clang-tidy", "--quiet", joined.name, "--", *shared_flags(batch)]
            if subprocess.run(command, capture_output=True, check=False).returncode == 0:
                return []
    return [source.path for source in batch if not is_tidy(source, build)]


def shared_flags(sources: list[Source]) -> list[str]:
    """One set that suits all of them, as a precompiled header or a batch needs."""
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
        batches = in_batches([source for source, _, _ in stale])
        untidy = pool.map(lambda batch: untidy_in(batch, build), batches)
        failing = {path for paths in untidy for path in paths}
    for _, inputs, stamp in stale:
        if inputs and failing.isdisjoint(inputs):
            stamp.touch()
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main())
