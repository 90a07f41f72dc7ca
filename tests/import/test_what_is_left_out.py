"""Logs that are only a part, and the record of what has no script."""

import pytest
from written_logs import CLOSING, Imported, log_of, transfer, transfers

WRITES = [f"UPDATE a SET n = {n} WHERE id = 1" for n in range(30)]
SLOW = "LOG:  duration: 250.1 ms  statement: SELECT * FROM t"


def listed(imported):
    """The names and numbers in the folder's list."""
    path = imported.folder / "left-out.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return {line.split()[0]: int(line.split()[1]) for line in lines if line[0] != "#"}


@pytest.mark.parametrize(
    ("lines", "setting"),
    [
        ([*WRITES, SLOW], "log_statement = 'mod'"),
        # log_duration times the statements that are not logged too.
        ([*WRITES, "LOG:  duration: 0.1 ms", SLOW], "log_statement = 'mod'"),
        ([*WRITES, "SELECT pg_reload_conf()", SLOW], "log_statement = 'mod'"),
        ([SLOW, "CREATE INDEX ON a (n)"], "'ddl'"),
        (["CREATE INDEX ON a (n)"], "log_statement = 'all'"),
        ([SLOW, SLOW], "log_min_duration_statement above 0"),
    ],
)
def test_a_partial_log_is_refused(pgconc, lines, setting):
    log = pgconc.write("a.log", log_of([*lines, CLOSING]))
    assert setting in pgconc("import", log, "-o", "out", status=2).stderr
    assert not (pgconc.folder / "out").exists()


def test_a_log_of_writes_alone_is_imported_but_is_no_pass(pgconc):
    imported = Imported(pgconc, WRITES)
    assert imported.weights == {"update_a.sql": 30}
    assert "log_statement = 'mod'" in imported.summary
    assert listed(imported) == {"unseen_transactions": 0}


@pytest.mark.parametrize(
    "lines",
    [
        [*WRITES, "ALTER SYSTEM RESET log_statement", "SELECT pg_reload_conf()"],
        [f"LOG:  duration: 0.5 ms  statement: {sql}" for sql in WRITES],
    ],
)
def test_an_application_that_only_writes_can_show_that_its_log_is_whole(pgconc, lines):
    imported = Imported(pgconc, lines)
    assert imported.weights == {"update_a.sql": 30}
    assert "'mod'" not in imported.summary
    assert listed(imported) == {}


def test_statements_that_could_not_be_read_are_no_pass(pgconc):
    log = log_of(transfers(2)) + log_of(["DELETE FROM c"], "<{pid}> ")
    assert listed(Imported(pgconc, log)) == {"unseen_transactions": 0}
    # As after tail -c.
    assert listed(Imported(pgconc, log_of(transfers(3))[9:])) == {}


def test_slow_statements_from_before_the_whole_log_are_no_scripts(pgconc):
    imported = Imported(pgconc, [SLOW, *transfers(3)])
    assert imported.weights == {"update_a_delete_b.sql": 3}
    assert "1 were logged only for being slow" in imported.summary


def test_the_folder_lists_the_operations_that_have_no_script(pgconc):
    def add_label(code):
        function = f"FUNCTION pg_temp.f{code}() RETURNS void LANGUAGE sql AS 'SELECT {code}'"
        return ["BEGIN", f"SELECT * FROM labels WHERE code = {code}", f"CREATE {function}", "END"]

    lines = [*transfers(2), *add_label(83876), *add_label(1819), "COPY events FROM STDIN"]
    lines += ["INSERT INTO t VALUES (83876)", "ERROR:  duplicate key value"]
    imported = Imported(pgconc, lines)
    assert listed(imported) == {"select_labels_create_function": 2, "copy_events": 1, "insert_t": 1}
    assert "out/left-out.txt lists 3 operations with no script" in imported.summary
    assert "83876" not in (imported.folder / "left-out.txt").read_text()


def test_what_is_no_operation_or_has_a_script_is_not_listed(pgconc):
    lines = [*transfer(1)[2:], *transfers(2), "SELECT 1", "VACUUM", "ALTER SYSTEM RESET ALL"]
    lines += [*transfer(7)[:2], "ERROR:  deadlock detected", "ROLLBACK", *transfer(7)]
    lines += [*transfer(8)[:2], "ERROR:  division by zero", "ROLLBACK"]
    lines += ["ERROR:  syntax error", "STATEMENT:  SELEC", *transfer(9)[:2]]
    imported = Imported(pgconc, lines)
    assert "Covered 33.3% of 9" in imported.summary
    assert not (imported.folder / "left-out.txt").exists()
