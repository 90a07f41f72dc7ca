"""The examples of the README, docs/ and --help work. docs/development.md gives the rules."""

import re
import shlex
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import DEADLINE, ROOT, Database, Pgconc

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOP = Path(__file__).parent / "shop"
EXAMPLE = ROOT / "examples" / "shop"

BLOCK = re.compile(r"^ *```(\w*)\n([\s\S]*?)^ *```", re.MULTILINE)
PROMPTS = {"sh": r"^ *", "bash": r"^ *", "yaml": r"^[ -]*run: "}
OTHER_PROMPT = r"^ *(?:\$ |(?=(?:\./)?pgconc ))"
QUOTED = r"""'[^']*'|"[^"]*"|\\[\s\S]"""
HERE_DOCUMENT = r"<<-?'?(?P<end>\w+)'?[\s\S]*?\n(?P=end)$"
COMMAND = rf"""(?:{HERE_DOCUMENT}|(?<!\S)\#.*|{QUOTED}|[^'"\n])+"""
CALL = re.compile(
    r"(?P<launcher>(?:[^\s#]+ +)*?)(?:(?:\./)?pgconc|(?:pgconc/)?scripts/run)(?!\S)"
    rf"""(?P<arguments>(?:{QUOTED}|[^'"|>&;#])*)(?P<rest>[\s\S]*)"""
)
NEEDS_OWN = re.compile(r"# needs your own \w+$")
TEXT_TOOLS = ["cat", "echo", "grep", "head", "jq", "printf", "tail"]
# These take minutes, so scripts/test-install runs them, with the text on the right.
INSTALLING = {
    "scripts/test": "cd pgconc; scripts/test",
    'sudo apt install "$(scripts/package)"': "cd pgconc; scripts/package",
}

URLS = {"--dsn", "--admin-dsn", "--copy-from"}
OTHER_TARGETS = {"--host", "-h", "--port", "-p", "--user", "-U", "--pass", "--dbname", "--db", "-d"}
OWN_CLUSTER = {"--local", "--data-dir", "--flush-latency", "--flush-iops", "--replicas", "--study"}
PLANS = {"--config", "--study"}
MAY_MISS = {"--require", "--fail-on-regression", "--check"}
SHORTER = {
    "--duration": "50ms",
    "-T": "50ms",
    "--warmup": "10ms",
    "--max-repetitions": "5",
    "--threads": "4",
    "--clients": "4",
    "-c": "4",
    "--scale": "1",
    "-s": "1",
}


def commands(text):
    for language, block in BLOCK.findall(text):
        prompt = PROMPTS.get(language, OTHER_PROMPT)
        for match in re.finditer(rf"{prompt}({COMMAND})", block, re.MULTILINE):
            if not match[1].startswith("#"):
                yield match[1].replace("\\\n", " ")
    for command in sorted(set(re.findall(r"`((?:\./)?pgconc [^`]*)`", BLOCK.sub("", text)))):
        if re.fullmatch(r"\S+\s+[a-z]+", command):  # only the name of a command
            command += " --help"
        if not re.search(r"[A-Z]{3}|…|\.\.\.", command):  # else it holds a placeholder
            yield " ".join(command.split())


def broken_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            yield f"{path}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def shop_log():
    """Two sessions that sell products, with a lost update, and look up their orders."""
    lines = []
    for sale in range(40):
        product = sale % 10 + 1
        prefix = f"2025-03-01 14:00:00.{sale * 10:03} UTC [{7 + sale % 2}] LOG:  statement:"
        lines += [
            f"{prefix} BEGIN;",
            f"{prefix} SELECT stock FROM products WHERE id = {product};",
            f"{prefix} UPDATE products SET stock = {99 - sale // 10} WHERE id = {product};",
            f"{prefix} INSERT INTO orders (product_id) VALUES ({product});",
            f"{prefix} COMMIT;",
            f"{prefix} SELECT id FROM orders WHERE product_id = {product};",
        ]
    return "\n".join(lines) + "\n"


def shortened(words):
    """An event comes a hundred times sooner, and has a second in which to end."""
    shorter = SHORTER | ({"-T": "1s", "--duration": "1s"} if "--at" in words else {})
    return [
        re.sub(r"^(\d+)s=", r"\g<1>0ms=", word) if before == "--at" else shorter.get(before, word)
        for before, word in pairwise([None, *words])
    ]


def by_count(words):
    """With one transaction for each client in place of a duration."""
    for place, word in enumerate(words):
        if word in ("--duration", "-T"):
            return [*words[:place], "--transactions", 1, *words[place + 2 :]]
    return words


