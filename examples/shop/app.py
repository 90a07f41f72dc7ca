#!/usr/bin/python3
"""A small shop with two concurrency bugs. It needs PORT, DATABASE_URL and psycopg2.

Each request is one transaction, at the database's default level. Nothing is retried.
"""

import html
import os
import queue
import re
import secrets
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import psycopg2

pool = queue.LifoQueue()


class Refusal(Exception):
    """A status, and the reason for it."""


def one(db, sql, *values):
    db.execute(sql, values)
    return db.fetchone()


def buy(db, customer, product):
    """Bug: two buyers can read the same stock, and one sale is then never subtracted."""
    row = one(db, "SELECT stock FROM products WHERE id = %s", product)
    if not row or row[0] < 1:
        raise Refusal(409, "Sold out")
    db.execute("UPDATE products SET stock = %s WHERE id = %s", (row[0] - 1, product))
    sql = "INSERT INTO orders (customer_id, product_id) VALUES (%s, %s) RETURNING id"
    return f"/orders/{one(db, sql, customer, product)[0]}"


def claim_gift(db, customer):
    """Bug: two claims can both find that there is no gift yet."""
    if one(db, "SELECT id FROM gifts WHERE customer_id = %s", customer):
        raise Refusal(409, "You have had your gift")
    db.execute("INSERT INTO gifts (customer_id) VALUES (%s)", (customer,))
    return "/"


def pay(db, customer, order):
    """It looks like buy, but the lock makes it correct."""
    (balance,) = one(db, "SELECT balance FROM customers WHERE id = %s FOR NO KEY UPDATE", customer)
    is_paid, price = read_order(db, customer, order)
    if is_paid or balance < price:
        raise Refusal(409, "Already paid" if is_paid else "Your balance is too low")
    db.execute("UPDATE customers SET balance = %s WHERE id = %s", (balance - price, customer))
    db.execute("UPDATE orders SET is_paid = true WHERE id = %s", (order,))
    return "/"


def subscribe(db, customer):
    """It looks like claim_gift, but the primary key makes it correct."""
    if not one(db, "SELECT 1 FROM subscribers WHERE customer_id = %s", customer):
        db.execute("INSERT INTO subscribers VALUES (%s) ON CONFLICT DO NOTHING", (customer,))
    return "/"


def sign_in(db, name):
    """Any name will do. Returns the session's token."""
    sql = """INSERT INTO customers (name) VALUES (%s)
             ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id"""
    token = secrets.token_hex()
    db.execute("INSERT INTO sessions VALUES (%s, %s)", (token, *one(db, sql, name)))
    return token


def read_order(db, customer, order):
    sql = """SELECT is_paid, price FROM orders JOIN products ON products.id = product_id
             WHERE orders.id = %s AND customer_id = %s"""
    if row := one(db, sql, order, customer):
        return row
    raise Refusal(404, "No such order")


def form(action, label, fields=""):
    return f'<form method="post" action="{action}">{fields} <button>{label}</button></form>'


def home_page(db, customer):
    name, balance = one(db, "SELECT name, balance FROM customers WHERE id = %s", customer)
    page = f"<p>Hello, {html.escape(name)}. Your balance is {balance}.</p>"
    db.execute("SELECT id, name, price, stock FROM products ORDER BY id")
    for product, title, price, stock in db.fetchall():
        page += form(f"/products/{product}/buy", "Buy", f"{title}: {price}, {stock} in stock")
    return page + form("/gift", "Claim your gift") + form("/subscribe", "Get our newsletter")


def order_page(db, customer, order):
    is_paid, price = read_order(db, customer, order)
    return "Paid" if is_paid else form(f"/orders/{order}/pay", f"Pay {price}")


# A GET returns its page, and a POST the address of the next one.
ROUTES = {
    "GET /": home_page,
    r"GET /orders/(\d{1,9})": order_page,
    r"POST /products/(\d{1,9})/buy": buy,
    r"POST /orders/(\d{1,9})/pay": pay,
    "POST /gift": claim_gift,
    "POST /subscribe": subscribe,
}


class Handler(BaseHTTPRequestHandler):
    def route(self, db, fields):
        """Returns a status, a page and headers."""
        request = f"{self.command} {self.path}"
        if request == "POST /sign-in":
            cookie = f"session={sign_in(db, fields.get('name', 'guest'))}; HttpOnly"
            return 303, "", {"Location": "/", "Set-Cookie": cookie}
        for pattern, action in ROUTES.items():
            if not (match := re.fullmatch(pattern, request)):
                continue
            cookie = SimpleCookie(self.headers["Cookie"]).get("session")
            sql = "SELECT customer_id FROM sessions WHERE token = %s"
            if not (session := cookie and one(db, sql, cookie.value)):
                return 200, form("/sign-in", "Sign in", 'Name <input name="name">'), {}
            result = action(db, *session, *map(int, match.groups()))
            return (200, result, {}) if self.command == "GET" else (303, "", {"Location": result})
        raise Refusal(404, "No such page")

    def answer(self):
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
        connection = pool.get()
        try:
            with connection, connection.cursor() as db:
                status, page, headers = self.route(db, fields)
        except Refusal as refusal:
            status, page, headers = *refusal.args, {}
        except psycopg2.Error as error:
            self.log_error("%s", error)
            status, page, headers = 500, "Something went wrong", {}
        finally:
            pool.put(connection)
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Shop</title>{page}".encode())

    do_GET = do_POST = answer


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


if __name__ == "__main__":
    for _ in range(10):
        pool.put(psycopg2.connect(os.environ["DATABASE_URL"]))
    Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
