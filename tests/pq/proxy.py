"""A link between pgconc and a test's server that can be cut, or can swallow all that it carries."""

import contextlib
import select
import shutil
import socket
import tempfile
import threading
from pathlib import Path


class Proxy:
    """The first time that a client sends `trigger` after `skip` others, `fault` befalls its link.

    "cut before" and "cut after" close the client's side, without or with passing the message on.
    "swallow" passes nothing on any more, and "swallow after" only that message. In each the
    server's side stays open, as on a network that has failed. "swallow all" does that to every
    link, and to new ones too.
    """

    def __init__(self, database, trigger, fault, skip=0):
        self.trigger, self.fault, self.skip = trigger, fault, skip
        self.upstream = f"{database.host}/.s.PGSQL.5432"
        self.folder = Path(tempfile.mkdtemp(prefix="proxy-"))
        self.dsn = f"{database.dsn} host={self.folder} connect_timeout=2"
        self.listener = socket.create_server(f"{self.folder}/.s.PGSQL.5432", family=socket.AF_UNIX)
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
        self.tails[client] = b""
        if not (self.struck.is_set() and self.fault == "swallow all"):
            server.connect(self.upstream)
            self.peers |= {client: server, server: client}

    def carry(self, source):
        sink = self.peers[source]
        with contextlib.suppress(ConnectionError):
            if data := source.recv(1 << 16):
                # The server says "COMMIT" too, and shows the sampler what others have sent.
                if source in self.tails:
                    sent = self.tails[source] + data
                    self.skip -= self.trigger in sent
                    self.tails[source] = sent[1 - len(self.trigger) :]
                if self.skip < 0 and not self.struck.is_set():
                    return self.strike(source, sink, data)
                return sink.sendall(data)
        for end in (source, sink):
            del self.peers[end]
            end.close()
        return None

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
