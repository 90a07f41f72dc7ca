"""Scripts mean the same to pgconc as to the real pgbench. `debug()` shows what each computed."""

import random
import re
import subprocess

import pytest
from conftest import newest_programs

LOWEST = "-9223372036854775808"
HIGHEST = "9223372036854775807"

# Expressions are separated by semicolons, which none can contain.
VALUES = {
    "constants": f"""
        0; 007; {HIGHEST}; {LOWEST}; - 9223372036854775808; 1.; .5; 1e3; 1.5E-3; 1e+308; 0.1 + 0.2;
        123456789012345678.0; 1e15; 1e-5; TRUE; False; NULL
    """,
    "arithmetic": f"""
        5 + 4; 5 - 4; 5 * 4; 5 / 3; -5 / 3; 5 / -3; 5 % 3; -5 % 3; 5 % -3; 5.5 % 2; 5 / 2.0;
        1 / 0.0; -1 / 0.0; 0 / 0.0; -0.0; -1 * 0.0; - - 1; + true; {LOWEST} % -1; {HIGHEST} + 1.0;
        {HIGHEST} / -1; 1e308 * 10
    """,
    "bits": """
        1 | 2; 1 # 3; 1 & 3; ~1; 1 << 2; 8 >> 2; -8 >> 1; 1 << 63; 2.5 | 0; 3.5 & 7
    """,
    "comparisons": f"""
        5 = 4; 5 <> 4; 5 != 5; 5 < 4; 5 <= 5; 5 > 4; 5 >= 6; 1 = 1.0; {HIGHEST} > {HIGHEST} - 1;
        {HIGHEST} > {HIGHEST} - 1.0; sqrt(-1) = sqrt(-1); sqrt(-1) <> 1; sqrt(-1) >= 1;
        sqrt(-1) < 1
    """,
    "logic": """
        true and false; true or false; not true; false and 1 / 0; true or 1 / 0; 1 is null;
        null isnull; 1 notnull; null is not null; true is true; 1 is true; 0 is false;
        null is not false; false IS NOT TRUE
    """,
    "nulls": """
        null + 1; 1 / null; null / 0; null = null; not null; -null; ~null; null and false;
        false and null; null or true; true or null; true and null; false or null; least(1, null);
        abs(null); random(null, 1); hash(1, null); true + null
    """,
    "precedence": """
        1 + 2 * 3; 10 - 3 - 2; 24 / 4 / 2; 7 % 4 * 2; -2 * -3; 1 | 2 & 6; 4 # 1 | 1; 1 << 2 + 1;
        1 << 2 << 3; 6 & 3 << 1; ~1 + 1; ~1 | 4; 2 * ~1 + 1; -~1; ~-1; 1 | 2 = 3; not 1 > 2;
        not true and false; true or true and false; not null is null; 1 = null is null;
        1 is null is null; 1 + null isnull; null is null and false
    """,
    "case": """
        case when true then 1 end; case when false then 1 end; case when null then 1 else 2 end;
        case when 0 then 1 / 0 when 0.5 then 2 else 1 / 0 end;
        CASE WHEN 0.0 THEN 1 ELSE 2.5 END * 2
    """,
    "functions": f"""
        abs(-17); abs(-1.5); abs(-1.0 * 0); abs({LOWEST}); double(5432); exp(1); exp(1000); ln(2);
        ln(0); ln(-1); sqrt(2); pi(); PI ( ); int(5.4 + 3.8); int(2.5); int(3.5); int(-0.5);
        int({LOWEST} + 0.0); mod(54, 32); pow(2, 10); power(2.0, -1); pow(-8, 0.5); pow(0, 0);
        greatest(5, 4, 3, 2); least(5, 4, 3, 2.1); least(1); greatest(1, sqrt(-1));
        least(sqrt(-1), 1); least(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0)
    """,
    "draws": """
        random(7, 7); random(1.6, 2.4); random_exponential(7, 7, 1); random_gaussian(7, 7, 2);
        random_zipfian(7, 7, 1.001); random_zipfian(7, 99, 1000); random_exponential(7, 99, 1e300);
        random_gaussian(1, 9, 1e300)
    """,
    "hashes": f"""
        hash(10, 5432); hash_murmur2(10, 5432); hash_fnv1a(10, 5432); hash(1.5, 2.5);
        hash({LOWEST}, -1); hash_fnv1a({LOWEST}, -1); hash_fnv1a(-2, {HIGHEST}); hash(1);
        hash_fnv1a(1); permute(1, 1000)
    """,
    "permute": ";".join(
        f"permute({value}, {size}, {seed})"
        for value in (0, 1, 999, -1, LOWEST)
        for size in (1, 2, 3, 4, 7, 1000, 1024, 1025, 2**32 + 1, HIGHEST)
        for seed in (0, 5432, -1)
    ),
}

