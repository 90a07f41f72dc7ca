"""Which transactions make which scripts."""

import os

import pytest
from written_logs import Imported, log_of, transfer, transfers

DEADLOCK = "ERROR:  deadlock detected"


def test_literals_comments_and_the_lengths_of_lists_do_not_make_a_shape(pgconc):
    imported = Imported(
        pgconc,
        [
            "select n from t where id not in (1) and v = 'a' and w > -1.5e-3 order by 1 /* x */",
            "SELECT n\nFROM t WHERE id NOT IN (2, 3) AND v = NULL AND w > 2 ORDER BY 1;",
            "SELECT n FROM t WHERE id NOT IN (4,5,6) AND v=E'\\\\''' AND w>.5 ORDER BY 1 -- y",
            "SELECT n FROM t WHERE id NOT IN (4) AND v = '' AND w > 2 ORDER BY 2",
        ],
    )
    assert imported.weights == {"select_t.sql": 3, "select_t_2.sql": 1}
    assert imported.script("select_t") == (
        "\\sample select_t.csv "
        "select n from t where id <> ALL (:id) and v = :v and w > :w::numeric order by 1;"
    )
    assert imported.values("select_t") == 'id,v,w\n{1},a,-1.5e-3\n"{2,3}",,2\n"{4,5,6}",\\\',.5\n'


def test_a_cursor_stands_for_its_query(pgconc):
    declare = 'DECLARE "c{0}" NO SCROLL CURSOR WITH HOLD FOR SELECT * FROM t WHERE id = {0}'
    steps = [declare, 'FETCH FORWARD 2000 FROM "c{0}"', 'CLOSE "c{0}"']
    imported = Imported(pgconc, [step.format(n) for n in (1, 2) for step in steps])
    assert imported.weights == {"select_t.sql": 2}
    assert imported.script("select_t") == "\\sample select_t.csv SELECT * FROM t WHERE id = :id;"


def test_a_conflict_is_folded_wherever_it_comes(pgconc):
    timed = [f"LOG:  duration: 0.1 ms  statement: {sql}" for sql in transfer(3)]
    serialize = "ERROR:  could not serialize access due to read/write dependencies"
    lines = [*transfer(1)[:2], DEADLOCK, "ROLLBACK", *transfer(1)]
    lines += [*transfer(2), serialize, "STATEMENT:  COMMIT", *transfer(2)]
    lines += [*timed[:3], serialize, "STATEMENT:  COMMIT", *timed]
    # An optimistic lock that failed leaves no error.
    lines += [*transfer(4)[:2], "ROLLBACK", *transfer(4)]
    lines += ["DELETE FROM c", DEADLOCK, "STATEMENT:  DELETE FROM c", "DELETE FROM c"]
    imported = Imported(pgconc, lines)
    assert imported.weights == {"update_a_delete_b.sql": 4, "delete_c.sql": 1}
    assert "Covered 100% of 5" in imported.summary
    assert "Ignored 5 tries" in imported.summary


def test_an_error_belongs_to_the_statement_that_it_names(pgconc):
    lines = ["DELETE FROM c", "ERROR:  syntax error", "STATEMENT:  SELEC", *transfer(1)[:2]]
    lines += ["ERROR:  division by zero", "COMMIT"]
    imported = Imported(pgconc, lines)
    assert imported.weights == {"delete_c.sql": 1}
    assert "66.7% 2 ended in an error" in imported.summary


def test_what_a_savepoint_undid_after_an_error_is_left_out(pgconc):
    lines = ["BEGIN", "SAVEPOINT x", "INSERT INTO t VALUES (1)", "ERROR:  duplicate key value"]
    lines += ['ROLLBACK TO SAVEPOINT "x"', "DELETE FROM c", "COMMIT"]
    script = "BEGIN; SAVEPOINT s1; ROLLBACK TO SAVEPOINT s1; DELETE FROM c; COMMIT;"
    assert Imported(pgconc, lines).script("delete_c") == script


SERIALIZABLE = "BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM c; COMMIT;"
BY_DEFAULT = "SET default_transaction_isolation TO 'serializable'"


