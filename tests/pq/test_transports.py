"""The direct transport sends what libpq sends, and gives way to it where it must."""

import errno
import json
import re
import subprocess

import pytest
import seccomp
from pgbouncer import pool_before
from proxy import Proxy

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
SCRIPT = r"""
\set n random(1, 1000)
\set nothing NULL
SELECT 'first words';
BEGIN;
SELECT :n::int AS m, :nothing::int, :text::text \gset
SELECT 1 / (nextval('calls') % 3);
COMMIT;
;
COPY (SELECT 1) TO STDOUT;
\if :pipelines
  \startpipeline
  SELECT :m::int;
  \syncpipeline
  SELECT :long::text;
  \endpipeline
\endif
BEGIN;
COPY t FROM STDIN;
COMMIT;
"""


class Tap(Proxy):
    """Keeps what each client sends, and may add bytes to the answer that follows `trigger`."""

    def __init__(self, database, trigger=b"no such words", insertion=b""):
        super().__init__(database)
        self.sent, self.awaited, self.insertion = {}, trigger, insertion

    def pass_request(self, client, server, data):
        self.sent[client] = self.sent.get(client, b"") + data
        if self.awaited in data and self.insertion:
            client.sendall(self.insertion)
            self.insertion = b""
        server.sendall(data)


def forbid_io_uring():
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "io_uring_setup")
    rules.load()


@pytest.mark.parametrize(
    ("more", "tls_version"),
    [
        ([], None),
        (["-r"], "TLSv1.2"),
        (["-C"], None),
        (["-C"], "TLSv1.3"),
        (["--level", "all=serializable"], None),
    ],
    ids=str,
)
@pytest.mark.parametrize("protocol", ["prepared", "extended", "simple"])
def test_both_send_the_same_bytes(pgconc, database, protocol, more):
    database.query("CREATE TABLE t (n int); CREATE SEQUENCE calls")
    text = SCRIPT if protocol != "simple" else re.sub(r"(?s)\\if.*\\endif", "", SCRIPT)
    given = [*ONCE, "-f", pgconc.write("all.sql", text), "-M", protocol, "-c", 1, "-t", 3, *more]
    given += ["-D", "pipelines=1", "-D", "text=7", "-D", "long=" + "9" * 5000, "--seed", 1]
    streams = {}
    for transport in ("direct", "libpq"):
        database.query("ALTER SEQUENCE calls RESTART")
        with Tap(database) as tap:
            options = ["--dsn", tap.dsn, "--transport", transport, "--sample-interval", 0]
            (cell,) = pgconc.json(*given, *options, status=1)["cells"]
        assert cell["transport"] == transport
        assert {error["sqlstate"]: error["count"] for error in cell["errors"]} == {
            "57014": 2,
            "22012": 1,
        }
        streams[transport] = [sent for sent in tap.sent.values() if b"a script has no" in sent]
    assert len(streams["direct"]) == (2 if "-C" in more else 1)
    assert streams["direct"] == streams["libpq"]