FAILURES = [
    (f"{HIGHEST} + 1", "bigint add out of range"),
    (f"{LOWEST} - 1", "bigint sub out of range"),
    (f"-({LOWEST})", "bigint sub out of range"),
    (f"{LOWEST} * -1", "bigint mul out of range"),
    (f"{LOWEST} / -1", "bigint div out of range"),
    (f"int({HIGHEST} + 0.0)", "double to int overflow"),
    ("1 / 0", "division by zero"),
    ("1 % 0.4", "division by zero"),
    ("null + 1 / 0", "division by zero"),
    ("true = true", "cannot coerce boolean to int"),
    ("sqrt(true)", "cannot coerce boolean to double"),
    ("1 and true", "cannot coerce int to boolean"),
    ("not 0.5", "cannot coerce double to boolean"),
    ("random(2, 1)", "empty range given to random"),
    (f"random(0, {HIGHEST})", "random range is too large"),
    ("random_exponential(1, 9, 0)", "exponential parameter must be greater than zero"),
    ("random_gaussian(1, 9, 1.9)", "gaussian parameter must be at least 2"),
    ("random_zipfian(1, 9, 1)", "zipfian parameter must be in range [1.001, 1000]"),
    ("permute(1, 0)", "permute size parameter must be greater than zero"),
    ("9223372036854775809", "bigint constant overflow"),
    ("1e999", "double constant overflow"),
]

BAD_SYNTAX = """
    1 < 2 < 3; 1 = 2 <> 3; 1 +; 1 2; 1 == 1; 0x10; 1 is 1; pi; abs(1, 2); hash(); permute(1);
    case 1 when 1 then 1 end; '1'
"""

SCRIPT = r"""
\SET a debug(:client_id + :scale)
SELECT 7 AS whole, 1.50 AS part, true AS yes, 'off' AS no, 9223372036854775807 AS big \gset p_
\set a debug(:p_whole) + debug(:p_part) \
  + debug(:p_big)
\if debug(:p_no)
  \set a debug(1)
\elif debug(:p_yes)
  \if null
    \set a debug(2)
  \else
    \set a debug(3)
  \endif
\else
  \set a debug(4)
\endif
SELECT i AS last FROM generate_series(1, 3) i \aset
SELECT 0 AS last WHERE false \aset
\set third 1 / 3.0
\set minus -2
SELECT :last::int * 2 AS twice, :third::float8 * 3 < 1 AS cut, (:minus)::int AS minus;
\gset
\set a debug(:twice) + debug(:minus)
\set a debug(:cut)
\sleep :last us
"""


