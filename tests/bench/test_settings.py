"""--set and --tune: each value really applies, to its own cell alone, or is refused up front."""

import csv
import shlex

import pytest

QUICK = ["--repetitions", "1", "--isolation", "read_committed", "-j", "2"]


def expecting(pgconc, *names):
    """Arguments for a script that fails unless each setting is what the variable `want_NAME` is."""
    tests = " AND ".join(f"current_setting('{name}') = :want_{name}::text" for name in names)
    return ["-f", pgconc.write("expect.sql", f"SELECT 1 / ({tests})::int;")]


def test_each_cell_runs_with_its_own_value(pgconc, database, once):
    database.query("CREATE TABLE seen (work_mem text, style text)")
    script = "INSERT INTO seen VALUES (current_setting('work_mem'), current_setting('DateStyle'));"
    results = pgconc.json(
        *once,
        *["-f", pgconc.write("see.sql", script), "-j", 3, "--set", "work_mem=2048,64MB"],
        *["--set", """DateStyle="SQL, DMY",'German, DMY'"""],
    )
    assert sorted(database.query("SELECT *, count(*) FROM seen GROUP BY 1, 2")) == [
        (memory, style, 3) for memory in ("2MB", "64MB") for style in ("German, DMY", "SQL, DMY")
    ]
    assert results["axes"] == ["set.datestyle", "set.work_mem"]
    first = results["cells"][0]
    assert first["conditions"]["set.work_mem"] == 2048
    assert first["settings"] == {"datestyle": "SQL, DMY", "work_mem": "2MB"}


def test_no_kind_of_setting_leaks_into_the_next_cell_of_the_throwaway_cluster(pgconc):
    own = {"work_mem": "4MB", "ignore_system_indexes": "off", "bgwriter_delay": "200ms"}
    own["max_prepared_transactions"] = "0"
    other = dict(zip(own, ["8MB", "on", "1s", "3"], strict=True))

    def variant(name, changes):
        lines = [f"set.{key} = '{value}'" for key, value in changes.items()]
        lines += [f"define.want_{key} = '{value}'" for key, value in (own | changes).items()]
        return "\n".join(["[[variant]]", f"name = '{name}'", *lines, ""])

    config = pgconc.write("plan.toml", variant("changed", other) + variant("plain", {}))
    results = pgconc.json(*QUICK, *expecting(pgconc, *own), "--config", config, "--repetitions", 2)
    changed, plain = results["cells"]
    assert (changed["settings"], plain["settings"]) == (other, {})
    assert changed["summary"]["committed"] == plain["summary"]["committed"] == 4
    assert "With " not in pgconc("report").stdout


def test_a_reload_needs_no_restart_and_the_command_line_merges_by_name(pgconc):
    config = pgconc.write("plan.toml", "[set]\nbgwriter_delay = ['1s', '2s']\nwork_mem = [1, 2]\n")
    script = pgconc.write("see.sql", "SELECT 1 / (current_setting('bgwriter_delay') = '2s')::int;")
    given = [*QUICK, "-f", script, "--config", config, "--set", "work_mem=5MB"]
    first, second = pgconc.json(*given, status=1)["cells"]
    assert "division by zero" in first["error"]
    assert second["status"] == "ok"
    assert second["settings"] == {"bgwriter_delay": "2s", "work_mem": "5MB"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--set wrok_mem=1MB", "did you mean 'work_mem'"),
        ("--set work_mem=1MB,lots", 'invalid value for parameter "work_mem": "lots"'),
        ("--set work_mem=1MB,", "empty item"),
        ("--set work_mem", "is not NAME=VALUE"),
        ("--set 'a;b=1'", "is not NAME=VALUE"),
        ("--set shared_buffers=1GB", "needs a restart"),
        ("--set max_wal_size=1GB", "needs a reload"),
        ("--set block_size=1", "is fixed"),
        ("--set default_transaction_isolation=serializable", "use --isolation"),
        ("--replicas 0,1", "this is for the throwaway cluster"),
        ("--tune commit_delay=0..999999", "outside the valid range"),
        ("--tune commit_delay=5..5", "the range must rise"),
        ("--tune commit_delay=0..5ms", "takes no unit"),
        ("--tune work_mem=1MB..1s", "B, kB, MB"),
        ("--tune jit=0..1", "list its values with --set"),
        ("--tune commit_delay=5", "is not NAME=LOW..HIGH"),
        ("--tune commit_delay=0..9 --set commit_delay=1", "is being tuned"),
    ],
)
def test_what_cannot_apply_is_refused_before_any_run(pgconc, database, once, arguments, cause):
    assert cause in pgconc(*once, *shlex.split(arguments), status=2).stderr
    assert database.value("SELECT to_regnamespace('pgconc')") is None


