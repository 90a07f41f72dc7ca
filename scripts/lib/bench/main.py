"""Measures pgconc beside `pgbench -M prepared` on servers that it starts and removes.

Each figure is the median over the rounds; a ratio is the median of each round's ratio. The exit
status is 3 if a target was missed. Set PGCONC to measure another binary than this checkout's.
"""

import argparse
import operator
import os
import signal
import sys
from statistics import median

from comparisons import COMPARISONS, Comparison
from rounds import Round, Sample
from server import BenchError, find_programs, run, running_server

RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}
ROW = "{:<42}{:>23}{:>8}{:>14}{:>9}  {}"


def parse_arguments() -> argparse.Namespace:
    listing = [f"  {name:<18}{each.take.__doc__}" for name, each in COMPARISONS.items()]
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="\n".join(["comparisons:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", metavar="COMPARISON", help="default: all but long_run and capacity"
    )
    parser.add_argument("--rounds", type=int, help="default: from 1 to 11, to suit each")
    parser.add_argument("--series", type=int, help="default: 3 for hundred, and otherwise 1")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in COMPARISONS:
            parser.error(f"unknown comparison '{name}'; there are {', '.join(COMPARISONS)}")
    if any(count is not None and count < 1 for count in (arguments.rounds, arguments.series)):
        parser.error("--rounds and --series must be at least 1")
    return arguments


def report(samples: list[Sample]) -> bool:
    """Prints one figure from its value in each round, and says whether it meets its target."""
    first = samples[0]
    sides = [median(sample.value for sample in samples)]
    if first.baseline is None:
        figures = [sample.value for sample in samples]
    else:
        pairs = [(sample.value, sample.baseline) for sample in samples if sample.baseline]
        sides.append(median(baseline for _, baseline in pairs))
        figures = [value / baseline for value, baseline in pairs]
    met = bool(RELATIONS[first.relation](median(figures), first.target))
    row = ROW.format(
        first.figure,
        " / ".join(f"{side:,.{0 if side >= 1000 else 1}f}" for side in sides) + f" {first.unit:<3}",
        f"{median(figures):.3f}",
        f"{min(figures):.2f}..{max(figures):.2f}",
        f"{first.relation} {first.target}",
        "met" if met else "MISSED",
    )
    print(row, flush=True)
    return met


def measure(comparison: Comparison, rounds: int) -> list[bool]:
    """On a new server, so that no comparison inherits another's tables or checkpoints."""
    figures: dict[str, list[Sample]] = {}
    with running_server(comparison.max_connections, comparison.link) as server:
        # Keeps these runs from replacing the user's own last run.
        os.environ["XDG_STATE_HOME"] = str(server.folder / "state")
        for number in range(rounds):
            for sample in comparison.take(Round(server, number)):
                figures.setdefault(sample.figure, []).append(sample)
    return [report(samples) for samples in figures.values()]


def main() -> int:
    arguments = parse_arguments()
    # Unwinding stops the server, which would otherwise outlive this process.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    version = run(find_programs() / "postgres", "--version").strip()
    cores = len(os.sched_getaffinity(0))
    print(f"{version}; {cores} cores, load {os.getloadavg()[0]:.1f} at the start\n")
    print(ROW.format("figure", "measured    ", "median", "range", "target", "").rstrip())
    defaults = [name for name, comparison in COMPARISONS.items() if comparison.by_default]
    verdicts: list[bool] = []
    for name in dict.fromkeys(arguments.names or defaults):
        comparison = COMPARISONS[name]
        for _ in range(arguments.series or comparison.series):
            verdicts += measure(comparison, arguments.rounds or comparison.rounds)
    return 0 if all(verdicts) else 3


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