class Expressions:
    """Random expressions. Most are well typed, so that a value comes out; parentheses are often
    left off, so that precedence decides it."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def fill(self, template, depth):
        parts = {"N": self.number, "B": self.truth}
        text = re.sub("[NB]", lambda mark: parts[mark[0]](depth - 1), template)
        return self.pick(text, f"({text})")

    def number(self, depth):
        if depth == 0:
            small = self.random.randint(-20, 20)
            if self.random.random() < 0.05:
                return self.pick("null", LOWEST, HIGHEST, "1e300", str(self.random.getrandbits(62)))
            return str(self.pick(small, small, small, small / 4))
        # Shifting by more than the width is undefined in pgbench, so shifts get a fixed count.
        return self.fill(
            self.pick(
                *(f"N {operator} N" for operator in "++--**/%|#&"),
                *(f"{name}(N)" for name in ("abs", "int", "double", "sqrt", "ln", "exp")),
                *(f"{name}(N, N)" for name in ("mod", "pow", "hash", "hash_fnv1a", "least")),
                *("- N", "+ N", "~ N", "(N << 3)", "(N >> 2)", "greatest(N, N, N)", "N", "N"),
                *("permute(N, abs(N) + 1, N)", "case when B then N else N end"),
                "case when N then N when B then N end",
            ),
            depth,
        )

    def truth(self, depth):
        if depth == 0:
            return self.pick("true", "true", "false", "false", "null")
        return self.fill(
            self.pick(
                *(f"N {operator} N" for operator in ("=", "<>", "!=", "<", "<=", ">", ">=")),
                *("B and B", "B or B", "not B") * 2,
                *("B is true", "B is not false", "N is null", "N notnull", "B isnull"),
            ),
            depth,
        )

    def next(self):
        return self.pick(self.number, self.number, self.truth)(self.random.randint(1, 4))


class Program:
    """pgconc or pgbench, ready to run a script once."""

    def __init__(self, executable, arguments, path, environment):
        self.executable, self.arguments = executable, arguments
        self.path, self.environment = path, environment

    def run(self, script, protocol="prepared"):
        self.path.write_text(script)
        options = ["-f", self.path, "-c", "1", "-t", "1", "-M", protocol, "-D", "default_seed=42"]
        command = [self.executable, *options, *self.arguments]
        result = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60
        )
        assert result.returncode >= 0, result.stderr
        result.values = re.findall(r"^debug(?:\(.*\))?: (.*)$", result.stderr, re.MULTILINE)
        return result

    def evaluate(self, expressions):
        """The values up to the first failure."""
        return self.run("".join(f"\\set a debug({text})\n" for text in expressions) + "SELECT 1")


# No script here creates anything, so they can share a database.
@pytest.fixture
def ours(pgconc, server):
    arguments = ["--dsn", server.dsn, "--repetitions", "1", "--isolation", "read_committed"]
    return Program(pgconc.path, arguments, pgconc.folder / "ours.sql", pgconc.environment)


@pytest.fixture
def theirs(pgconc, server, pg_bin):
    path = pgconc.folder / "theirs.sql"
    # Before 15, pgbench had no `permute`, or another one.
    programs = pg_bin if server.connection.server_version >= 150000 else newest_programs()
    return Program(programs / "pgbench", ["-n", server.dsn], path, pgconc.environment)


def listed(expressions):
    return [text.strip() for text in expressions.split(";")]


def assert_values(program, expected):
    result = program.evaluate(text for text, _ in expected)
    assert result.returncode == 0, result.stdout + result.stderr
    assert list(zip((text for text, _ in expected), result.values, strict=True)) == expected


@pytest.mark.parametrize("topic", VALUES)
def test_values_agree(ours, theirs, topic):
    expressions = listed(VALUES[topic])
    reference = theirs.evaluate(expressions)
    assert reference.returncode == 0, reference.stderr
    assert_values(ours, list(zip(expressions, reference.values, strict=True)))


@pytest.mark.parametrize(("expression", "message"), FAILURES)
def test_both_fail_in_the_same_words(ours, theirs, expression, message):
    for program in (theirs, ours):
        result = program.evaluate([expression])
        assert result.returncode != 0
        assert message in result.stdout + result.stderr


@pytest.mark.parametrize("expression", listed(BAD_SYNTAX))
def test_both_refuse_bad_syntax_before_running_anything(ours, theirs, expression):
    for program in (theirs, ours):
        result = program.evaluate(["1", expression])
        assert result.returncode != 0
        assert result.values == []
        assert f"{program.path.name}:2:" in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions_give_the_same_value_or_fail_in_both(ours, theirs, seed):
    source = Expressions(seed)
    remaining = [source.next() for _ in range(200)]
    expected = []
    while remaining:
        values = theirs.evaluate(remaining).values
        expected += zip(remaining, values, strict=False)
        remaining = remaining[len(values) :]
        if remaining:
            failing = remaining.pop(0)
            result = ours.evaluate([failing])
            assert (result.returncode != 0, result.values) == (True, []), failing
    assert len(expected) > 150
    assert_values(ours, expected)


@pytest.mark.parametrize("protocol", ["simple", "extended", "prepared"])
def test_variables_travel_to_the_server_and_back_alike(ours, theirs, protocol):
    reference, result = (program.run(SCRIPT, protocol) for program in (theirs, ours))
    assert (reference.returncode, result.returncode) == (0, 0), reference.stderr + result.stderr
    assert len(reference.values) == 10
    assert result.values == reference.values
