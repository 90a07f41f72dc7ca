"""An application with one habit in each route, and, with paths as arguments, its traffic."""

import os
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg2

SCHEMA = """
CREATE TABLE jar (id int PRIMARY KEY, n int); INSERT INTO jar VALUES (1, 500), (2, 500);
CREATE TABLE vote (id int PRIMARY KEY, n int); INSERT INTO vote VALUES (1, 0);
CREATE TABLE visit (n int); INSERT INTO visit VALUES (0);
CREATE TABLE member (id serial PRIMARY KEY, name text UNIQUE, pin text);
CREATE TABLE seat (id int PRIMARY KEY, taken int); INSERT INTO seat VALUES (1, 0);
CREATE TABLE ticket (id serial PRIMARY KEY, holder text UNIQUE);
CREATE TABLE guest (id int PRIMARY KEY); CREATE TABLE ban (id int PRIMARY KEY);
CREATE TABLE key (expires timestamptz);
CREATE TABLE desk (id serial); CREATE TABLE lamp (id serial);
CREATE TABLE thumbnail (id serial); CREATE TABLE letter (id serial);
CREATE TABLE fuse (id int PRIMARY KEY);
CREATE TABLE bin (n int); INSERT INTO bin VALUES (0); CREATE TABLE tally AS TABLE bin;
CREATE TABLE knock (id serial); CREATE TABLE nap (id serial);
CREATE TABLE heartbeat (n int); INSERT INTO heartbeat VALUES (0);
"""
TRAFFIC = [
    *("pour/1/2", "pour/2/1", "vote", "visit", "join/secretname"),
    *("book/secreta", "book/secretb", "book/secretc", "lend", "open", "limited"),
    *("invite/2", "ban/2", "ban/3", "invite/3", "leak", "never"),
    *(
        "desk",
        "lamp",
        "picture",
        "picture",
        "fuse/1",
        "fill/2",
        "fill/5",
        "tiring",
        "greet/ann/self",
        "greet/ann/other",
    ),
]
knocks = 0
has_thumbnail = is_tired = False


def one(db, sql, *values):
    db.execute(sql, values)
    return db.fetchone()


def pour(db, source, target):
    db.execute("UPDATE jar SET n = n - 1 WHERE id = %s", [int(source)])
    db.execute("UPDATE jar SET n = n + 1 WHERE id = %s", [int(target)])


def vote(db):
    try:
        db.execute("UPDATE vote SET n = %s", [one(db, "SELECT n FROM vote")[0] + 1])
        db.connection.commit()
    except psycopg2.errors.SerializationFailure:
        db.connection.rollback()
        vote(db)


def visit(db):
    """It commits after its answer."""
    db.execute("UPDATE visit SET n = n + 1")


def join(db, name):
    if one(db, "SELECT id FROM member WHERE name = %s", name):
        return 409
    db.execute("INSERT INTO member (name, pin) VALUES (%s, '90817263')", [name])
    return 200


def book(db, holder):
    """A double submit is harmless. Two holders can both get the last of two seats."""
    if one(db, "SELECT taken FROM seat WHERE id = 1")[0] >= 2:
        return 409
    if one(
        db, "INSERT INTO ticket (holder) VALUES (%s) ON CONFLICT DO NOTHING RETURNING 1", holder
    ):
        db.execute("UPDATE seat SET taken = taken + 1 WHERE id = 1")
        return 200
    return 409


def unless_listed(other, own):
    def route(db, number):
        if one(db, f"SELECT 1 FROM {other} WHERE id = %s", int(number)):
            return 409
        db.execute(f"INSERT INTO {own} VALUES (%s) ON CONFLICT DO NOTHING", [int(number)])
        return 200

    return route


def one_only(table, lock):
    """Right at read committed. With a snapshot from before the lock, it is not."""

    def route(db):
        one(db, "SELECT 1 FROM key")
        if one(db, f"SELECT {lock}")[0] is False or one(db, f"SELECT 1 FROM {table}"):
            return 409
        db.execute(f"INSERT INTO {table} DEFAULT VALUES")
        return 200

    return route


