"""The same command line under pgbench and under pgconc, on twin databases."""

import re
import shlex
import subprocess

import pgbench_output
import pytest
from conftest import DEADLINE, Database, Server, as_ordinary_user, clean_environment

SCHEMA = """
    CREATE TABLE t (a text, b text); CREATE TABLE part_0 (n int); CREATE TABLE part_1 (n int);
    CREATE SEQUENCE calls;
    CREATE FUNCTION fail(code text, passes boolean) RETURNS int LANGUAGE plpgsql AS
      $$BEGIN IF NOT passes THEN RAISE 'as asked' USING errcode = code; END IF; RETURN 1; END$$"""
EVERY_THIRD = "SELECT fail('{}', nextval('calls') % 3 = 0);\n"
SCRIPTS = {
    "draw": "\\set n random(1, 1000000)\nINSERT INTO t VALUES (:client_id, :n);",
    "seeded": """\\set a hash(:client_id) + permute(3, 1000)
        \\set b random_exponential(1, 100, 2.5)
        INSERT INTO t VALUES (:a, :b), (:random_seed, :default_seed), (:scale, NULL);""",
    "quoted": r"""\set n random(1, 9)
        INSERT INTO t VALUES ('n is :n', $$:n::n :::n$$), ('12:30:n', ':unset :rows');
        INSERT INTO part_:client_id VALUES ((ARRAY[5, 6, 7])[:n / 5 + 1]) /* :n */ -- :n
        ;
        INSERT INTO "part_:client_id" VALUES (1) \; INSERT INTO t VALUES ('\:n', 'x');""",
    "defined": "INSERT INTO t VALUES (':list', :scale || ':rows' || :client_id);",
    "unset": "INSERT INTO t VALUES (:unset, :client_id);",
    "rollback": "BEGIN;\nINSERT INTO t VALUES (1);\nROLLBACK;",
    "captures": r"""SELECT NULL AS nothing, 5 AS five \gset
        SELECT 1 AS n \; SELECT n AS m FROM generate_series(1, 3) AS n \aset x_
        \if :five > 5
          SELECT * FROM no_such_table;
        \elif :x_m = 3
          INSERT INTO t VALUES ('<:nothing>', :x_n);
        \else
          \sleep 1 s
        \endif
        \sleep 100 us""",
    "creates": """\\if false\nSELECT * FROM no_such_table;\n\\endif
        CREATE TEMPORARY TABLE IF NOT EXISTS own (n int);
        INSERT INTO own VALUES (:client_id);
        INSERT INTO t SELECT count(*), min(n) FROM own;""",
    "pipeline": "\\startpipeline\nINSERT INTO t VALUES (1);\nINSERT INTO t VALUES (:scale);\n"
    "\\endpipeline",
    "synced": "\\startpipeline\nINSERT INTO t VALUES (1);\n\\syncpipeline\nSELECT;\n\\endpipeline",
    "piped_conflict": f"\\startpipeline\nINSERT INTO t VALUES (1);\n{EVERY_THIRD.format(40001)}"
    "SELECT 2;\n\\endpipeline",
    "conflict": "\\set n random(1, 1000)\nINSERT INTO t VALUES ('committed', :n);\nBEGIN;\n"
    "\\set tries :tries + 1\nINSERT INTO t VALUES (:tries, :n);\n"
    f"{EVERY_THIRD.format(40001)}COMMIT;",
    "deadlock": EVERY_THIRD.format("40P01"),
    "never": "SELECT fail('40001', false);",
    "error": "\\set k :k + 1\nINSERT INTO t VALUES (:client_id, :k);\n"
    "SELECT fail('22012', :client_id <> 1 OR :k < 3);",
    "holds": "SELECT pg_advisory_lock(1);\nINSERT INTO t VALUES (:client_id);\nSELECT 1 / 0;",
    "arithmetic": "INSERT INTO t VALUES (1);\n\\set n 1 / :client_id",
    "undefined": "INSERT INTO t VALUES (1);\n\\set n :nothing",
    "no_row": "SELECT 1 AS n WHERE :client_id = 0 \\gset",
    "open": "BEGIN;\nINSERT INTO t VALUES (1);",
    "killed": "SELECT pg_terminate_backend(pg_backend_pid()) WHERE :client_id = 0;",
    "slow": "SELECT pg_sleep(0.02);",
    "outlasts": "SELECT pg_sleep(2.2);\nINSERT INTO t VALUES (1);",
    "level": "INSERT INTO t SELECT current_setting('transaction_isolation'), "
    "current_setting('application_name');",
    "two_phase": """BEGIN;\nINSERT INTO t VALUES (:client_id);
        PREPARE TRANSACTION 'g_:client_id';\n\\sleep :client_id ms
        COMMIT PREPARED 'g_:client_id';""",
    "late_conflict": "SELECT pg_sleep(1.2);\nSELECT fail('40001', false);",
    "broken": "\\set n (1",
    "empty": "-- nothing",
}

