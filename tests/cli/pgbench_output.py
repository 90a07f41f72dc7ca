"""One parser for what pgbench 15 to 18 prints and logs. A measured figure is given as MEASURED."""

import re

MEASURED = "measured"
NUMBER = r"\d+\.\d+"
COUNT = r"(\d+ \(\d+\.\d{3}%\))"

# Each line of standard output matches one of these. Only what a group captures is compared.
SUMMARY = [
    r"pgbench \(\d+\.\d+.*",
    r"transaction type: (.*)",
    r"scaling factor: (\d+)",
    r"partition method: (\w+)",
    r"partitions: (\d+)",
    r"query mode: (\w+)",
    r"number of clients: (\d+)",
    r"number of threads: (\d+)",
    r"maximum number of tries: (\d+)",
    r"number of transactions per client: (\d+)",
    r"duration: (\d+) s",
    r"number of transactions actually processed: (\d+)(/\d+)?",
    rf"( - )?number of (failed transactions|serialization failures|deadlock failures): {COUNT}",
    rf"( - )?number of transactions (retried|skipped): {COUNT}",
    r"( - )?total number of retries: (\d+)",
    rf"number of transactions above the ({NUMBER}) ms latency limit: (\d+/\d+ \({NUMBER}%\))",
    rf"( - )?latency average = {NUMBER} ms( \(including failures\))?",
    rf"( - )?latency stddev = {NUMBER} ms",
    rf"rate limit schedule lag: avg {NUMBER} \(max {NUMBER}\) ms",
    rf"(initial|average) connection time = {NUMBER} ms",
    r"tps = \d+\.\d{6} \((without initial connection time|including reconnection times)\)",
    r"SQL script (\d+): (.*)",
    rf" - weight: (\d+) \(targets ({NUMBER})% of total\)",
    # Before 18 this line has the tps, and the next is missing.
    rf" - (\d+) transactions \(({NUMBER})% of total(?:, tps = {NUMBER})?\)",
    rf" - number of transactions actually processed: (\d+) \(tps = {NUMBER}\)",
    r"( - )?statement latencies in milliseconds( and failures|, failures and retries):",
    r"   [ \d]{7}\.\d{3} +(\d+)(?: +(\d+))?  ?(\S.*)",
]
PROGRESS = re.compile(
    rf"progress: (\d+)\.(\d+) s, {NUMBER} tps, lat {NUMBER} ms stddev {NUMBER}, \d+ failed"
    rf"(, lag {NUMBER} ms)?(, \d+ skipped)?(, \d+ retried, \d+ retries)?"
)


def common_to_15(stdout):
    """Without what older releases print in another way than 18."""
    # They divide by zero, and leave failures out of a script's count.
    differing = r".*NaN.*| - number of transactions actually.*"
    if re.search(r"failed transactions: [1-9]", stdout):
        differing += r"| - \d+ transactions.*"
    if re.search(r"(?m)^number of transactions actually processed: 0", stdout):
        differing += r"|(latency|initial|tps|total number of retries: 0).*"
    return re.sub(rf"(?m)^({differing})\n", "", stdout)


def summary(stdout, timed, release=18):
    """The lines in order. In a `timed` run no count is the same twice."""
    lines = []
    for line in (stdout if release >= 18 else common_to_15(stdout)).splitlines():
        matches = [match for pattern in SUMMARY if (match := re.fullmatch(pattern, line))]
        assert matches, line
        varies = timed and re.search("transactions|retries|failures", line)
        lines.append((matches[0].re.pattern, MEASURED if varies else matches[0].groups()))
    return lines


def processed(stdout):
    return int(re.search(r"actually processed: (\d+)", stdout)[1])


def progress(stderr):
    """The forms that its lines take."""
    lines = [line for line in stderr.splitlines() if line.startswith("progress:")]
    forms = set()
    for seconds, fraction, *extras in (PROGRESS.fullmatch(line).groups() for line in lines):
        forms.add((len(seconds), len(fraction), *map(bool, extras)))
    return forms


def notices(stderr, command_line):
    """The lines of standard error that do not vary, and which clients were aborted."""
    seed = r"\d+" if re.search(r"--random-seed=\d", command_line) else r"(?=\d)"
    fixed = r"(dropping|creating|generating|vacuuming|starting vacuum(?=\.\.\.end| pg)).*|done in"
    found = [match[0] for match in re.finditer(rf"(?m)^({fixed})", stderr)]
    found += re.findall(rf"setting random seed to {seed}|scale option ignored.*", stderr)
    found += re.findall(r"Run was aborted(?:;.*| due)|\d+ of \d+ tuples \(100%\)", stderr)
    found += re.findall(r"client \d+ got an error in command \d+ \(SQL\) of script \d+", stderr)
    return found + sorted(set(re.findall(r"error: (client \d+) ", stderr)))


def logs(folder, timed):
    """By each file's name without its PID: its lines, or in a `timed` run the forms they take."""
    files = {}
    for path in folder.glob("*log*"):
        lines = []
        for line in path.read_text().splitlines():
            fields = line.split(" ")
            if len(fields) == 15:
                assert all(map(str.isdigit, fields))
                lines.append("interval")
                continue
            client, number, time, script, seconds, micro, *rest = fields
            assert len(seconds) == 10 and int(micro) < 10**6 and all(map(str.isdigit, rest))
            outcome = MEASURED if time.isdigit() else time
            lines.append((len(rest),) if timed else (client, number, outcome, script, *rest))
        files[re.sub(r"\.\d+", "", path.name, count=1)] = sorted(set(lines) if timed else lines)
    return files