def picture(db):
    """It writes once in each process."""
    global has_thumbnail
    one(db, "SELECT 1 FROM thumbnail")
    if not has_thumbnail:
        db.execute("INSERT INTO thumbnail DEFAULT VALUES")
    has_thumbnail = True


def fuse(db, number):
    """An error ends the process."""
    try:
        if not one(db, "SELECT 1 FROM fuse WHERE id = %s", int(number)):
            db.execute("INSERT INTO fuse VALUES (%s)", [int(number)])
    except psycopg2.errors.UniqueViolation:
        print("the secret fuse has blown", flush=True)
        os._exit(1)


def leak(db):
    """It leaves its transaction open."""
    db.execute("SELECT n FROM jar FOR KEY SHARE")


def lend(db):
    db.execute("INSERT INTO key VALUES (now() + interval '10 minutes')")


def open_door(db):
    return 200 if one(db, "SELECT 1 FROM key WHERE expires > now()") else 403


def limited(db):
    global knocks
    knocks += 1
    if knocks > 2:
        return 429
    db.execute("INSERT INTO knock DEFAULT VALUES")
    return 200


def tiring(db):
    """Its limit comes only once it is raced."""
    global is_tired
    before = one(db, "SELECT count(*) FROM nap")
    is_tired |= before != one(db, "SELECT count(*) FROM nap")
    if is_tired:
        return 429
    db.execute("INSERT INTO nap DEFAULT VALUES")
    return 200


def greet(db, name, whom):
    """Only some requests look their name up."""
    one(db, "SELECT 1 FROM member WHERE name = %s", name if whom == "other" else "")


def fill(db, number):
    """It reads its own value back in every serial order."""
    db.execute("UPDATE bin SET n = %s", [int(number)])
    db.connection.commit()
    db.execute("UPDATE tally SET n = %s", one(db, "SELECT n FROM bin"))


def count(db):
    one(db, "SELECT count(*) FROM jar")


def order(db):
    """The letter stands for a job's work, which may as well run beside another request."""
    db.execute("UPDATE visit SET n = n + 1")
    db.execute("INSERT INTO letter DEFAULT VALUES")


def sweep(db):
    db.execute("UPDATE bin SET n = n + 1")
    if os.path.exists("jobs are late"):
        db.execute("INSERT INTO letter DEFAULT VALUES")


ROUTES = {
    each.__name__: each
    for each in (pour, vote, visit, join, book, lend, limited, picture, fuse, tiring, greet, count)
}
ROUTES |= {"fill": fill, "order": order, "sweep": sweep}
ROUTES |= {"desk": one_only("desk", "pg_advisory_xact_lock(1)")}
ROUTES |= {"lamp": one_only("lamp", "pg_try_advisory_xact_lock(2)")}
ROUTES |= {"open": open_door, "leak": leak, "never": lambda db: 409}
ROUTES |= {"invite": unless_listed("ban", "guest"), "ban": unless_listed("guest", "ban")}


class Handler(BaseHTTPRequestHandler):
    def answer(self, status):
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_GET(self):
        return self.do_POST() if self.path == "/picture" else self.answer(404)

    def do_POST(self):
        _, route, *values = self.path.split("/")
        with lock:
            try:
                status = ROUTES[route](connection.cursor(), *values) or 200
                if route == "visit":
                    self.answer(status)
                    return connection.commit()
                if route != "leak":
                    connection.commit()
            except psycopg2.Error:
                connection.rollback()
                status = 500
        return self.answer(status)


def poll():
    own = psycopg2.connect(os.environ["DATABASE_URL"])
    own.autocommit = True
    while True:
        for sql in "BEGIN", "UPDATE heartbeat SET n = n + 1", "COMMIT":
            own.cursor().execute(sql)
        own.cursor().execute("SELECT taken FROM seat WHERE id = 1")
        time.sleep(0.05)


if __name__ == "__main__" and sys.argv[1:]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path in sys.argv[1:]:
        try:
            opener.open(f"{os.environ['APP_URL']}/{path}", None if path == "picture" else b"")
        except urllib.error.HTTPError as error:
            if error.code != 409:
                raise
elif __name__ == "__main__":
    lock = threading.Lock()
    connection = psycopg2.connect(os.environ["DATABASE_URL"])
    threading.Thread(target=poll, daemon=True).start()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
