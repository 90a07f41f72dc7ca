"""Correct scripts whose runs differ, or that look wrong to a naive comparison."""

import pytest
from exploring import assert_nothing_found, explore

COUNTER = "CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0);"
NEXT = "UPDATE counter SET n = n + 1 RETURNING n \\gset\n"
JOBS = """CREATE TABLE job (id int PRIMARY KEY, state int);
    INSERT INTO job SELECT generate_series(1, 4), 0;"""


def transaction(*statements):
    return (
        "BEGIN;\n"
        + "".join(each if each.endswith("\n") else each + ";\n" for each in statements)
        + "COMMIT;\n"
    )


CASES = {
    "generated_values": (
        COUNTER
        + """CREATE TABLE ticket (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
               small smallserial, token uuid DEFAULT gen_random_uuid(),
               at timestamptz DEFAULT clock_timestamp(), second timestamp(0) DEFAULT now(),
               tx bigint DEFAULT txid_current(), luck float8 DEFAULT random());
             CREATE TABLE stub (ticket bigint REFERENCES ticket, token uuid, n int)""",
        {
            "issue": transaction(
                "INSERT INTO ticket DEFAULT VALUES RETURNING id, token, at \\gset\n",
                NEXT,
                "INSERT INTO stub VALUES (:id, :token, :n)",
            ),
            "list": "SELECT * FROM ticket JOIN stub ON ticket = id",
        },
    ),
    "a_coin_that_no_seed_fixes": (
        COUNTER + "CREATE TABLE toss (heads bool, n int)",
        {
            "toss": transaction(
                "SELECT gen_random_uuid()::text < '8' AS heads \\gset\n",
                NEXT,
                "INSERT INTO toss VALUES (:heads, :n)",
            )
        },
    ),
    "row_order": (
        COUNTER + "CREATE TABLE note (author int)",
        {
            "write": transaction("INSERT INTO note VALUES (:client_id)", NEXT),
            "list": "SELECT author, (SELECT string_agg(author::text, ',') FROM note) FROM note",
        },
    ),
    "any_row_will_do": (
        JOBS,
        {
            "take": transaction(
                "SELECT id FROM job WHERE state = 0 LIMIT 1 FOR UPDATE \\gset\n",
                "UPDATE job SET state = 1 WHERE id = :id",
            )
        },
    ),
    "a_sort_by_time": (
        COUNTER + "CREATE TABLE note (n int, at timestamptz)",
        {
            "write": transaction(
                "SELECT 1",
                NEXT,
                "INSERT INTO note VALUES (:n, now())",
                "SELECT n FROM note ORDER BY at DESC LIMIT 1",
            ),
        },
    ),
    "an_optimistic_rollback": (
        COUNTER,
        {
            "add": """SELECT n FROM counter \\gset
                BEGIN;
                WITH u AS (UPDATE counter SET n = :n + 1 WHERE n = :n RETURNING 1)
                SELECT count(*) AS done FROM u \\gset
                \\if :done = 1
                COMMIT;
                \\else
                ROLLBACK;
                \\endif
                """
        },
    ),
    "constraints": (
        """CREATE TABLE seat (id int PRIMARY KEY);
           CREATE TABLE fund (n int CHECK (n >= 0)); INSERT INTO fund VALUES (1)""",
        {
            "book": "\\set id random(1, 50)\n"
            + transaction("INSERT INTO seat VALUES (:id)", "UPDATE fund SET n = n - 1")
        },
    ),
    "skip_locked": (
        COUNTER + JOBS,
        {
            "take": transaction(
                "SELECT id FROM job WHERE state < 9 ORDER BY id LIMIT 1 "
                "FOR UPDATE SKIP LOCKED \\gset\n",
                NEXT,
                "UPDATE job SET state = 9 WHERE id = :id",
            ),
            "touch": transaction("UPDATE job SET state = state + 1 WHERE id = 1"),
        },
    ),
    "a_lock_that_is_only_tried": (
        COUNTER,
        {
            "add": transaction(
                "SELECT pg_try_advisory_xact_lock(1) AS got \\gset\n\\if :got\n", NEXT, "\\endif\n"
            )
        },
    ),
    "a_sessions_lock_and_settings": (
        COUNTER,
        {
            "add": """SET TimeZone = 'Asia/Tokyo';
                SELECT pg_advisory_lock(1);
                SELECT n FROM counter \\gset
                UPDATE counter SET n = :n + 1;
                SELECT pg_advisory_unlock(1);"""
        },
    ),
    "a_limit_among_ties": (
        "CREATE TABLE worker AS SELECT generate_series(1, 10) AS id, now() AS since, 0 AS jobs",
        {
            "oldest": transaction(
                "SELECT id FROM worker ORDER BY since LIMIT 1 FOR UPDATE \\gset\n",
                "UPDATE worker SET jobs = jobs + 1 WHERE id = :id",
            ),
            "any": transaction(
                "SELECT id FROM worker ORDER BY random() LIMIT 1 \\gset\n",
                "UPDATE worker SET jobs = jobs + 1 WHERE id = :id",
            ),
        },
    ),
    "rows_that_a_rule_keeps": (
        """CREATE TABLE entry (n int);
        CREATE RULE forever AS ON DELETE TO entry DO INSTEAD NOTHING;
        ALTER TABLE entry ENABLE ALWAYS RULE forever""",
        {"add": "INSERT INTO entry VALUES (:client_id)"},
    ),
    "savepoints_and_truncate": (
        COUNTER + JOBS,
        {
            "clear": transaction(
                NEXT,
                "SAVEPOINT s",
                "DELETE FROM counter",
                "ROLLBACK TO s",
                "TRUNCATE job",
                "INSERT INTO job VALUES (:n, 0)",
            ),
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_nothing_is_found(pgconc, database, case):
    setup, scripts = CASES[case]
    found = explore(pgconc, database, setup, scripts, transactions=3, plays=500)
    assert_nothing_found(found)
    assert found["covered"] == 3
    assert set(found["lowest"].values()) == {"read_committed"}
