"""The examples of the README, docs/ and --help work. docs/development.md gives the rules."""

import re
import shlex
import shutil
import subprocess
from itertools import pairwise

import pytest
from conftest import DEADLINE, ROOT, Pgconc

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MOST_CELLS = 6

QUOTED = r"""'[^']*'|"[^"]*"|\\[\s\S]"""
HERE_DOCUMENT = r"<<-?'?(?P<end>\w+)'?[\s\S]*?\n(?P=end)$"
COMMAND = rf"""(?:{HERE_DOCUMENT}|(?<!\S)\#.*|{QUOTED}|[^'"\n])+"""
CALL = re.compile(
    r"(?P<launcher>(?:[^\s#]+ +)*?)(?:(?:\./)?pgconc|scripts/run)(?!\S)"
    rf"""(?P<arguments>(?:{QUOTED}|[^'"|>&;#])*)(?P<rest>[\s\S]*)"""
)
TEXT_TOOLS = ["cat", "echo", "grep", "head", "jq", "printf", "tail"]

URLS = {"--dsn", "--admin-dsn", "--copy-from"}
OTHER_TARGETS = {"--host", "-h", "--port", "-p", "--user", "-U", "--pass", "--dbname", "--db", "-d"}
OWN_CLUSTER = {"--local", "--data-dir", "--flush-latency", "--flush-iops"}
TOO_LONG = {"--study", "--config", "--tune", "--replicas", "--pg-bin", "--at"}
MAY_MISS = {"--require", "--fail-on-regression", "--check"}
SHORTER = {"--duration": "50ms", "-T": "50ms", "--warmup": "10ms", "--max-repetitions": "5"}
LOG = "2025-03-01 14:00:00.000 UTC [7] LOG:  statement: SELECT random()\n"


def blocks(page):
    return re.findall(r"^ *```(\w*)\n([\s\S]*?)^ *```", page.read_text(), re.MULTILINE)


def commands(page):
    for language, text in blocks(page):
        prompt = r"^ *" if language in ("sh", "bash") else r"^ *\$ "
        for match in re.finditer(rf"{prompt}({COMMAND})", text, re.MULTILINE):
            yield match[1].replace("\\\n", " ")
    for command in re.findall(r"`((?:\./)?pgconc -[^`]*)`", page.read_text()):
        if not re.search(r"[A-Z]{3}|…|\.\.\.", command):  # else it holds a placeholder
            yield " ".join(command.split())


def by_count(words):
    """With one transaction for each client in place of a duration."""
    for place, word in enumerate(words):
        if word in ("--duration", "-T"):
            return [*words[:place], "--transactions", 1, *words[place + 2 :]]
    return words


