"""What a comparison is given, and what it yields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from server import Server

Result = TypeVar("Result")


@dataclass(frozen=True)
class Sample:
    """One round's value of a figure. With a `baseline`, the target is for the ratio to it."""

    figure: str
    unit: str
    value: float
    baseline: float | None
    relation: str  # <, <= or >=
    target: float


@dataclass(frozen=True)
class Round:
    server: Server
    number: int

    def both(self, one: Callable[[], Result], other: Callable[[], Result]) -> tuple[Result, Result]:
        if self.number % 2 == 0:
            return one(), other()
        second = other()
        return one(), second
