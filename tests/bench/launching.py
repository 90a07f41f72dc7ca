"""Starts pgconc through the launcher of the MPI that it was built with."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

# Open MPI's own switches, for tests that run as root, with more ranks than cores, on one host.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
SESSION_FOLDERS = ["OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"]


class Launcher:
    def __init__(self, pgconc):
        self.pgconc = pgconc
        build = Path(pgconc.path).resolve().parent
        if not (build / "pgconc-mpi.so").exists():
            pytest.skip("pgconc was built without MPI")
        self.path = os.environ.get("MPIEXEC") or next(
            iter(re.findall(r"MPIEXEC_EXECUTABLE:\w+=(.*)", (build / "CMakeCache.txt").read_text()))
        )
        version = subprocess.check_output([self.path, "--version"], text=True)
        self.is_mpich = "HYDRA" in version
        self.command = [self.path, "--bind-to", "none"]
        # Jobs that share a folder for their sessions race to create and remove it.
        sessions = dict.fromkeys(SESSION_FOLDERS, str(pgconc.folder))
        self.environment = pgconc.environment | OPEN_MPI | sessions

    def start(self, *arguments, ranks=3):
        """Only rank 0 gets the arguments and the test's folder. The others start in `elsewhere`."""
        elsewhere = self.pgconc.folder / "elsewhere"
        elsewhere.mkdir(exist_ok=True)
        first = ["-n", 1, self.pgconc.path, *arguments]
        others = ["-n", ranks - 1, "env", "-C", elsewhere, self.pgconc.path]
        return self.launch([*first, ":", *others])

    def launch(self, ranks):
        process = subprocess.Popen(
            list(map(str, [*self.command, *ranks])),
            cwd=self.pgconc.folder,
            env=self.environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.pgconc.started.append(process)
        return process

    def __call__(self, *arguments, status=0, **options):
        return self.pgconc.finish(self.start(*arguments, **options), status)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def process_of(self, rank):
        """The folder in /proc of one of this test's ranks."""
        state = f"XDG_STATE_HOME={self.environment['XDG_STATE_HOME']}".encode()
        marks = {f"{name}={rank}".encode() for name in ("OMPI_COMM_WORLD_RANK", "PMI_RANK")}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if (folder / "exe").resolve() != Path(self.pgconc.path).resolve():
                    continue
                variables = set((folder / "environ").read_bytes().split(b"\0"))
            except OSError:
                continue
            if state in variables and marks & variables:
                return folder
        raise AssertionError(f"rank {rank} is not running")


def shares(run, key):
    return [rank[key] for rank in run["ranks"]]
