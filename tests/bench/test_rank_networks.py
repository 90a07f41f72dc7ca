"""Two ranks and a server, each in a network namespace of its own, as on three machines.

server ── 10.77.1.0/24 ── one ── 10.77.3.0/24 ── two ── 10.77.2.0/24 ── server
"""

import os
import subprocess

import pytest
from conftest import Server, as_ordinary_user
from launching import Launcher, shares

SERVER = "10.77.0.1"
HOSTS = {"one": "10.77.3.1", "two": "10.77.3.2"}

# Stands in for ssh. Each host gets a name of its own, as another machine has.
ENTER = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in {one}) name=one ;; {two}) name=two ;; *) exit 255 ;; esac
shift
exec ip netns exec {prefix}$name unshare --uts sh -c "echo $name >/proc/sys/kernel/hostname; $*"
"""


def ip(line):
    subprocess.run(["ip", *line.split()], check=True, capture_output=True, text=True)


@pytest.fixture
def prefix():
    """That of the namespaces' names. Removing a namespace removes its end of each pair."""
    start = f"pgconc-test-{os.getpid()}-"
    made = []
    try:
        try:
            for name in ("server", *HOSTS):
                ip(f"netns add {start}{name}")
                made.append(start + name)
                ip(f"-n {start}{name} link set lo up")
            for net, ends in enumerate((("server", "one"), ("server", "two"), ("one", "two")), 1):
                near, far = (start + end for end in ends)
                ip(f"-n {near} link add net{net} type veth peer name net{net} netns {far}")
                for number, space in enumerate((near, far), 1):
                    ip(f"-n {space} address add 10.77.{net}.{number}/24 dev net{net}")
                    ip(f"-n {space} link set net{net} up")
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"cannot make network namespaces: {getattr(error, 'stderr', error)}")
        ip(f"-n {start}server address add {SERVER}/32 dev lo")
        for net, name in enumerate(HOSTS, 1):
            ip(f"-n {start}{name} route add {SERVER} via 10.77.{net}.1")
        yield start
    finally:
        for name in made:
            ip(f"netns delete {name}")


class DistantServer(Server):
    namespace = None

    def spawn(self, *command):
        user = as_ordinary_user()
        become = ["setpriv", f"--reuid={user['user']}", f"--regid={user['group']}"]
        words = ["ip", "netns", "exec", self.namespace, *become, "--clear-groups", *command]
        with open(self.folder / "log", "a") as log:
            options = {"cwd": self.folder, "env": self.environment, "stdout": log, "stderr": log}
            return subprocess.Popen(list(map(str, words)), **options)


@pytest.fixture
def mpirun(pgconc, prefix):
    launcher = Launcher(pgconc)
    enter = pgconc.folder / pgconc.write("enter", ENTER.format(prefix=prefix, **HOSTS))
    enter.chmod(0o755)
    hosts = ",".join(HOSTS.values())
    if launcher.is_mpich:
        launcher.command += ["-launcher", "rsh", "-launcher-exec", enter, "-hosts", hosts]
        launcher.command += ["-iface", "net3"]
        launcher.environment |= {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "net3"}
    else:
        launcher.command += ["--hostfile", pgconc.write("hosts", hosts.replace(",", " slots=1\n"))]
        launcher.environment |= {
            "OMPI_MCA_plm_rsh_agent": str(enter),
            "OMPI_MCA_oob_tcp_if_include": "net3",
            "OMPI_MCA_btl_tcp_if_include": "net3",
            "OMPI_MCA_btl": "self,tcp",
        }
    rename = 'echo one >/proc/sys/kernel/hostname; exec "$@"'
    on_one = ["ip", "netns", "exec", f"{prefix}one", "unshare", "--uts", "sh", "-c", rename, "sh"]
    launcher.command = on_one + launcher.command
    return launcher


def test_two_ranks_on_their_own_networks_drive_a_server_on_a_third(mpirun, pgconc, pg_bin, prefix):
    hba = "local all all trust\nhost all all 10.77.0.0/16 trust\n"
    server = DistantServer(pg_bin, hba=hba, listen_addresses=SERVER)
    server.namespace = f"{prefix}server"
    with server:
        database = server.database()
        database.query("CREATE TABLE seen (address inet)")
        script = pgconc.write("where.sql", "INSERT INTO seen VALUES (inet_client_addr());")
        job = ["-f", script, "-c", 5, "-t", 20, "--isolation", "serializable", "--repetitions", 2]
        target = f"host={SERVER} user=postgres"
        (cell,) = mpirun.json("--dsn", target, *job, ranks=2)["cells"]
        seen = database.query("SELECT host(address), count(*) FROM seen GROUP BY 1 ORDER BY 1")
        database.close()
        local = mpirun("--dsn", database.dsn, *job, ranks=2, status=2).stderr
    assert seen == [("10.77.1.2", 120), ("10.77.2.2", 80)]
    assert cell["summary"]["committed"] == 200
    assert shares(cell["runs"][0], "host") == ["one", "two"]
    assert "only from rank 0's host, one, and not by rank 1 on two" in local
    assert "the throwaway cluster can be" in mpirun("--local", ranks=2, status=2).stderr
