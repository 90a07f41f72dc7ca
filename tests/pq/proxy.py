"""A link between pgconc and a test's server that can be cut, or can swallow all that it carries."""

import contextlib
import select
import shutil
import socket
import ssl
import tempfile
import threading
from pathlib import Path

TLS_REQUEST = b"\0\0\0\x08\x04\xd2\x16\x2f"


class Proxy:
    """The first time that a client sends `trigger` after `skip` others, `fault` befalls its link.

    "cut before" and "cut after" close the client's side, without or with passing the message on.
    "swallow" passes nothing on any more, and "swallow after" only that message. In each the
    server's side stays open, as on a network that has failed. "swallow all" does that to every
    link, and to new ones too.

    If the database is reached over TLS, the proxy ends that, with the server's certificate.
    """

    def __init__(self, database, trigger=b"no such words", fault="", skip=0):
        self.trigger, self.fault, self.skip = trigger, fault, skip
        self.upstream = f"{database.host}/.s.PGSQL.{database.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="proxy-"))
        self.tls = None
        if database.tls_version:
            data = database.host / "data"
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(data / "server.crt", data / "server.key")
            self.tls.load_verify_locations(data / "client.crt")
            self.tls.verify_mode = ssl.CERT_REQUIRED
            self.listener = socket.create_server(("127.0.0.1", 0))
            self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            place = f"port={self.listener.getsockname()[1]}"
        else:
            path = f"{self.folder}/.s.PGSQL.{database.port}"
            self.listener = socket.create_server(path, family=socket.AF_UNIX)
            place = f"host={self.folder}"
        self.dsn = f"{database.dsn} {place} connect_timeout=2"
        self.peers, self.sockets = {}, [self.listener]
        self.tails = {}  # of what each client has sent, since a read may end inside the trigger
        self.struck, self.closing = threading.Event(), threading.Event()
        self.thread = threading.Thread(target=self.serve)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.thread.join()
        for each in self.sockets:
            each.close()
        shutil.rmtree(self.folder)

    def serve(self):
        while not self.closing.is_set():
            for ready in select.select([self.listener, *self.peers], [], [], 0.05)[0]:
                if ready is self.listener:
                    self.accept()
                elif ready in self.peers:
                    self.carry(ready)

    def accept(self):
        client, server = self.listener.accept()[0], socket.socket(socket.AF_UNIX)
        self.sockets += [client, server]
        if self.struck.is_set() and self.fault == "swallow all":
            return
        # A cancel request comes without TLS.
        with contextlib.suppress(OSError):
            if self.tls and client.recv(8, socket.MSG_PEEK) == TLS_REQUEST:
                client.recv(8)
                client.sendall(b"S")
                client = self.tls.wrap_socket(client, server_side=True)
                self.sockets.append(client)
            self.tails[client] = b""
            server.connect(self.upstream)
            self.peers |= {client: server, server: client}

    def carry(self, source):
        sink = self.peers[source]
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            if data := source.recv(1 << 16):
                # The server says "COMMIT" too, and shows the sampler what others have sent.
                if source in self.tails:
                    return self.pass_request(source, sink, data)
                return self.pass_answer(sink, data)
        for end in (source, sink):
            del self.peers[end]
            end.close()
        return None

    def pass_request(self, client, server, data):
        sent = self.tails[client] + data
        self.skip -= self.trigger in sent
        self.tails[client] = sent[1 - len(self.trigger) :]
        if self.skip < 0 and not self.struck.is_set():
            self.strike(client, server, data)
        else:
            server.sendall(data)

    def pass_answer(self, client, data):
        client.sendall(data)

    def strike(self, client, server, data):
        del self.peers[client], self.peers[server]
        if self.fault.endswith("after"):
            server.sendall(data)
            server.recv(1 << 16)
        if self.fault.startswith("cut"):
            client.close()
        if self.fault == "swallow all":
            self.peers.clear()
        self.struck.set()
