"""Logs that a test writes itself, for cases that a server does not give at will."""

import re
from datetime import datetime, timedelta

from server_logs import weights_in

START = datetime(2025, 3, 1, 14)

# A statement that ends its log may lack its further lines.
CLOSING = (9999, "LOG:  checkpoint starting: time")


def log_of(lines, prefix="{time} UTC [{pid}] ", start=START):
    """Ten lines a second, each SQL or a line with its severity, or (pid, such a line)."""
    text = ""
    for number, item in enumerate(lines):
        pid, line = item if isinstance(item, tuple) else (1, item)
        if not re.match("[A-Z]+:  ", line):
            line = "LOG:  statement: " + line
        time = (start + timedelta(seconds=number / 10)).isoformat(" ", "milliseconds")
        head = prefix.format(time=time, second=time[:19], pid=pid)
        text += head + line.replace("\n", "\n\t") + "\n"
    return text


def transfer(number):
    return ["BEGIN", f"UPDATE a SET n = 0 WHERE id = {number}", "DELETE FROM b", "COMMIT"]


def transfers(count):
    return [line for number in range(count) for line in transfer(number)]


class Imported:
    """`log` is its text or its lines."""

    def __init__(self, pgconc, log, *options):
        text = log if isinstance(log, str | bytes) else log_of([*log, CLOSING])
        output = pgconc("import", pgconc.write("a.log", text), "-o", "out", *options).stdout
        self.summary = " ".join(output.split())
        self.folder = pgconc.folder / "out"
        self.weights = weights_in(self.folder)

    def script(self, name):
        """Without its comment and its pauses, on one line."""
        text = (self.folder / f"{name}.sql").read_text().split("\n", 1)[1]
        return " ".join(re.sub(r"(?m)^\\sleep .*", "", text).split())

    def values(self, name):
        return (self.folder / f"{name}.csv").read_bytes().decode()
