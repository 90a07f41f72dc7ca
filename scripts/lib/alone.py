"""alone.py BUILD_FOLDER JOBS FILE...: checks that the files and their includers compile alone.

The build joins the files of src/ and include/, which hides a missing #include.

Parsing the same headers for each file would take most of the time. So files with like includes
form a group, and what all of them include is precompiled. No file sees a header that it does not
include itself.
"""

import functools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import ROOT, read_sources, shared_flags

# Fewer files do not repay a precompiled header.
SMALLEST_GROUP = 12


@functools.cache
def included_by(file: Path) -> frozenset[str]:
    """Directly or through the project's headers, as an #include line would name them."""
    unconditional = file.read_text().split("\n#if")[0]
    found = set(re.findall(r"^#include (<.*>)", unconditional, re.MULTILINE))
    for name in re.findall(r'^#include "(.*)"', unconditional, re.MULTILINE):
        for header in (file.parent / name, ROOT / "include" / name):
            if header.exists():
                found |= {f'"{header.resolve()}"', *included_by(header.resolve())}
    return frozenset(found)


def common_to(files: list[Path]) -> frozenset[str]:
    return frozenset.intersection(*map(included_by, files))


def groups_of(files: list[Path]) -> list[list[Path]]:
    """Splits by the most widely used header, again and again. Only the last group may be small."""
    common = common_to(files)
    groups: list[list[Path]] = []
    rest: list[Path] = []
    while counts := Counter(name for file in files for name in sorted(included_by(file) - common)):
        name, count = counts.most_common(1)[0]
        if count < SMALLEST_GROUP:
            break
        for group in groups_of([file for file in files if name in included_by(file)]):
            if len(group) < SMALLEST_GROUP:
                rest += group
            else:
                groups.append(group)
        files = [file for file in files if name not in included_by(file)]
    return [*groups, rest + files]


def failing_in(group: list[Path], flags: list[str]) -> list[Path]:
    def compiles(*arguments: str | Path) -> bool:
        command = ["clang++", *flags, "-w", "-fpch-instantiate-templates", *map(str, arguments)]
        return subprocess.run(command, check=False).returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        header, precompiled = Path(folder, "common.hpp"), Path(folder, "common.pch")
        header.write_text("".join(f"#include {name}\n" for name in sorted(common_to(group))))
        if not compiles(header, "-o", precompiled):
            return group
        only_checking = ["-fsyntax-only", "-include-pch", str(precompiled), "-xc++"]
        return [file for file in group if not compiles(*only_checking, file)]


def main() -> int:
    """The compiler prints the errors."""
    sources = read_sources(Path(sys.argv[1]).resolve())
    flags = shared_flags(sources)
    named = {f'"{Path(name).resolve()}"' for name in sys.argv[3:]}
    joined = {*ROOT.glob("src/**/*.[ch]pp"), *ROOT.glob("include/**/*.hpp")}
    joined -= {source.path for source in sources}
    files = sorted(file for file in joined if named & {f'"{file}"', *included_by(file)})
    groups = filter(None, groups_of(files)) if files else []
    with ThreadPoolExecutor(int(sys.argv[2])) as pool:
        failing = list(pool.map(lambda group: failing_in(group, flags), groups))
    return 1 if any(failing) else 0


if __name__ == "__main__":
    sys.exit(main())