INITIALIZING = """
    -i
    -i -s 2 -q -F 80 --foreign-keys
    --initialize --init-steps=dtG --no-vacuum --unlogged-tables --scale=2 --quiet
    -i -I 'dt p f g' --fillfactor=50 --tablespace=space --index-tablespace=space
    -i --partitions=3 -n
    -i --partitions 2 --partition-method HASH -I dtGvp --tablespace space
    -i --unlogged-tables --partitions 2 --foreign-keys -n
    -i -I d
    -i -I t
"""
BUILT_IN = """
    --random-seed=1
    -c 3 -j 2 -t 7 --random-seed=2 -r
    -N -M extended -c 2 --random-seed=3 -v
    -S -M prepared -s 5 -j 4 -C
    --builtin=tpcb@2 -b se@5 -b simple-update@0 -t 30 --random-seed=4 --report-per-command
    --select-only --skip-some-updates -f draw@2 -t 20 --random-seed=5 --log --vacuum-all
    -b si --client=2 --jobs=2 --transactions=3 --protocol=prepared --connect --random-seed=6
    -S --cli 2 --trans 4 -D scale=1 --random-seed=time
    -f draw --random-seed=7
    -b list
    --show-script=select
"""
OWN_SCRIPTS = """
    -f draw -c 5 -j 3 --random-seed=18446744073709551615 -l --log-prefix=my_log
    --file=seeded -c 2 -s 7 --random-seed=9
    -f - --random-seed=10
    -f quoted -c 2 -t 3 --random-seed=11 -r
    -f defined -D list=a,b --define=rows=007 -D scale=x\\'\\'y -D scale=3 -D client_id=9 -t 1
    -f unset -M extended -c 2 -t 1
    -f unset -t 1
    -f rollback -l --sampling-rate=1
    -f captures -t 2 -r --random-seed=rand
    -f creates -M prepared -c 2 -t 3
    -f creates -M prepared -c 2 -t 3 -C
    -f pipeline -M prepared -r
    -f pipeline -M extended -C
    -f pipeline
    -f piped_conflict -M prepared --max-tries=2 -r
    -f conflict -D tries=0 --random-seed=12 -l
    -f conflict -D tries=0 --random-seed=12 --max-tries=5 -r -l --verbose-errors -t 3
    -f deadlock -f draw --random-seed=13 --max-tries=2 --failures-detailed -l -r
    -f deadlock --max-tries=0 -L 60000
    -f never --failures-detailed -l
    -f error -D k=0 -c 3 -j 2 -t 5 -l
    -f error -D k=0 -c 2 -t 5 -M prepared
    -f holds -c 3
    -f arithmetic -c 2
    -f undefined -T 600
    -f no_row -c 2
    -f open
    -f killed -c 2
    -f slow --latency-limit=5ms -t 3
    -f draw -c 3 -j 2 --rate=500 -t 4 --random-seed=14
    -f outlasts --time=1
    -f level -t 1
    -f two_phase -c 4 -l
    -f late_conflict -T 1 --max-tries=0 -l
"""
TIMED = """
    -N -T 2 -P 1 -c 2 -l
    -Sn -T2 --progress=1 --progress-timestamp -R 300 -L 500 --max-tries=3 -l --aggregate-interval=1
    -n -f slow -R 1000 -L 30 -t 40 -l
"""
REFUSED = """
    -c 0
    -j x
    -t 1 -T 1
    -T 1.5
    -M fast
    -R 0
    -L none
    -D novalue
    -b nothing
    -b s
    -S@1
    -b select-only@0
    -n -f missing
    -n -f broken
    -n -f empty
    -n -f draw@x
    -i -c 2
    -F 50
    -i -F 5
    -i -I x
    -i --partition-method=hash
    --sampling-rate=0.5
    -l --sampling-rate=2
    -l --sampling-rate=0.5 --aggregate-interval=1
    -l --aggregate-interval=2 -T 3
    --log-prefix=x
    -n -f draw -l --log-prefix=no/folder
    --progress-timestamp
    --max-tries=0
    --random-seed=soon
    --no-such-option
    -S
    -U nobody
    another
"""
PLACES = """
    DATABASE -h HOST -p 5432 -U postgres
    --host=HOST DATABASE --port=5432 --username=postgres
    'host=HOST dbname=DATABASE user=postgres' -U nobody
"""
SINCE_17 = """
    -f error -D k=0 -c 2 -j 2 -t 1 --exit-on-abort -d DATABASE --debug
    -f undefined --exit-on-abort --dbname=DATABASE
    -f synced -M prepared -r
"""


