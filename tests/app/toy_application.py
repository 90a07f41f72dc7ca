"""An application for the tests of record and of its benchmark. It writes down all that it does.

With OTHER it uses that database, at once or, with LAZY, only for a POST.
"""

import json
import os
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg2

DSN = os.environ.get("OTHER") or os.environ["DATABASE_URL"]
alone = threading.Lock()


def note(file, line):
    with open(file, "a") as opened:
        opened.write(f"{line}\n")


def transaction(*statements):
    connection = psycopg2.connect(DSN)
    try:
        with connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.description and cursor.fetchone()
    finally:
        connection.close()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, content_type="text/plain"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def do_GET(self):  # noqa: N802
        if self.path == "/events":
            self.answer(200, "text/event-stream")
            time.sleep(1000)
        if self.path.startswith("/tags/"):
            transaction(f"SELECT n FROM counter WHERE name = '{self.path[6:]}'")
        self.answer(200)

    def resolve(self, request):
        """Every field but `add` divides by zero. It answers each error with HTTP 200."""
        try:
            connection = psycopg2.connect(DSN)
            with closing(connection), connection, connection.cursor() as cursor:
                cursor.execute("SELECT n / %s FROM counter", [int(b"add" in request)])
                cursor.execute("UPDATE counter SET n = %s + 1", cursor.fetchone())
                cursor.execute("SELECT pg_sleep(0.03)")
            body = {"data": {"add": True}}
        except psycopg2.Error as error:
            body = {"data": None, "errors": [{"message": str(error)}]}
        note(f"answers {settings}", "errors" in body)
        self.answer(200, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def do_POST(self):  # noqa: N802
        if self.path == "/broken":
            print("it is broken", flush=True)
            return self.answer(500)
        if self.path == "/graphql":
            return self.resolve(self.rfile.read(int(self.headers["Content-Length"])))
        if not (is_alone := alone.acquire(blocking=False)):
            note("overlaps", "")
        try:
            # The row stays locked for so long that the next request meets it.
            transaction("UPDATE counter SET n = n + 1", "SELECT pg_sleep(0.03)")
            status = 200
        except psycopg2.errors.SerializationFailure:
            status = 500
        if is_alone:
            alone.release()
        note(f"answers {settings}", status)
        return self.answer(status)


def leave_a_daemon():
    """It has a session of its own, and init or a subreaper for its parent."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    os.setsid()
    if daemon := os.fork():
        note("pids", daemon)
        os._exit(0)
    time.sleep(1000)


note("pids", os.getpid())
leave_a_daemon()
if "FAIL" in os.environ:
    raise SystemExit("no such module")
settings = (
    ""
    if "LAZY" in os.environ
    else transaction(
        "SELECT current_setting('transaction_isolation') || ' ' || current_setting('work_mem')"
    )[0]
)
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
