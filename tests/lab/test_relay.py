"""--rtt delays the workload's connections, whatever the target."""

import resource
import signal
from pathlib import Path

import pytest
from conftest import Server, wait_for

ONCE = ["--repetitions", 1, "--isolation", "read_committed"]
SELECTS = ["--task", "select_single", "--clients", 2, "--transactions", 3]


@pytest.fixture(scope="module")
def tls_server(pg_bin):
    """Takes only TLS and a password on a loopback port. Yields the port and the certificate."""
    hba = "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
    with Server(pg_bin, tls=True, hba=hba, password_encryption="scram-sha-256") as server:
        server.database().query("ALTER ROLE postgres PASSWORD 'sesame'")
        yield server.port, server.certificate


def password_file(pgconc, line):
    path = pgconc.folder / pgconc.write("pgpass", line + "\n")
    path.chmod(0o600)
    return {"PGPASSFILE": str(path)}


def assert_delayed(cell, milliseconds):
    assert cell["status"] == "ok"
    assert cell["rtt_ms"] >= milliseconds
    assert cell["summary"]["service_ms"]["min"] >= milliseconds


def test_each_statement_pays_the_round_trip(pgconc, once):
    script = pgconc.write("three.sql", "BEGIN;\nSELECT 1;\nCOMMIT;\n")
    results = pgconc.json(*once, "-f", script, "-c", 1, "-t", 3, "--rtt", "0,2500us")
    direct, delayed = results["cells"]
    assert results["axes"] == ["rtt"]
    assert (direct["conditions"]["rtt"], direct["rtt_ms"]) == (0, None)
    assert delayed["conditions"]["rtt"] == 2.5
    assert delayed["rtt_ms"] >= 2.5
    assert delayed["summary"]["latency_ms"]["min"] >= 7.5
    assert delayed["flush_ms"] is None


def test_the_report_gives_the_measured_round_trip(pgconc, once):
    report = pgconc(*once, *SELECTS, "--rtt", "2ms").stdout
    assert "simulated: a relay adds 2 ms to a round trip; measured" in report


def test_tls_is_verified_against_the_servers_own_name_and_the_password_file_applies(
    pgconc, tls_server
):
    port, certificate = tls_server
    tls = f"sslmode=verify-full sslrootcert={certificate}"
    dsn = f"hostaddr=127.0.0.1 port={port} user=postgres {tls}"
    env = password_file(pgconc, f"db.test:{port}:postgres:postgres:sesame")
    arguments = [*ONCE, *SELECTS, "--rtt", "2ms"]
    results = pgconc.json("--dsn", f"host=db.test {dsn}", *arguments, env=env)
    assert_delayed(results["cells"][0], 2)
    assert "sesame" not in str(results)
    refused = pgconc("--dsn", f"host=other.test {dsn}", *arguments, env=env, status=1)
    assert "does not match host name" in refused.stderr


def test_the_relay_leads_to_the_host_that_answered(pgconc, tls_server):
    port, _ = tls_server
    dsn = f"host={pgconc.folder},127.0.0.1 port=5432,{port} user=postgres password=sesame"
    assert_delayed(pgconc.json("--dsn", dsn, *ONCE, *SELECTS, "--rtt", "2ms")["cells"][0], 2)


def test_a_socket_named_by_the_environment_keeps_its_password_and_its_peer(pgconc, database):
    database.query("DROP ROLE IF EXISTS with_password")
    database.query("CREATE ROLE with_password LOGIN PASSWORD 'sesame'")
    env = password_file(pgconc, f"{database.host}:5432:*:with_password:sesame") | {
        "PGHOST": f"{pgconc.folder},{database.host}",
        "PGUSER": "with_password",
        "PGDATABASE": database.name,
        "PGREQUIREPEER": Path(database.host).owner(),
    }
    script = pgconc.write("one.sql", "SELECT 1;\n")
    try:
        results = pgconc.json(*ONCE, "-f", script, "-c", 1, "--rtt", "2ms", env=env)
    finally:
        database.query("DROP ROLE with_password")
    assert_delayed(results["cells"][0], 2)


def test_ctrl_c_cancels_statements_through_the_relay(pgconc, once, database):
    script = pgconc.write("sleep.sql", "SELECT pg_sleep(3600);\n")
    process = pgconc.start(*once, "-f", script, "-c", 4, "--rtt", "10ms")
    asleep = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_for(lambda: database.value(asleep) == 4, "the statements to start")
    process.send_signal(signal.SIGINT)
    pgconc.finish(process, status=130)
    # A sleeping backend does not notice a closed connection: only a cancel request ends it.
    wait_for(lambda: database.value(asleep) == 0, "the statements to end")


def test_the_relays_descriptors_are_counted_before_anything_runs(pgconc, once):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))

    arguments = [*once, "--task", "select_single", "--clients", 50, "--rtt", "1ms"]
    assert "ulimit -n" in pgconc(*arguments, preexec_fn=limit, status=1).stderr


@pytest.mark.parametrize(
    ("value", "message"),
    [("10", "write it with a unit"), ("-1ms", "not a duration"), ("2s", "from 1us to 1s")],
)
def test_a_bad_round_trip_is_a_usage_error(pgconc, value, message):
    assert message in pgconc(f"--rtt={value}", "--dry-run", status=2).stderr