def cases(text):
    return [line.strip() for line in text.strip().splitlines()]


def version_of(pg_bin):
    said = subprocess.check_output([pg_bin / "pgbench", "--version"], text=True)
    return int(re.search(r"\d+", said)[0])


@pytest.fixture(scope="module")
def twins_server(pg_bin):
    if version_of(pg_bin) < 15:
        pytest.skip("pgbench prints its failures from release 15 on")
    with Server(pg_bin, max_prepared_transactions=4) as server:
        admin = server.database()
        server.run("mkdir", "space")
        admin.query(f"CREATE TABLESPACE space LOCATION '{server.folder}/space'")
        for name in ("plain", "filled"):
            admin.query(f"CREATE DATABASE {name}")
            database = server.database(name)
            database.query(SCHEMA)
            database.close()
        server.run(pg_bin / "pgbench", "-i", "-h", server.folder, "-U", "postgres", "filled")
        filled = server.database("filled")
        filled.query("INSERT INTO pgbench_history VALUES (1, 1, 1, 1)")
        filled.close()
        yield admin


def contents(database):
    """Each table's definition, and a sum over its rows, but for the times in them."""
    tables = database.query("""
        SELECT relname, relkind, reloptions, reltablespace, pg_get_expr(relpartbound, c.oid),
          relkind = 'p' OR relpersistence = 'p',
          (SELECT array_agg(format('%s %s %s', attname, format_type(atttypid, atttypmod),
             attnotnull) ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
          (SELECT array_agg(conname || pg_get_constraintdef(oid) ORDER BY conname)
           FROM pg_constraint WHERE conrelid = c.oid)
        FROM pg_class c WHERE relnamespace = 'public'::regnamespace ORDER BY 1""")
    found = {}
    for name, kind, *definition in tables:
        row = "(tid, bid, aid, delta)" if name == "pgbench_history" else "x"
        rows = f"SELECT count(*), sum(hashtext({row}::text)) FROM {name} x"
        if name == "t":
            rows = "SELECT * FROM t ORDER BY 1, 2"
        found[name] = definition, database.query(rows) if kind == "r" else None
    return found


