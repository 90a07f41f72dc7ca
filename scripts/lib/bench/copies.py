"""Private copies of a user's database."""

from collections.abc import Iterator

from programs import observe, run_pgconc
from rounds import Round, Sample

SHOP = """
CREATE ROLE shop_owner;
CREATE SCHEMA sales AUTHORIZATION shop_owner;
CREATE SCHEMA stock AUTHORIZATION shop_owner;
SET ROLE shop_owner;
CREATE TABLE stock.items (id serial PRIMARY KEY, name text UNIQUE, left_over int);
CREATE TABLE sales.customers (id serial PRIMARY KEY, email text UNIQUE);
CREATE TABLE sales.orders (id bigserial PRIMARY KEY, customer int, item int, placed timestamptz);
INSERT INTO stock.items (name, left_over) SELECT md5(n::text), 1000 FROM generate_series(1, 1e4) n;
INSERT INTO sales.customers (email) SELECT md5(n::text) FROM generate_series(1, 9e4) n;
INSERT INTO sales.orders (customer, item, placed)
  SELECT 1 + n * 7919 % 90000, 1 + n * 104729 % 10000, now() FROM generate_series(1, 9e5) n;
ALTER TABLE sales.orders
  ADD FOREIGN KEY (customer) REFERENCES sales.customers,
  ADD FOREIGN KEY (item) REFERENCES stock.items;
CREATE INDEX ON sales.orders (customer);
"""


def clone(round_: Round) -> Iterator[Sample]:
    """making a clone ready, against the first load of a shop with a million rows"""
    server = round_.server
    dump, script = server.folder / "shop.dump", server.folder / "nothing.sql"
    if not dump.exists():
        server.sql(SHOP)
        observe(server.programs / "pg_dump", "--format=custom", "--file", dump, server.dsn)
        server.sql("DROP SCHEMA sales, stock CASCADE; DROP ROLE shop_owner; CHECKPOINT")
        script.write_text("SELECT :n;")

    # A further cell adds one clone, and a run of one transaction that is counted against it.
    def seconds(cells: int) -> float:
        values = ",".join(str(n) for n in range(1, cells + 1))
        options = f"--load {dump} -f {script} -c 1 --isolation serializable -D n={values}"
        return run_pgconc(server, options, 1).seconds

    more = 10
    one, many = round_.both(lambda: seconds(1), lambda: seconds(1 + more))
    each = (many - one) / more
    # A job makes one clone to look at, and one for each run.
    yield Sample("a clone / the first load", "ms", each * 1000, (one - 2 * each) * 1000, "<=", 0.2)
