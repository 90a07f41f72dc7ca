"""A proxy that ends TLS, and fills its records to their 16 kB as PostgreSQL never does.

Recent releases of libpq, such as 15.20, read a whole record themselves. To see the stall that
pgconc prevents, put an older one on LD_LIBRARY_PATH.
"""

import contextlib
import select
import socket
import ssl
import subprocess
import threading

import pytest

READY = b"Z\0\0\0\5"


@contextlib.contextmanager
def tls_proxy(database, folder):
    """Yields a DSN. An answer is held until it is whole, and then sent with one write."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    files = "-subj /CN=db.test -keyout key -out certificate"
    subprocess.run(f"{request} {files}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")

    def carry(client, upstream):
        answer = b""
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            if not (data := source.recv(1 << 20)):
                return
            if source is client:
                upstream.sendall(data)
            elif (answer := answer + data)[-6:-1] == READY:
                client.sendall(answer)
                answer = b""

    def serve(plain):
        with plain, socket.socket(socket.AF_UNIX) as upstream, contextlib.suppress(OSError):
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            upstream.connect(f"{database.host}/.s.PGSQL.5432")
            plain.recv(8)  # the request for TLS
            plain.sendall(b"S")
            with context.wrap_socket(plain, server_side=True) as client:
                carry(client, upstream)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        place = f"host=127.0.0.1 port={listener.getsockname()[1]}"
        yield f"{database.dsn} {place} sslmode=require gssencmode=disable connect_timeout=2"
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("scheduler", ["--clients", "--threads"])
def test_the_end_of_a_full_record_is_not_left_unread(pgconc, database, scheduler):
    # The first record ends inside the second row, which leaves libpq too little room for the next.
    script = pgconc.write("s.sql", "SELECT repeat('x', 10500) FROM generate_series(1, 3)")
    load = [
        "-f",
        script,
        scheduler,
        1,
        "-t",
        2,
        "--repetitions",
        1,
        "--isolation",
        "read_committed",
    ]
    with tls_proxy(database, pgconc.folder) as dsn:
        (cell,) = pgconc.json("--dsn", dsn, *load)["cells"]
    assert (cell["summary"]["committed"], cell["runs"][0]["outages"]) == (2, [])