@pytest.fixture
def run_both(twins_server, pgconc, pg_bin):
    release = version_of(pg_bin)

    def run(name, program, line, template, timed, environment):
        twins_server.query(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        twins_server.query(f"CREATE DATABASE {name} TEMPLATE {template}")
        for script, text in SCRIPTS.items():
            pgconc.write(f"{name}/{script}", text + "\n")
        host = str(twins_server.host)
        words = shlex.split(line.replace("HOST", host).replace("DATABASE", name))
        variables = {} if "HOST" in line else {"PGHOST": host, "PGUSER": "postgres"}
        done = subprocess.run(
            [*program, *words, *([] if "DATABASE" in line else [name])],
            cwd=pgconc.folder / name,
            env=pgconc.environment | variables | environment,
            input=SCRIPTS["draw"],
            capture_output=True,
            text=True,
            timeout=DEADLINE,
            check=False,
        )
        print(done.stdout, done.stderr)
        database = Database(host, name)
        tables = contents(database)
        database.close()
        if timed and "-N" in words:
            assert tables["pgbench_history"][1][0][0] == pgbench_output.processed(done.stdout)
        started = done.returncode != 1
        return {
            "status": done.returncode,
            "summary": pgbench_output.summary(done.stdout, timed, release) if started else None,
            "progress": pgbench_output.progress(done.stderr),
            "notices": pgbench_output.notices(done.stderr, line) if started else None,
            "logs": pgbench_output.logs(pgconc.folder / name, timed),
            "tables": None if timed else tables,
            "listing": done.stderr if "list" in words or "--show" in line else None,
        }

    def compare(line, template="plain", timed=False, **environment):
        theirs = run("theirs", [pg_bin / "pgbench"], line, template, timed, environment)
        ours = run("ours", [pgconc.path, "pgbench"], line, template, timed, environment)
        for part in theirs:
            assert ours[part] == theirs[part], part
        return ours

    return compare


@pytest.mark.parametrize("line", cases(INITIALIZING))
def test_initializing(run_both, line):
    run_both(line, "filled")


@pytest.mark.parametrize("line", cases(BUILT_IN))
def test_built_in_scripts(run_both, line):
    assert run_both(line, "filled")["status"] == 0


@pytest.mark.parametrize("line", cases(OWN_SCRIPTS))
def test_own_scripts(run_both, line):
    assert run_both("-n " + line)["status"] != 1


@pytest.mark.parametrize("line", cases(TIMED))
def test_runs_that_depend_on_the_clock(run_both, line):
    assert run_both(line, "filled", timed=True)["logs"]


@pytest.mark.parametrize("line", cases(REFUSED))
def test_what_is_refused(run_both, line):
    assert run_both(line)["status"] == 1


@pytest.mark.parametrize("line", cases(PLACES))
def test_ways_to_name_the_database(run_both, line):
    assert run_both(f"-n -f level {line}")["status"] == 0


@pytest.mark.parametrize("line", cases(SINCE_17))
def test_newer_options(run_both, pg_bin, line):
    if version_of(pg_bin) < 17:
        pytest.skip("needs pgbench 17")
    assert run_both("-n " + line)["status"] != 1


def test_the_environment(run_both):
    options = "-c default_transaction_isolation=serializable"
    both = run_both("-f level -f draw", PGOPTIONS=options, PGBENCH_RANDOM_SEED="15")
    assert ("serializable", "pgbench") in both["tables"]["t"][1]


def test_every_option_of_pgbench_is_among_the_cases(pg_bin):
    options = {"env": clean_environment(), "text": True, **as_ordinary_user()}
    listed = subprocess.check_output([pg_bin / "pgbench", "--help"], cwd="/", **options)
    used = " ".join([INITIALIZING, BUILT_IN, OWN_SCRIPTS, TIMED, PLACES, SINCE_17])
    names = set(re.findall(r"(?m)^  (?:-., )?(--[\w-]+)", listed))
    # The last is what 13 and 14 call --report-per-command.
    names -= {"--help", "--version", "--report-latencies"}
    assert len(names) > 30
    assert names <= set(re.findall(r"--[\w-]+", used))
