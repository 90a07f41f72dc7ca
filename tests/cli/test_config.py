"""Config files and studies."""

import json
import subprocess


def conditions(pgconc, *arguments, keys):
    cells = pgconc.json(*arguments, "--dry-run")["cells"]
    return [tuple(cell["conditions"].get(key) for key in keys.split()) for cell in cells]


def test_the_isolation_study_is_the_whole_experiment(pgconc):
    cells = conditions(pgconc, "--study", "isolation", keys="task isolation threads")
    assert len(set(cells)) == 12 * 3 * 5
    assert sorted({cell[2] for cell in cells}) == [100, 200, 400, 800, 1600]


def test_the_command_line_overrides_a_file_and_definitions_merge(pgconc):
    pgconc.write("in/s.sql", "SELECT :a, :b")
    pgconc.write(
        "in/p.toml",
        """
        file = "s.sql"
        isolation = "serializable"
        threads = [1, 2]
        duration = 30
        [define]
        a = ["x,y", 2]
        b = 1""",
    )
    arguments = ["--config", "in/p.toml", "-D", "b=007", "--clients", 5, "-t", 3]
    assert conditions(pgconc, *arguments, keys="define.a define.b threads clients") == [
        ("x,y", "007", None, 5),
        (2, "007", None, 5),
    ]
    assert pgconc.json(*arguments, "--dry-run")["cells"][0]["transactions"] == 3


def test_variants_add_products_from_a_file_saved_on_windows(pgconc, database):
    text = f"""dsn = "{database.dsn}"
        task = "select_single"
        isolation = "read committed"
        repetitions = 1
        [[variant]]
        name = "few"
        threads = [1, 2]
        [[variant]]
        name = "many"
        clients = 8
        transactions = 2
        """
    pgconc.write("p.toml", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    cells = pgconc.json("--config", "p.toml")["cells"]
    counts = [(cell["conditions"]["variant"], cell["summary"]["committed"]) for cell in cells]
    assert counts == [("few", 1), ("few", 2), ("many", 16)]
    assert conditions(pgconc, "--config", "p.toml", "--rows", 5, keys="rows") == [(5,)] * 3


def test_text_in_a_list_stays_as_it_is(pgconc):
    texts = ["'open", "b'", " padded ", '"quoted"', "'a,b'", "", "a,b"]
    pgconc.write("s.sql", "SELECT :a")
    pgconc.write(
        "p.toml", f'file = "s.sql"\nisolation = "serializable"\ndefine.a = {json.dumps(texts)}'
    )
    assert conditions(pgconc, "--config", "p.toml", keys="define.a") == [(t,) for t in texts]


def test_a_setting_may_have_a_dot_in_its_name(pgconc):
    text = 'task = "simple_insert"\nisolation = "serializable"\n[set]\napp.tenant = [1, 2]'
    pgconc.write("p.toml", text + '\n"app.zone" = "x"')
    cells = conditions(pgconc, "--config", "p.toml", keys="set.app.tenant set.app.zone")
    assert cells == [(1, "x"), (2, "x")]


def test_a_whole_number_with_a_point_is_not_an_integer_in_scripts(pgconc, once):
    pgconc.write("s.sql", "SELECT 1")
    pgconc.write("c.sql", "\\set half 5 / :two\nSELECT :half = 2.5")
    pgconc.write("p.toml", 'file = "s.sql"\ncheck = "c.sql"\nthreads = 1\ndefine.two = 2.0')
    (check,) = pgconc.json(*once, "--config", "p.toml")["cells"][0]["checks"]
    assert check["ok"]


def test_a_connection_string_replaces_the_files_server(pgconc, database):
    text = f'host = "{pgconc.folder}"\nport = 1\nuser = "nobody"\ndbname = "none"'
    arguments = ["--config", pgconc.write("p.toml", text), "--test-connection"]
    for named in [["--dsn", database.dsn], [database.dsn]]:
        assert f"postgres@{database.host}:5432/{database.name}" in pgconc(*arguments, *named).stdout


def test_an_option_replaces_the_files_definition_of_its_variable(pgconc):
    pgconc.write("p.toml", 'task = "tpcb"\nisolation = "serializable"\ndefine.scale = 9')
    assert conditions(pgconc, "--config", "p.toml", keys="scale") == [(9,)]
    assert conditions(pgconc, "--config", "p.toml", "--scale", 2, keys="scale") == [(2,)]


def test_every_variant_gets_the_script_from_standard_input(pgconc):
    pgconc.write("p.toml", '[[variant]]\nname = "a"\n[[variant]]\nname = "b"\nthreads = 2')
    arguments = ["--config", "p.toml", "-f", "-", "--isolation", "serializable", "--dry-run"]
    process = pgconc.start(*arguments, stdin=subprocess.PIPE)
    assert "2 cells to run" in process.communicate("SELECT 1", timeout=60)[0]
