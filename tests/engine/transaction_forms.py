"""The ways in which a transaction can begin and end, and what each must leave in the table.

Each of {a}, {b} and {c} is a piece of work, which writes one row. In a CALL, {a_} stands for the
piece's arguments. A conflict is forced at one piece, as it runs or as its transaction commits.
"""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Form:
    text: str
    keeps: str  # the pieces that a whole pass commits
    ends_in_commit: bool = True
    # For a conflict that must not be retried: the pieces that are committed all the same. The key
    # is its piece, in upper case if it comes at the commit.
    torn: dict = dataclasses.field(default_factory=dict)
    level: str | None = None  # that the script names itself
    poolable: bool = True  # behind a pooler in transaction mode
    retried_if_pooled: str = ""  # a site in `torn` whose failure there keeps the rest from running

    @property
    def pieces(self):
        return [piece for piece in "abc" if "{" + piece in self.text]

    def suits(self, protocol):
        return ("\\startpipeline" if protocol == "simple" else "\\;") not in self.text


def pipeline(text):
    return f"\\startpipeline\n{text}\n\\endpipeline"


SYNC = "\n\\syncpipeline\n"
OWN = "repeatable read"

FORMS = [
    Form("{a};", "a"),
    Form("BEGIN; {a}; {b}; COMMIT;", "ab"),
    Form("START TRANSACTION ISOLATION LEVEL REPEATABLE READ; {a}; END;", "a", level=OWN),
    Form("BEGIN; {a}; ABORT;", "", ends_in_commit=False),
    Form("BEGIN; {a}; SAVEPOINT s; {b}; ROLLBACK TO s; {c}; RELEASE s; COMMIT;", "ac"),
    Form("BEGIN; {a}; COMMIT AND NO CHAIN; /* commit and chain */ {b};", "ab"),
    # Chains.
    Form("BEGIN; {a}; COMMIT AND CHAIN; {b}; END AND CHAIN; {c}; COMMIT;", "abc", poolable=False),
    Form(
        "BEGIN; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {a}; COMMIT AND CHAIN; {b};"
        "ROLLBACK AND CHAIN; {c}; COMMIT;",
        "ac",
        level=OWN,
        poolable=False,
    ),
    Form("BEGIN; {a}; COMMIT AND CHAIN; {b}; ROLLBACK;", "a", ends_in_commit=False, poolable=False),
    # Two phases.
    Form("BEGIN; {a}; PREPARE TRANSACTION 'g'; COMMIT PREPARED 'g';", "a", poolable=False),
    Form(
        "BEGIN; {a}; PREPARE TRANSACTION 'g'; ROLLBACK PREPARED 'g';",
        "",
        ends_in_commit=False,
        poolable=False,
    ),
    # Procedures.
    Form("CALL plain({a_}, {b_});", "ab"),
    Form("BEGIN; {c}; CALL plain({a_}, {b_}); COMMIT;", "abc"),
    Form("CALL commits_last({a_}, {b_});", "ab", poolable=False),
    Form(
        "CALL commits_between({a_}, {b_});",
        "ab",
        torn={"A": "", "b": "a", "B": "a"},
        poolable=False,
    ),
    Form(
        "CALL calls_one_that_commits({a_}, {b_});",
        "ab",
        torn={"a": "", "A": "", "b": "a", "B": "a"},
        poolable=False,
    ),
    # Statements that are joined into one.
    Form("{a} \\; {b};", "ab"),
    Form("BEGIN \\; {a} \\; COMMIT;", "a"),
    Form("BEGIN \\; {a} \\; COMMIT \\; {b};", "ab", torn={"b": "a", "B": "a"}, poolable=False),
    Form("BEGIN; {a} \\; COMMIT \\; BEGIN; {b}; COMMIT;", "ab", poolable=False),
    Form(
        "BEGIN; {a} \\; COMMIT AND CHAIN \\; {b}; {c}; COMMIT;",
        "abc",
        torn=dict.fromkeys("bBcC", "a"),
        poolable=False,
    ),
    Form("{a} \\; ROLLBACK \\; {b};", "b", poolable=False),
    # Pipelines.
    Form(pipeline("{a}; {b};"), "ab"),
    Form(pipeline("BEGIN; {a}; {b}; COMMIT;"), "ab"),
    Form(pipeline("BEGIN; {a};" + SYNC + "{b}; COMMIT;"), "ab"),
    Form(pipeline("BEGIN; {a};" + SYNC + "COMMIT;"), "a"),
    Form(pipeline("BEGIN; {a};") + "\n{b}; COMMIT;", "ab"),
    Form(pipeline("BEGIN; {a}; ROLLBACK; {b};"), "b"),
    Form(
        pipeline("{a};" + SYNC + "{b};"),
        "ab",
        torn={"a": "b", "A": "b", "b": "a", "B": "a"},
        retried_if_pooled="a",
    ),
    Form(
        pipeline("BEGIN; {a}; COMMIT; BEGIN; {b};") + "\n{c}; COMMIT;",
        "abc",
        torn=dict.fromkeys("bBcC", "a"),
    ),
    Form(pipeline("BEGIN; {a}; COMMIT AND CHAIN;") + "\n{b}; COMMIT;", "ab", poolable=False),
]

# Every other try of the chosen piece conflicts: a sequence outlives a rollback.
SCHEMA = """
CREATE TABLE work (script int, pass bigint, piece text, fails_commit boolean, level text);
CREATE FUNCTION conflict(script int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  IF nextval('tries_' || script) % 2 = 1 THEN RAISE serialization_failure; END IF;
END $$;
CREATE FUNCTION row_of(script int, pass bigint, piece text, fails int) RETURNS work
LANGUAGE plpgsql AS $$ BEGIN
  IF fails = 1 THEN PERFORM conflict(script); END IF;
  RETURN (script, pass, piece, fails = 2, current_setting('transaction_isolation'));
END $$;
CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM conflict(NEW.script); RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON work INITIALLY DEFERRED
  FOR EACH ROW WHEN (NEW.fails_commit) EXECUTE FUNCTION at_commit();
"""
FIRST = "INSERT INTO work SELECT * FROM row_of($1, $2, $3, $4); -- and no commit\n"
SECOND = "INSERT INTO work SELECT * FROM row_of($5, $6, $7, $8);\n"
for name, body in {
    "plain": FIRST + SECOND,
    "commits_last": FIRST + SECOND + "COMMIT;\n",
    "commits_between": FIRST + "COMMIT;\n" + SECOND,
    "calls_one_that_commits": "CALL commits_between($1, $2, $3, $4, $5, $6, $7, $8);\n",
}.items():
    SCHEMA += f"""CREATE PROCEDURE {name}(int, bigint, text, int, int, bigint, text, int)
        LANGUAGE plpgsql AS $$ BEGIN\n{body} END $$;"""
