"""What the tests of pgconc explore share."""

LEVELS = ["read_committed", "repeatable_read", "serializable"]

STOCK = """
    CREATE TABLE stock (id int PRIMARY KEY, units int NOT NULL);
    INSERT INTO stock SELECT n, 50 FROM generate_series(1, 300) n;"""
SELL = """\\set id random(1, 300)
BEGIN;
SELECT units FROM stock WHERE id = :id \\gset
UPDATE stock SET units = :units - 1 WHERE id = :id;
COMMIT;
"""


def arguments(pgconc, setup, scripts, transactions=2, plays=600, seed=1, budget="100s"):
    """The search ends by count, so that it gets as far on a slow machine as on a fast one."""
    words = ["explore", "--seed", seed, "--budget", budget, "--max-schedules", plays]
    words += ["--max-transactions", transactions]
    if setup:
        words += ["--setup", pgconc.write("setup.sql", setup)]
    for name, text in scripts.items():
        words += ["-f", pgconc.write(f"{name}.sql", text)]
    return words


def explore(pgconc, database, setup, scripts, *options, status=0, **limits):
    target = ["--dsn", database.dsn] if database else []
    words = [*arguments(pgconc, setup, scripts, **limits), *target, *options]
    return pgconc.json(*words, status=status)["exploration"]


def names(exploration):
    """For each level, the names of its anomalies."""
    return [[each["name"] for each in level["counter_examples"]] for level in exploration["levels"]]


def verdicts(exploration):
    return [level["verdict"] for level in exploration["levels"]]


def untested(exploration):
    return {each["script"]: each["reason"] for each in exploration["untested"]}


def assert_nothing_found(exploration):
    assert exploration["untested"] == []
    for level in exploration["levels"]:
        assert level["schedules"] > 0
        assert (level["verdict"], level["counter_examples"]) == ("none_found", [])
        assert level["errors"] == []