def test_a_missing_privilege_is_named(pgconc, database, once):
    database.query("CREATE ROLE no_delays LOGIN")
    refusal = pgconc(*once, "-U", "no_delays", "--set", "commit_delay=0,10", status=2).stderr
    assert "commit_delay" in refusal and "needs a superuser" in refusal


def test_a_value_with_which_the_cluster_cannot_start_is_refused_before_any_run(pgconc):
    refusal = pgconc(*QUICK, "--set", "shared_preload_libraries='',no_such_library", status=2)
    assert "no_such_library" in refusal.stderr and "[1/" not in refusal.stderr


def test_a_search_path_cannot_lead_a_task_to_someone_elses_table(pgconc, database, once):
    database.query("CREATE TABLE simple_insert (LIKE pg_am)")
    given = ["--task", "simple_insert", "-j", 2, "--set", "search_path=public"]
    (cell,) = pgconc.json(*once, *given)["cells"]
    assert cell["summary"]["committed"] == 2
    assert database.value("SELECT count(*) FROM simple_insert") == 0


def test_a_sweep_shows_flushes_beside_throughput(pgconc, server):
    if server.connection.server_version < 150000:
        pytest.skip("flushes are counted from PostgreSQL 15")
    given = ["--task", "simple_insert", "-j", 1, "-t", 30, "--set", "commit_delay=0,10"]
    table = pgconc(*QUICK[:4], *given, "-o", "r.json", "-o", "r.html").stdout
    assert "flushes/s" in table and "commits/flush" in table
    assert "commits/flush by commit_delay" in (pgconc.folder / "r.html").read_text()
    rows = csv.DictReader(pgconc("report", "--format", "csv").stdout.splitlines())
    grouping = [float(row["commits_per_flush"]) for row in rows]
    # One client shares no flush; the server may add one or two of its own.
    assert len(grouping) == 2 and all(0.7 < figure <= 1 for figure in grouping)


def test_a_search_keeps_within_the_requirements_and_confirms_its_winner(pgconc, once):
    # Throughput rises with the setting, until from 700 on some transactions fail. Fast ones
    # sleep too, or a little noise would multiply their time and hide the gain.
    script = pgconc.write(
        "s.sql",
        "SELECT 1 / (value < 700 OR :client_id > 0)::int "
        "FROM (SELECT current_setting('commit_siblings')::int AS value) AS s;\n"
        "SELECT pg_sleep(0.03 + 0.4 * (current_setting('commit_siblings')::int < 300)::int);",
    )
    given = ["-f", script, "-c", 2, "--tune", "commit_siblings=0..1000", "--require", "failed<1%"]
    results = pgconc.json(*once, *given, "--sample-interval", 0)
    (tuning,) = results["tunings"]
    cells = results["cells"]
    value = [cell["conditions"]["set.commit_siblings"] for cell in cells]
    assert 8 <= len(tuning["probes"]) <= 12 and len(cells) == len(tuning["probes"]) + 2
    assert value[tuning["reference"]] == 5 and 300 <= value[tuning["winner"]] < 700
    assert [len(cells[tuning[key]]["runs"]) for key in ("winner", "reference")] == [5, 5]
    assert not cells[value.index(1000)]["compliance"]["ok"]
    assert tuning["gain"]["verdict"] == "faster" and tuning["gain"]["ci95"][0] > 1
    assert ": a gain. commit_siblings=" in " ".join(pgconc("report").stdout.split())