@pytest.mark.parametrize(
    ("statements", "script"),
    [
        ("BEGIN|DELETE FROM c|END", "BEGIN; DELETE FROM c; COMMIT;"),
        ("BEGIN|DELETE FROM c|ROLLBACK", "BEGIN; DELETE FROM c; ROLLBACK;"),
        ("DELETE FROM c; DELETE FROM c", "BEGIN; DELETE FROM c; DELETE FROM c; COMMIT;"),
        ("start transaction isolation level serializable|DELETE FROM c|COMMIT", SERIALIZABLE),
        ("BEGIN|SET TRANSACTION ISOLATION LEVEL SERIALIZABLE|DELETE FROM c|COMMIT", SERIALIZABLE),
        ("BEGIN ISOLATION LEVEL SERIALIZABLE|COMMIT AND CHAIN|DELETE FROM c|END", SERIALIZABLE),
        (f"{BY_DEFAULT}|DELETE FROM c", SERIALIZABLE),
        (f"{BY_DEFAULT}|DISCARD ALL|DELETE FROM c", "DELETE FROM c;"),
        ("SELECT pg_reload_conf()|SELECT pg_cancel_backend(1)|DELETE FROM c", "DELETE FROM c;"),
        ("-- ping|BEGIN|SELECT 1|SELECT oid FROM pg_type|ROLLBACK|DELETE FROM c", "DELETE FROM c;"),
    ],
)
def test_a_transaction_keeps_its_level_and_its_end(pgconc, statements, script):
    imported = Imported(pgconc, statements.split("|"))
    assert imported.weights == {"delete_c.sql": 1}
    assert imported.script("delete_c") == script


def test_the_summary_says_why_the_rest_is_not_covered(pgconc):
    others = ["COPY a FROM STDIN", "VACUUM", "SELECT pg_advisory_lock(1)", "DELETE FROM é"]
    others += ["BEGIN", *["DELETE FROM b"] * 1001, "COMMIT"]
    others += ["BEGIN", "DELETE FROM b", "PREPARE TRANSACTION 'x'", "COMMIT PREPARED 'x'"]
    imported = Imported(pgconc, log_of(transfers(4) + others).encode("latin-1"))
    assert "Covered 40.0% of 10 transactions" in imported.summary
    for reason in (
        "use COPY",
        "change the",
        "need their",
        "hold text",
        "are too long",
        "end in PREP",
    ):
        assert f"10.0% 1 {reason}" in imported.summary


def test_the_rarest_shapes_are_left_out(pgconc):
    imported = Imported(pgconc, [f"SELECT * FROM t{n}" for n in [*range(250), 249]])
    assert len(imported.weights) == 200
    assert imported.weights["select_t249.sql"] == 2
    assert "50 have rare shapes" in imported.summary


def test_names_from_the_log_stay_text(pgconc):
    sql = 'INSERT INTO "../\x1b[2J$(x)""" (email, client_id, "a,b") VALUES (\'x@y\', 2, 3)'
    imported = Imported(pgconc, ['SET search_path = "it\'s", public', sql])
    assert imported.weights == {"insert_2j_x.sql": 1}
    assert imported.values("insert_2j_x").startswith("email,x2J_x_client_id,a_b\n")
    assert "\x1b" not in imported.summary
    (cell, *_) = pgconc.json("--config", "out/pgconc.toml", "--dry-run")["cells"]
    assert '"it\'s", public' in cell["conditions"].values()


def test_the_files_are_private(pgconc):
    folder = Imported(pgconc, transfers(2)).folder
    assert {os.stat(path).st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    assert os.stat(folder).st_mode & 0o777 == 0o700


def test_only_an_earlier_imports_own_files_are_replaced(pgconc):
    folder = Imported(pgconc, transfers(2)).folder
    pgconc.write("out/notes.txt", "mine")
    again = ["import", pgconc.write("b.log", log_of(["DELETE FROM c;"])), "-o", "out"]
    pgconc.write("out/delete_c.sql", "mine")
    assert "delete_c.sql is not from an import" in pgconc(*again, status=2).stderr
    assert (folder / "update_a_delete_b.sql").exists()
    (folder / "delete_c.sql").unlink()
    assert "Replaced the files" in pgconc(*again).stderr
    assert sorted(os.listdir(folder)) == [
        ".pgconc-import",
        "delete_c.sql",
        "notes.txt",
        "pgconc.toml",
    ]

    pgconc.write("out/delete_c.sql", "edited")
    assert "delete_c.sql was edited" in pgconc(*again, status=2).stderr
    assert (folder / "delete_c.sql").read_text() == "edited"
    assert "holds other files" in pgconc("import", "b.log", "-o", ".", status=2).stderr
