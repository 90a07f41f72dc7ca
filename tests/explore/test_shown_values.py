"""A counter-example can be shared: it has no text from the user's rows, and is still clear."""

import json
import stat

import pytest
from exploring import arguments

USERS = """
    CREATE TYPE tier AS ENUM ('gold', 'lead');
    CREATE TABLE users (id int PRIMARY KEY, balance int, tier tier, active bool, state text,
                        card text, password text, pin varchar(9), profile jsonb);
    INSERT INTO users VALUES (1, 100, 'gold', true, 'open', '4111111111111111', 'swordfish', '',
                              '{"visits": 3, "ann@example.org": "Ann"}');"""
PAY = r"""\sample pay.csv
BEGIN;
SELECT * FROM users WHERE id = :id AND state = 'open' \gset
UPDATE users SET balance = :balance - 1, card = :'card', pin = :code, tier = :'tier',
  active = :'active', state = :'state', profile = :'profile'::jsonb - 'visits' WHERE id = :id;
COMMIT;
"""
SECRETS = ["4111111111111111", "swordfish", "73915", "ann@example.org"]


def example_of(pgconc, database, *options, script=PAY):
    pgconc.write("pay.csv", "id,code\n1,73915\n")
    words = arguments(pgconc, USERS, {"pay": script}, plays=100)
    words += ["--dsn", database.dsn, "--isolation", "read_committed", *options]
    level = pgconc.json(*words)["exploration"]["levels"][0]
    return (level["counter_examples"] + level["errors"])[0]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("protocol", ["prepared", "simple"])
def test_text_becomes_a_placeholder_and_the_rest_is_shown(pgconc, database, protocol):
    example = example_of(pgconc, database, "-M", protocol)
    assert not [secret for secret in SECRETS if secret in json.dumps(example)]
    read, write = [step for step in example["steps"] if step["connection"] == "A"][1:3]
    assert "balance = 100" in read["returned"] and "password" not in read["returned"]
    for shown in ("tier = 'gold'", "active = 't'", "state = 'open'", '{"visits": 3, <text '):
        assert shown in write["shown"]
    assert write["shown"].replace("'", "").endswith("WHERE id = 1")


def test_equal_values_get_the_same_placeholder(pgconc, database):
    script = """BEGIN;
        SELECT card, password FROM users \\gset
        UPDATE users SET card = :password, password = :card;
        COMMIT;"""
    steps = example_of(pgconc, database, script=script)["steps"]
    assert steps[1]["returned"] == "card = <text 1>, password = <text 2>"
    assert steps[4]["shown"] == "UPDATE users SET card = '<text 2>', password = '<text 1>'"


def test_an_error_does_not_give_a_value_away(pgconc, database):
    script = """BEGIN;
        SELECT balance FROM users \\gset
        UPDATE users SET balance = CASE WHEN balance = :balance THEN balance - 1
                                        ELSE password::int END;
        COMMIT;"""
    example = example_of(pgconc, database, script=script)
    assert "invalid input syntax for type integer" in json.dumps(example)
    assert "swordfish" not in json.dumps(example)


def test_with_show_values_every_file_is_private(pgconc, database):
    example = example_of(pgconc, database, "--show-values", "-o", "r.html", "-o", "r.spec")
    assert "card = 4111111111111111" in example["steps"][1]["returned"]
    pgconc("report", "-o", "later.md")
    state = pgconc.folder / "state/pgconc"
    files = [pgconc.folder / name for name in ("r.html", "r.spec", "later.md")]
    assert list(state.glob("choices-*/for_update/pay.sql"))
    for path in [*files, state, *state.rglob("*")]:
        assert mode_of(path) == (0o700 if path.is_dir() else 0o600), path
