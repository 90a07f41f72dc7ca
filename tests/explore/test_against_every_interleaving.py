"""Random mixes, against the server's guarantee and against a search that shares no code."""

import itertools
import json
import random
import select

import psycopg2
import psycopg2.extensions
import pytest
from conftest import DEADLINE
from exploring import LEVELS, arguments, assert_nothing_found, explore

SETUP = "CREATE TABLE cell (id int PRIMARY KEY, v int); INSERT INTO cell VALUES (1, 10), (2, 20);"


def random_transaction(generator, length, keys):
    """A write may use :seen, the latest value that was read."""
    statements, has_read = [], False
    for _ in range(length):
        key, number = generator.choice(keys), generator.randint(2, 9)
        reads = [
            f"SELECT v AS seen FROM cell WHERE id = {key}",
            f"SELECT v AS seen FROM cell WHERE id = {key} FOR UPDATE",
            "SELECT sum(v) AS seen FROM cell",
            "SELECT count(*) AS seen FROM cell WHERE v > 15",
        ]
        writes = [
            f"UPDATE cell SET v = v * {number} WHERE id = {key}",
            f"UPDATE cell SET v = {':seen + ' * has_read}{number} WHERE id = {key}",
            f"UPDATE cell SET v = v + {number} WHERE v < 15",
        ]
        statements.append(
            generator.choice(writes if generator.random() < 0.3 + 0.4 * has_read else reads)
        )
        has_read = has_read or statements[-1] in reads
    return statements


def script_of(statements):
    lines = [each + (" \\gset" if each.startswith("SELECT") else ";") for each in statements]
    return "\n".join(["\\set key random(1, 2)", "BEGIN;", *lines, "COMMIT;\n"])


@pytest.mark.parametrize("seed", range(5))
def test_serializable_transactions_show_no_anomaly(pgconc, database, seed):
    generator = random.Random(seed)
    scripts = {
        f"s{n}": script_of(random_transaction(generator, 3, [1, 2, ":key"])) for n in range(3)
    }
    found = explore(
        pgconc, database, SETUP, scripts, "--isolation", "serializable", transactions=4, seed=seed
    )
    assert_nothing_found(found)
    # Nor was one hidden by the filter that relies on this very guarantee.
    assert (found["dismissed"], found["ignored_columns"]) == (0, [])


class Session:
    def __init__(self, database):
        self.connection = psycopg2.connect(
            database.dsn + " options=-cdeadlock_timeout=5", async_=True
        )
        self.cursor, self.busy = None, True
        self.wait()
        self.pid = self.connection.get_backend_pid()

    def send(self, sql):
        self.cursor, self.busy = self.connection.cursor(), True
        self.cursor.execute(sql)

    def poll(self):
        select.select([self.connection], [], [], 0.0002)
        self.busy = False
        self.busy = self.connection.poll() != psycopg2.extensions.POLL_OK

    def wait(self):
        while self.busy:
            self.poll()


class Oracle:
    def __init__(self, database):
        self.database = database
        self.sessions = [Session(database), Session(database)]
        database.query(SETUP)

    def outcome(self, pair, level, turns):
        """What each transaction that committed read, and the table."""
        self.database.query("UPDATE cell SET v = 10 * id")
        left = [[*statements, "COMMIT"] for statements in pair]
        reads = {who: [] for who in set(turns)}
        for who in reads:
            self.sessions[who].send("BEGIN ISOLATION LEVEL " + level.replace("_", " "))
            self.sessions[who].wait()
        turns = list(turns)
        while turns:
            who = next(each for each in turns if not self.sessions[each].busy)
            turns.remove(who)
            if who in reads:
                self.sessions[who].send(
                    left[who].pop(0).replace(":seen", str(reads[who][-1:] and reads[who][-1]))
                )
                self.settle(reads)
        return reads, self.database.query("SELECT * FROM cell ORDER BY id")

    def settle(self, reads):
        while busy := [who for who, session in enumerate(self.sessions) if session.busy]:
            for who in busy:
                self.collect(who, reads)
            waiting = [session for session in self.sessions if session.busy]
            if len(waiting) == 1 and self.database.value(
                f"SELECT pg_blocking_pids({waiting[0].pid})"
            ):
                return

    def collect(self, who, reads):
        session = self.sessions[who]
        try:
            session.poll()
            if not session.busy and session.cursor.description:
                reads[who].append(session.cursor.fetchone()[0])
        except psycopg2.extensions.TransactionRollbackError:
            del reads[who]
            session.send("ROLLBACK")
            session.wait()

    def has_anomaly(self, pair, level):
        turns = [[who] * (len(pair[who]) + 1) for who in (0, 1)]
        orders = [turns[0], turns[1], turns[0] + turns[1], turns[1] + turns[0]]
        serial = [self.outcome(pair, level, order) for order in orders]
        interleavings = sorted(set(itertools.permutations(orders[2])))
        return any(self.outcome(pair, level, each) not in serial for each in interleavings)


def test_the_verdict_on_pairs_is_that_of_every_interleaving(pgconc, database):
    oracle, verdicts = Oracle(database), []
    for seed in range(10):
        generator = random.Random(seed)
        mix = [random_transaction(generator, generator.randint(2, 3), [1, 2]) for _ in range(2)]
        scripts = {f"s{n}": script_of(each).split("\n", 1)[1] for n, each in enumerate(mix)}
        levels = ["--isolation", ",".join(LEVELS[:2])]
        words = [*arguments(pgconc, SETUP, scripts, plays=100_000), "--dsn", database.dsn, *levels]
        # The exit status is 1 where the condition of an UPDATE never holds.
        output, _ = pgconc.start(*words, "--format", "json").communicate(timeout=DEADLINE)
        found = json.loads(output)["exploration"]
        assert found["ended"]
        for level in found["levels"]:
            pairs = itertools.combinations_with_replacement(mix, 2)
            verdicts.append(any(oracle.has_anomaly(pair, level["isolation"]) for pair in pairs))
            assert (level["verdict"] == "anomaly") == verdicts[-1], (level["isolation"], mix)
    assert 4 <= sum(verdicts) <= len(verdicts) - 4
    for session in oracle.sessions:
        session.connection.close()
