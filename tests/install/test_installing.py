"""What `cmake --install` and the Debian package hold, and scripts/run without apt."""

import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, as_ordinary_user


def run(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture
def build(pgconc):
    return Path(pgconc.path).resolve().parent


def test_the_installed_program_runs_from_any_folder_with_its_slow_disk(pgconc, build, scratch):
    run("cmake", "--install", build, "--prefix", scratch)
    page = gzip.decompress((scratch / "share/man/man1/pgconc.1.gz").read_bytes()).decode()
    assert page == pgconc("generate", "man").stdout
    for shell, path in [
        ("bash", "share/bash-completion/completions/pgconc"),
        ("zsh", "share/zsh/site-functions/_pgconc"),
    ]:
        assert (scratch / path).read_text() == pgconc("generate", shell).stdout
    assert (scratch / "share/doc/pgconc/docs/method.md").exists()

    pgconc.path, pgconc.folder = scratch / "bin/pgconc", Path("/usr")
    work = ["--task", "simple_insert", "--isolation", "serializable", "--repetitions", 1]
    env = {"XDG_STATE_HOME": str(scratch / "state")}
    results = pgconc.json(*work, "-j", 4, "--flush-latency", "20ms", env=env, **as_ordinary_user())
    assert results["cells"][0]["summary"]["service_ms"]["min"] >= 20


def test_the_package_depends_on_every_library_that_the_program_loads(pgconc, build, tmp_path):
    if "RUNPATH" in run("objdump", "-p", pgconc.path) or not shutil.which("dpkg"):
        pytest.skip("this build does not use Debian's libraries alone")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("pgconc_*.deb")
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "-f", package, "Depends"))
    for library in re.findall(r"NEEDED +(\S+)", run("objdump", "-p", pgconc.path)):
        owners = re.findall(r"^[^:]+", run("dpkg", "-S", f"*/{library}"), re.MULTILINE)
        names = run("dpkg-query", "-Wf", "${Package} ${Provides} ", *owners)
        assert set(names.replace(",", " ").split()) & set(depends), library
    assert run("dpkg-deb", "-f", package, "Recommends") == "postgresql\n"
    files = run("dpkg-deb", "-c", package)
    assert "./usr/bin/pgconc\n" in files and "/zsh/vendor-completions/_pgconc\n" in files
    assert "pgconc-mpi.so" not in files and not any("mpi" in name for name in depends)
    if (build / "pgconc-mpi.so").exists():
        (module,) = tmp_path.glob("pgconc-mpi_*.deb")
        assert "/pgconc/pgconc-mpi.so\n" in run("dpkg-deb", "-c", module)
        needs = run("dpkg-deb", "-f", module, "Depends")
        assert "pgconc (= " in needs and re.search("libmpich|libopenmpi", needs)


def test_version_names_each_library_with_its_release(pgconc):
    first, _, *libraries = pgconc("--version").stdout.splitlines()
    assert re.fullmatch(r"pgconc [\d.]+ \(libpq \d+\.\d+\)", first)
    releases = dict(line.strip().rsplit(" ", 1) for line in libraries)
    assert {"libpq", "libpqxx", "Boost", "fmt", "libxlsxwriter"} <= releases.keys()
    assert all(re.match(r"\d+\.\d+", release) for release in releases.values()), releases


@pytest.mark.parametrize("cmake", [None, "echo 'Could NOT find libpqxx'; exit 1"])
def test_without_apt_the_script_lists_what_to_install(tmp_path, cmake):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    programs = tmp_path / "bin"
    programs.mkdir()
    for program in ("bash", "dirname", "readlink", "rm"):
        (programs / program).symlink_to(shutil.which(program))
    if cmake:
        (programs / "cmake").write_text(f"#!/bin/sh\n{cmake}\n")
        (programs / "cmake").chmod(0o755)
    finished = subprocess.run(
        [tmp_path / "scripts/run"],
        env={"PATH": programs},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (finished.returncode, finished.stdout) == (1, "")
    cause, listing = finished.stderr.splitlines()
    assert ("NOT find libpqxx" if cmake else "cmake: command not found") in cause
    assert "no apt" in listing
    assert {"g++", "cmake", "libpqxx-dev", "libxlsxwriter-dev"} <= set(listing.split())
