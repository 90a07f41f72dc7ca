"""A server that counts: whatever way a script commits in, the table agrees with the report."""

import collections
import contextlib
import json
import os
import random

import pytest
from conftest import Server
from pgbouncer import carries_prepared_statements, pool_before
from transaction_forms import FORMS, SCHEMA

pytestmark = pytest.mark.usefixtures("each_transport")

PASSES = 4
# Not its server's default. Before PostgreSQL 15, each serializable run would wait for statistics.
LEVEL = "read committed"


@pytest.fixture(scope="module")
def counting(pg_bin):
    settings = {"default_transaction_isolation": "serializable", "log_min_messages": "panic"}
    with Server(pg_bin, max_prepared_transactions=4, **settings) as server:
        yield server.database()


class Script:
    """Some forms in a row, with a conflict at `site` in the one at `place`."""

    def __init__(self, number, forms, place, site):
        self.number, self.forms, self.place, self.site = number, forms, place, site
        self.text = "\\set pass random(1, 1000000000000)\n"
        for i, form in enumerate(forms):
            values = {}
            for piece in form.pieces:
                fails = {piece: 1, piece.upper(): 2}.get(site, 0) if i == place else 0
                values[piece + "_"] = f"{number}, :pass, '{i}{piece}', {fails}"
                values[piece] = f"INSERT INTO work SELECT * FROM row_of({values[piece + '_']})"
            self.text += form.text.format(**values) + "\n"

    def rows(self, kept):
        """Of one pass, in which each form commits these pieces."""
        return tuple(
            (f"{i}{piece}", self.forms[i].level or LEVEL)
            for i, pieces in enumerate(kept)
            for piece in pieces
        )

    def whole_pass(self):
        return self.rows([form.keeps for form in self.forms])

    def torn_pass(self, pooled):
        """None if the conflict is to be retried."""
        form = self.forms[self.place]
        torn = None if pooled and self.site == form.retried_if_pooled else form.torn.get(self.site)
        before = [form.keeps for form in self.forms[: self.place]]
        return None if torn is None else self.rows([*before, torn])


def scripts_for(protocol, pooled, draw):
    """Each position of each form, between neighbours that are drawn."""
    forms = [form for form in FORMS if form.suits(protocol)]
    neighbours = [form for form in forms if form.poolable or not pooled]
    scripts = []
    for form in forms:
        sites = form.pieces + [piece.upper() for piece in form.keeps]
        for site in sites if form.poolable or not pooled else sites[:1]:
            before, after = (draw.choices(neighbours, k=draw.randrange(2)) for _ in range(2))
            scripts.append(Script(len(scripts), [*before, form, *after], len(before), site))
    return scripts


def expect_agreement(script, pooled, cell, passes, tries):
    summary = cell["summary"]
    torn = script.torn_pass(pooled)
    # Every other try conflicts, and either is retried or ends its pass.
    failed = 0 if torn is None else PASSES // 2
    done = PASSES - failed
    ending = "committed" if script.forms[-1].ends_in_commit else "rolled_back"
    expected = {"committed": 0, "rolled_back": 0, "unknown": 0, "failed": failed, ending: done}
    expected["retries"] = PASSES if torn is None else 0
    assert {name: summary[name] for name in expected} == expected
    assert tries == PASSES + expected["retries"]
    rows = collections.Counter({script.whole_pass(): done}) + collections.Counter({torn: failed})
    del rows[()]
    assert passes == rows
    assert all("not retried" in error["message"] for error in cell["errors"])
    with_rows = sum(rows.values()) - summary["committed"]
    in_doubt = failed if "CALL" in script.forms[script.place].text else 0
    assert with_rows <= summary["partly_committed"] <= with_rows + in_doubt


@pytest.mark.parametrize("pooling", ["direct", "session", "transaction"])
@pytest.mark.parametrize("protocol", ["prepared", "extended", "simple"])
def test_the_table_agrees_with_the_report(pgconc, counting, pooling, protocol):
    pooled = pooling == "transaction"
    if pooled and protocol == "prepared" and not carries_prepared_statements():
        pytest.skip("needs PgBouncer 1.21")
    draw = random.Random(f"{os.environ.get('PGCONC_SEED', 1)} {pooling} {protocol}")
    scripts = scripts_for(protocol, pooled, draw)
    sequences = "".join(f"CREATE SEQUENCE tries_{script.number};" for script in scripts)
    counting.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + SCHEMA + sequences)
    files = ",".join(pgconc.write(f"{script.number}.sql", script.text) for script in scripts)
    given = ["--task", files, "-M", protocol, "--isolation", LEVEL, "--repetitions", 1]
    # Two clients take turns on one connection, also between the tries of a transaction.
    given += [draw.choice(["-c", "-j"]), 2, "--connections", 1, "-t", PASSES // 2]
    given += ["--backoff", draw.choice(["none", "jitter:1us..2us"]), "--sample-interval", 0]
    with contextlib.ExitStack() as stack:
        dsn = counting.dsn
        if pooling != "direct":
            dsn = stack.enter_context(pool_before(counting, pooling))
        done = pgconc("--dsn", dsn, *given, "--format", "json", status=1 if pooled else 0)

    passes = collections.defaultdict(collections.Counter)
    for number, pieces, levels in counting.query(
        """SELECT script, array_agg(piece ORDER BY piece), array_agg(level ORDER BY piece)
           FROM work GROUP BY script, pass"""
    ):
        passes[number][tuple(zip(pieces, levels, strict=True))] += 1
    for script, cell in zip(scripts, json.loads(done.stdout)["cells"], strict=True):
        print(f"{script.text}with a conflict at {script.place}{script.site}: {cell['error']}")
        if pooled and not script.forms[script.place].poolable:
            assert "behind a pooler in transaction mode" in cell["error"]
            continue
        tries = counting.value(f"SELECT last_value FROM tries_{script.number}")
        expect_agreement(script, pooled, cell, passes[script.number], tries)
    assert counting.query("TABLE pg_prepared_xacts") == []