@pytest.mark.parametrize("load", ["--clients", "--threads"])
@pytest.mark.parametrize(
    ("insertion", "tls_version"),
    [(b"?\0\0\0\4", None), (b"D\x7f\xff\xff\xff", "TLSv1.2"), (b"Z\0\0\0\0", "TLSv1.3")],
)
def test_a_malformed_answer_costs_one_connection(pgconc, database, load, insertion):
    script = pgconc.write("s.sql", "BEGIN; SELECT :words::text; COMMIT;")
    given = [*ONCE, "-f", script, "-D", "words=spoil", load, 2, "--connections", 2, "-t", 5]
    with Tap(database, b"spoil", insertion) as tap:
        (cell,) = pgconc.json("--dsn", tap.dsn, *given, status=1)["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["failed"]) == (9, 1)
    assert "the protocol does not allow" in cell["runs"][0]["outages"][0]["cause"]


def test_without_io_uring_the_loop_quietly_uses_epoll(pgconc, once):
    given = [*once, "--task", "update_single_row", "-c", 8, "-j", 2, "-t", 20, "--quiet"]
    done = pgconc(*given, "--format", "json", preexec_fn=forbid_io_uring)
    (cell,) = json.loads(done.stdout)["cells"]
    assert (cell["transport"], cell["runs"][0]["io"]) == ("direct", ["epoll"])
    assert cell["summary"]["committed"] == 160
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("io", "tls_version"), [("default", "TLSv1.3"), ("epoll", "TLSv1.2"), ("blocking", "TLSv1.3")]
)
def test_tls_carries_large_messages_and_goes_back_to_libpq(pgconc, database, once, io, tls_version):
    database.query("CREATE TABLE seen (length int, version text, client text)")
    # Each way it is more than a socket holds. After the run, libpq finds the changed setting.
    script = r"""
        SELECT repeat('x', 6000000) AS large \gset
        INSERT INTO seen SELECT length(:large::text), version, client_dn
        FROM pg_stat_ssl WHERE pid = pg_backend_pid();
        SET work_mem = '77kB';"""
    given = [
        *once,
        "-f",
        pgconc.write("s.sql", script),
        "--set",
        "work_mem=1MB",
        "--connections",
        2,
    ]
    given += ["--threads" if io == "blocking" else "--clients", 2]
    (cell,) = pgconc.json(*given, preexec_fn=forbid_io_uring if io == "epoll" else None)["cells"]
    assert cell["transport"] == "direct"
    assert io == "default" or cell["runs"][0]["io"] == [io]
    assert database.query("TABLE seen") == [(6000000, tls_version, "/CN=postgres")] * 2
    assert "work_mem = 77kB" in str(cell)


@pytest.mark.parametrize("tls_version", ["TLSv1.3"])
@pytest.mark.parametrize("function", ["PQsslStruct", "SSL_pending"])
def test_without_our_openssl_auto_quietly_uses_libpq(pgconc, once, function):
    """The first stands for a libpq with no OpenSSL, and the second for one with another."""
    source = pgconc.write("other.cpp", f'extern "C" long {function}() {{ return 0; }}')
    subprocess.run(["c++", "-shared", "-o", "other.so", source], cwd=pgconc.folder, check=True)
    other = {"LD_PRELOAD": "./other.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    given = [*once, "--task", "simple_insert", "-c", 2, "--quiet", "--format", "json"]
    done = pgconc(*given, env=other)
    assert (json.loads(done.stdout)["cells"][0]["transport"], done.stderr) == ("libpq", "")
    refused = pgconc(*given, "--transport", "direct", env=other, status=1)
    assert "unless libpq has the same OpenSSL" in refused.stderr


def test_compare_names_a_change_of_transport_and_still_matches(pgconc, once):
    given = [*once, "--task", "simple_insert", "-c", 2]
    pgconc(*given, "--transport", "libpq", "-o", "old.json")
    pgconc(*given, "-o", "new.json")
    pgconc(*given, "--transport", "libpq,direct", "-o", "both.json")
    pgconc(*given, "--transport", "direct,libpq", "-o", "turned.json")
    changed = pgconc("compare", "old.json", "new.json", "--details", "--fail-on-unmatched")
    assert re.search(r"transport\W+libpq\W+direct", changed.stdout)
    assert len(pgconc.json("compare", "old.json", "new.json")["cells"]) == 1
    same = pgconc.json("compare", "both.json", "turned.json")
    assert len(same["cells"]) == 2 and same["differences"] == []


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("pooling", ["session", "transaction"])
def test_a_new_connection_to_a_pooler_has_the_settings(pgconc, database, pooling):
    database.query("CREATE TABLE seen (level text)")
    script = pgconc.write(
        "s.sql", "INSERT INTO seen SELECT current_setting('transaction_isolation')"
    )
    given = ["-f", script, "-C", "-c", 2, "-t", 5, "-M", "extended", "--repetitions", 1]
    with pool_before(database, pooling, server_reset_query="DISCARD ALL") as dsn:
        pgconc("--dsn", dsn, *given, "--isolation", "repeatable_read")
    assert database.query("SELECT level, count(*) FROM seen GROUP BY 1") == [
        ("repeatable read", 10)
    ]
