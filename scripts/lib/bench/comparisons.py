"""What is measured. To add a comparison, write its function and list it here.

A function takes one round. The order of its two sides alternates from round to round, so that
neither always runs on the state that the other left.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import copies
import exploring
import features
import importing
import lightness
import machines
import order_entry
import proxying
import queueing
import reporting
import scale
import transports
from rounds import Round, Sample
from server import Link


@dataclass(frozen=True)
class Comparison:
    take: Callable[[Round], Iterator[Sample]]
    rounds: int = 5  # more where the margin is narrow; fewer where a round is slow
    series: int = 1  # each must meet the targets by itself
    max_connections: int = 100
    by_default: bool = True
    link: Link = "socket"


COMPARISONS = {
    comparison.take.__name__: comparison
    for comparison in (
        Comparison(lightness.select, rounds=11),
        Comparison(lightness.two_threads, rounds=11),
        Comparison(lightness.hundred, rounds=11, series=3, max_connections=120),
        Comparison(lightness.crowd, rounds=11, max_connections=320),
        Comparison(lightness.tpcb, rounds=11),
        Comparison(lightness.tcp, rounds=11, link="tcp"),
        Comparison(lightness.tls, rounds=11, link="tls"),
        Comparison(lightness.tls_eighty, rounds=11, link="tls"),
        Comparison(transports.paths, rounds=11, max_connections=120),
        Comparison(scale.idle_clients, rounds=3),
        Comparison(scale.many_threads, rounds=3),
        Comparison(scale.many_connections, rounds=3, max_connections=2020),
        Comparison(scale.long_run, rounds=1, by_default=False),
        Comparison(features.threads, rounds=11),
        Comparison(features.memory, rounds=1),
        Comparison(features.article),
        Comparison(features.relay, rounds=3),
        Comparison(features.sampler, rounds=3),
        Comparison(features.watch, rounds=3, max_connections=120),
        Comparison(features.load),
        Comparison(proxying.proxy, rounds=11),
        Comparison(copies.clone, rounds=3),
        Comparison(exploring.explore, rounds=3),
        Comparison(queueing.capacity, rounds=10, by_default=False),
        Comparison(reporting.reports, rounds=3),
        Comparison(importing.import_log, rounds=3),
        Comparison(order_entry.tpcc, rounds=3),
        Comparison(machines.ranks, rounds=3),
        Comparison(machines.terminal, rounds=3),
    )
}