class Reader:
    """Follows one page in one folder, with the tests' server in place of any that it names."""

    def __init__(self, pgconc, database, stand_ins, pg_bin):
        self.pg_bin = pg_bin
        self.pgconc, self.database, self.stand_ins = pgconc, database, stand_ins
        self.env = {"PGHOST": str(database.host), "PGUSER": "postgres", "PGDATABASE": database.name}
        self.tools = pgconc.folder / "tools"
        self.tools.mkdir()
        for tool in TEXT_TOOLS:
            (self.tools / tool).symlink_to(shutil.which(tool))
        pgconc.write("state/pgconc/last.json", stand_ins[".json"])
        database.query(stand_ins["schema.sql"])

    def read(self, text):
        saved = re.findall(r"Save this as `([^`]*)`[^`]*```toml\n([^`]*)```", text)
        assert len(saved) == text.count("```toml"), "say what to save each config file as"
        for name, content in saved:
            assert f"--config {name}" in text, f"no command uses {name}"
            self.pgconc.write(name, content)
            self.provide([content], Path(name).parent)
        for command in commands(text):
            self.follow(command)

    def follow(self, command):
        print("$", command)
        call = CALL.fullmatch(command)
        bare = command.partition(" #")[0].strip()
        if command.split()[0] in TEXT_TOOLS:
            self.provide(re.findall(r"\S+\.json", command))
            self.shell(re.sub(r"(sleep \d+) s", r"\g<1>0 ms", command))
        elif NEEDS_OWN.search(command):
            if call:
                words = self.localized(call["arguments"])
                self.pgconc(*words, "--help" if words[0] == "record" else "--dry-run")
        elif bare in INSTALLING:
            assert INSTALLING[bare] in (ROOT / "scripts" / "test-install").read_text()
        else:
            assert call and not call["launcher"], f"neither run nor marked: {command}"
            assert call["rest"][:1] in "|>#", f"not run: {call['rest']}"
            output = self.call(self.localized(call["arguments"]))
            if call["rest"].startswith(("|", ">")):
                self.shell("cat " + call["rest"], output)

    def shell(self, command, text=""):
        options = {"cwd": self.pgconc.folder, "env": {"PATH": self.tools}, "text": True}
        subprocess.run([shutil.which("bash"), "-ec", command], input=text, check=True, **options)

    def provide(self, words, folder=Path()):
        """Makes stand-ins for the files that the page takes for granted."""
        for name in re.findall(r"[\w/.-]+\.(?:json|sql|toml|dump|log)", " ".join(words)):
            path = folder / name
            if not (self.pgconc.folder / path).exists():
                self.pgconc.write(path, self.stand_ins.get(path.name, self.stand_ins[path.suffix]))

    def localized(self, arguments):
        words, result = iter(shlex.split(arguments)), []
        for word in words:
            option = word.partition("=")[0]
            if option in URLS | OTHER_TARGETS:
                if option == word:
                    next(words)
                if option in URLS:
                    result += [option, f"{self.database.dsn} application_name=e{len(result)}"]
            elif word == "--pg-bin":
                result += [word, ",".join(str(self.pg_bin) for _ in next(words).split(","))]
            elif "*." in word:
                result += [word.replace("*", name) for name in "ab"]
            else:
                assert "://" not in word and "host=" not in word, "name a server with --dsn"
                result.append(word)
        self.provide(result)
        return result

    def benchmark(self, words):
        """Checks the plan as it is written, and returns the arguments for a short run of it."""
        self.pgconc(*words, "--dry-run")
        given, short = set(words), shortened(words)
        judged = self.is_gated(words) or any(word.endswith(".json") for word in words)
        if not given & {"--config", "--task", "--file", "-f"}:
            short += ["--task", "simple_insert"]
        if not given & {"--isolation", "--baseline"} and not judged:
            short += ["--isolation", "serializable"]
        if "--repetitions" not in given:
            # A verdict, now or on saved results, takes two runs.
            short += ["--repetitions", 2 if judged else 1]
        # It takes a commit in each too, which only a count makes sure of.
        if judged and not given & {"--warmup", "--at", "--tune"}:
            short = by_count(short)
        # A search, a config file and a study have a duration of their own.
        if not given & {"--duration", "-T", "--transactions", "-t"}:
            if "--tune" in given:
                short += ["--duration", "100ms"]
            elif given & PLANS:
                short += ["--transactions", 2]
        return short

    def with_configs(self, words):
        configs = [word for before, word in pairwise(words) if before == "--config"]
        return " ".join(words + [(self.pgconc.folder / name).read_text() for name in configs])

    def is_gated(self, words):
        return "fail-on-" in self.with_configs(words)

    def is_recorded(self, words):
        return "Written by pgconc record" in self.with_configs(words)

    def call(self, words):
        """Returns the standard output."""
        given = set(words)
        if given & {"--version", "--help", "--help-all", "--dry-run"}:
            short = words
        elif words[:1] == ["--config"] and self.is_recorded(words):
            once = ["--isolation", "read_committed", "--repetitions", 1]
            short = [*words, *once, "--clients", 2, "--warmup", "0s", "--duration", "2s"]
        elif not words or words[0].startswith("-"):
            short = self.benchmark(words)
        elif words[0] == "record":
            own = {"--load": "shop.sql", "--app": "app.py", "--traffic": "traffic.py"}
            short = [
                EXAMPLE / own[before] if before in own else word
                for before, word in pairwise([None, *words])
            ]
        elif words[0] == "explore" and self.is_recorded(words):
            short = [*words, "--isolation", "read_committed"]
        elif words[0] == "explore":
            # Enough for every pair of scripts: with fewer, something is untested.
            schedules = 900 if "--task" in given else 200
            short = [*words, "--max-transactions", 2, "--max-schedules", schedules]
        elif words[0] == "pgbench":
            short = [*by_count(shortened(words))[:-1], self.database.name]
        else:
            short = shortened(words)
            if words[0] == "watch" and not given & {"--duration", "-T"}:
                short += ["--duration", "50ms"]
        process = self.pgconc.start(*short, env={} if given & OWN_CLUSTER else self.env)
        output, errors = process.communicate(timeout=DEADLINE)
        may_miss = given & MAY_MISS or self.is_gated(words)
        assert process.returncode in ((0, 3) if may_miss else (0,)), output + errors
        return output