class Reader:
    """Follows one page in one folder, with the tests' server in place of any that it names."""

    def __init__(self, pgconc, database, sample, pg_bin):
        self.pg_bin = pg_bin
        self.pgconc, self.database, self.sample = pgconc, database, sample
        self.env = {"PGHOST": str(database.host), "PGUSER": "postgres", "PGDATABASE": database.name}
        self.tools = pgconc.folder / "tools"
        self.tools.mkdir()
        for tool in TEXT_TOOLS:
            (self.tools / tool).symlink_to(shutil.which(tool))
        pgconc.write("state/pgconc/last.json", sample)

    def follow(self, command):
        print("$", command)
        if command.split()[0] in TEXT_TOOLS:
            self.provide(re.findall(r"\S+\.json", command))
            self.shell(command)
        elif call := CALL.fullmatch(command):
            output = self.call(shlex.split(call["arguments"]), launched=bool(call["launcher"]))
            if output and call["rest"].startswith(("|", ">")):
                self.shell("cat " + call["rest"], output)

    def shell(self, command, text=""):
        options = {"cwd": self.pgconc.folder, "env": {"PATH": self.tools}, "text": True}
        subprocess.run([shutil.which("bash"), "-ec", command], input=text, check=True, **options)

    def provide(self, words):
        """Makes stand-ins for the files that the page takes for granted."""
        for name in re.findall(r"[\w/.-]+\.(?:json|sql|toml|dump|log)", " ".join(words)):
            if not (self.pgconc.folder / name).exists():
                content = {"json": self.sample, "toml": "", "log": LOG}
                self.pgconc.write(name, content.get(name.rpartition(".")[2], "SELECT true;"))

    def localized(self, words):
        words, result = iter(words), []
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
        return result

    def call(self, words, launched):
        """Returns the standard output, if it ran."""
        words = self.localized(words)
        self.provide(words)
        given = set(words)
        short = [SHORTER.get(before, word) for before, word in pairwise([None, *words])]
        if not words or words[0].startswith("-") and not given & {"--version", "--help"}:
            self.pgconc(*words, "--dry-run")
            if launched or given & TOO_LONG:
                return None
            saves = any(word.endswith(".json") or "--fail-on" in word for word in words)
            if not given & {"--task", "--file", "-f"}:
                short += ["--task", "simple_insert"]
            if not given & {"--isolation", "--baseline"} and not saves:
                short += ["--isolation", "serializable"]
            # A verdict, now or on saved results, takes two runs.
            short += ["--repetitions", 2 if saves else 1]
            # It takes a commit in each too, which only a count makes sure of.
            if saves and "--warmup" not in given:
                short = by_count(short)
            cells = self.pgconc.json(*short, "--dry-run")["cells"]
            if len(cells) > MOST_CELLS or any(cell["conditions"].get("scale") for cell in cells):
                return None
        elif words[0] == "explore":
            short += ["--max-transactions", 2, "--max-schedules", 900]
        elif words[0] == "pgbench":
            short = [1 if before == "-s" else word for before, word in pairwise([None, *words])]
            short = [*by_count(short)[:-1], self.database.name]
        elif words[0] == "watch":
            short += ["--duration", "50ms"]
        process = self.pgconc.start(*short, env={} if given & OWN_CLUSTER else self.env)
        output, errors = process.communicate(timeout=DEADLINE)
        assert process.returncode in ((0, 3) if given & MAY_MISS else (0,)), output + errors
        return output


@pytest.fixture(scope="module")
def sample(server, tmp_path_factory):
    plan = ["--task", "simple_insert", "--threads", 4, "--repetitions", 2, "--format", "json"]
    return Pgconc(tmp_path_factory.mktemp("sample"))("--dsn", server.dsn, *plan).stdout


@pytest.fixture
def reader(pgconc, database, sample, pg_bin):
    return Reader(pgconc, database, sample, pg_bin)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(commands(page)) or blocks(page)],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_work(reader, page):
    for language, text in blocks(page):
        if language == "toml":
            reader.provide([text])
            reader.follow("pgconc --config " + reader.pgconc.write("page.toml", text))
    for command in commands(page):
        reader.follow(command)


def test_the_examples_of_the_manual_page_and_so_of_help_work(reader):
    page = reader.pgconc("generate", "man").stdout.split(".SH EXAMPLES")[1].split(".SH")[0]
    examples = re.findall(r"^\\&(.*)", page.replace("\\-", "-").replace("\\(aq", "'"), re.MULTILINE)
    assert len(examples) >= 10
    for command in examples:
        reader.follow(command)


@pytest.mark.parametrize(
    "command",
    [
        "./pgconc --thraeds 8   # a comment's quote",
        "mpiexec -n 2 pgconc --task nothing",
        "pgconc report --baseline nothing",
        "pgconc --task simple_insert --threads 1 --format json | jq 'error'",
    ],
)
def test_a_broken_example_is_noticed(reader, tmp_path, command):
    (tmp_path / "page.md").write_text(f"```sh\n{command}\n```\n")
    (found,) = commands(tmp_path / "page.md")
    with pytest.raises((AssertionError, subprocess.CalledProcessError)):
        reader.follow(found)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
