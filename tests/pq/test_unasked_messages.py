"""Messages that no statement asked for: notifications, and the end of a session."""

import struct

import pytest
from conftest import each_encryption, wait_for
from proxy import Proxy


def test_notifications_that_nobody_read_leave_the_connections_usable(pgconc, database, once):
    # Client 0 listens and is done, so the notifications pile up. Client 1 then changes a setting,
    # which pgconc finds only if asking client 0's connection has not broken it.
    script = """\\if :client_id = 0
        LISTEN news;
        SELECT pg_advisory_lock(1);
        \\else
        SELECT pg_advisory_xact_lock(2);
        SELECT count(pg_notify('news', repeat('A', 3000) || n)) FROM generate_series(1, 300) n;
        SELECT pg_advisory_xact_lock(3);
        SELECT set_config('work_mem', '77kB', false);
        \\endif"""
    database.query("SELECT pg_advisory_lock(2), pg_advisory_lock(3)")
    load = ["-f", pgconc.write("s.sql", script), "-c", 2, "--set", "work_mem=1MB"]
    process = pgconc.start(*once, *load, "--format", "json")
    wait_for(lambda: database.query("SELECT 1 FROM pg_locks WHERE objid = 1"), "the listener")
    database.query("SELECT pg_advisory_unlock(2)")
    full = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'ClientWrite'"
    waits = "SELECT 1 FROM pg_locks WHERE objid = 3 AND NOT granted"
    wait_for(lambda: database.query(full) and database.query(waits), "the socket to fill")
    database.query("SELECT pg_advisory_unlock(3)")
    assert "work_mem = 77kB" in pgconc.finish(process).stdout


class LingeringProxy(Proxy):
    """Answers the trigger with a FATAL error, and leaves the socket open as if all were well."""

    def strike(self, client, server, data):
        fields = b"SFATAL\0VFATAL\0C57P01\0Mthe session is over\0\0"
        client.sendall(b"E" + struct.pack("!i", 4 + len(fields)) + fields + b"Z\0\0\0\5I")
        self.struck.set()


@pytest.mark.usefixtures("each_transport")
@each_encryption
def test_a_fatal_error_ends_the_connection(pgconc, database, once):
    script = pgconc.write("s.sql", "BEGIN; SELECT 'here'; COMMIT;")
    with LingeringProxy(database, b"'here'", "") as proxy:
        load = ["--dsn", proxy.dsn, *once[2:], "-f", script, "-c", 1, "-t", 3, "-M", "simple"]
        process = pgconc.start(*load, "-o", "r.json")
        process.communicate()
    (cell,) = pgconc.json("report", "r.json")["cells"]
    assert (cell["summary"]["committed"], cell["summary"]["failed"]) == (2, 1)
    assert len(cell["runs"][0]["outages"]) == 1
    assert "connection lost: the session is over" in cell["errors"][0]["message"]