@pytest.fixture(scope="module")
def stand_ins(server, pg_bin, tmp_path_factory):
    """The reader's files, by name or else by extension. They belong to one shop that has rows."""
    files = {path.name: path.read_text() for path in SHOP.iterdir()}
    server.query("CREATE DATABASE manual")
    shop = Database(server.host, "manual")
    shop.query(files["schema.sql"])
    shop.close()
    dump = subprocess.check_output([pg_bin / "pg_dump", "-Fc", shop.dsn])
    server.query("DROP DATABASE manual WITH (FORCE)")
    plan = ["--task", "simple_insert", "--threads", 4, "--repetitions", 2, "--format", "json"]
    return files | {
        "tables.sql": files["schema.sql"],
        ".sql": files["checkout.sql"],
        ".dump": dump,
        ".log": shop_log(),
        ".toml": "",
        ".json": Pgconc(tmp_path_factory.mktemp("sample"))("--dsn", server.dsn, *plan).stdout,
    }


@pytest.fixture
def reader(pgconc, database, stand_ins, pg_bin):
    return Reader(pgconc, database, stand_ins, pg_bin)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(commands(page.read_text())) or "```toml" in page.read_text()],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_work(reader, page):
    reader.read(page.read_text())


def test_the_examples_of_the_manual_page_and_so_of_help_work(reader):
    page = reader.pgconc("generate", "man").stdout.split(".SH EXAMPLES")[1].split(".SH")[0]
    examples = re.findall(r"^\\&(.*)", page.replace("\\-", "-").replace("\\(aq", "'"), re.MULTILINE)
    assert len(examples) >= 10
    for command in examples:
        # A search takes a dozen runs, and the manual's pages have made such searches.
        reader.follow(command + " --dry-run" * ("--tune" in command))


def test_a_broken_example_or_one_that_is_neither_run_nor_marked_is_noticed(reader):
    for text in [
        "```sh\n./pgconc --thraeds 8   # a comment's quote\n```",
        "```sh\nmpiexec -n 2 pgconc --task nothing  # needs your own machines\n```",
        "```sh\npgconc report --baseline nothing\n```",
        "```sh\npgconc --task simple_insert --threads 1 --format json | jq 'error'\n```",
        "```sh\nmpiexec -n 2 pgconc --task simple_insert\n```",
        "```sh\npgconc list && psql\n```",
        "```console\n$ pg_dump shop\n```",
        "```yaml\n- run: make\n```",
        "```toml\nclients = 8\n```",
        "```\npgconc list nothing\n```",
        "Run `pgconc list nothing`.",
    ]:
        with pytest.raises((AssertionError, subprocess.CalledProcessError)):
            reader.read(text)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A b\n```sh\n# c\n```\n[1](#a-b) [2](page.md#c) [3](gone.md)\n")
    assert list(broken_links(page)) == ["page.md#c", "gone.md#"]
