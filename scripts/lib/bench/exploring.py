"""The speed of pgconc explore."""

import os
from collections.abc import Iterator

from programs import observe, results_of
from rounds import Round, Sample

TABLES = """
CREATE TABLE stock (id int PRIMARY KEY, units int NOT NULL);
CREATE TABLE sale (id serial PRIMARY KEY, item int REFERENCES stock, at timestamptz DEFAULT now());
INSERT INTO stock SELECT n, 1000 FROM generate_series(1, :rows / 2) n;
INSERT INTO sale (item) SELECT id FROM stock;
"""
SELL = r"""
\set id random(1, :rows / 2)
BEGIN;
SELECT units FROM stock WHERE id = :id \gset
UPDATE stock SET units = :units - 1 WHERE id = :id;
INSERT INTO sale (item) VALUES (:id);
COMMIT;
"""


def explore(round_: Round) -> Iterator[Sample]:
    """schedules a second on 1,000 rows, and the time for one on a million"""
    folder = round_.server.folder
    (folder / "tables.sql").write_text(TABLES)
    (folder / "sell.sql").write_text(SELL)

    # On the throwaway cluster, as users run it. The same seed gives both the same schedules.
    def microseconds_each(rows: int) -> float:
        options = f"--setup {folder}/tables.sql -f {folder}/sell.sql --rows {rows} --seed 1"
        limits = "--local --max-schedules 4000 --format json --quiet"
        finished = observe(os.environ["PGCONC"], "explore", *options.split(), *limits.split())
        found = results_of(finished)["exploration"]
        # Serial orders and repeats take time, but do not count.
        schedules = sum(level["schedules"] for level in found["levels"])
        schedules += sum(choice["schedules"] for choice in found["choices"] if choice["fixes"])
        return float(found["elapsed_ms"] * 1000 / schedules)

    large, small = round_.both(
        lambda: microseconds_each(1_000_000), lambda: microseconds_each(1000)
    )
    yield Sample("schedules a second, 1,000 rows", "/s", 1e6 / small, None, ">=", 1000)
    yield Sample("a schedule: a million rows / 1,000", "us", large, small, "<=", 2)
