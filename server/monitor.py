"""What the server has seen. Totals only grow, so any number of readers can take windows from them."""

import math
import operator
import time
from bisect import bisect_left
from dataclasses import dataclass, field, fields, replace
from typing import Self

from .source import KINDS, Source

#: One stalled download must not decide a window's mean.
LONGEST_COUNTED_S = 10.0
LATENCY_BOUNDS_S = (
    1e-4,
    2.5e-4,
    5e-4,
    1e-3,
    2.5e-3,
    5e-3,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1.0,
    2.5,
    5.0,
    10.0,
)
CONTEXT_NAMES = (*(f"{kind}_share" for kind in KINDS), "log_size", "compressed_share", "log_requests")


@dataclass(slots=True)
class Totals:
    """Sums over the requests for which there was a file."""

    requests: int = 0
    hits: int = 0
    #: Requests that got an error instead: not found, or a method that is not allowed.
    refused: int = 0
    body_bytes: int = 0
    #: Requests during which no swap took place.
    timed: int = 0
    #: Of those, from arrival to the last byte written.
    latency_s: float = 0.0
    cpu_s: float = 0.0
    clock_s: float = 0.0
    log_sizes: float = 0.0
    compressed_shares: float = 0.0
    kinds: list[int] = field(default_factory=lambda: [0] * len(KINDS))
    #: Timed requests, by the first of LATENCY_BOUNDS_S that they kept within; last, the slower ones.
    latencies: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_BOUNDS_S) + 1))

    def record(self, source: Source, hit: bool, body_bytes: int, latency_s: float | None) -> None:
        self.requests += 1
        self.hits += hit
        self.body_bytes += body_bytes
        if latency_s is not None:
            self.timed += 1
            self.latency_s += latency_s if latency_s < LONGEST_COUNTED_S else LONGEST_COUNTED_S
            self.latencies[bisect_left(LATENCY_BOUNDS_S, latency_s)] += 1
        self.log_sizes += source.log_size
        self.compressed_shares += source.compressed_share
        self.kinds[source.kind] += 1

    def snapshot(self) -> Self:
        counts = {name: getattr(self, name).copy() for name in _COUNTS}
        return replace(self, cpu_s=time.process_time(), clock_s=time.perf_counter(), **counts)

    def __sub__(self, earlier: Self) -> Self:
        changes = {name: getattr(self, name) - getattr(earlier, name) for name in _SUMS}
        for name in _COUNTS:
            changes[name] = list(map(operator.sub, getattr(self, name), getattr(earlier, name)))
        return replace(self, **changes)

    @property
    def mean_latency_ms(self) -> float | None:
        return 1e3 * self.latency_s / self.timed if self.timed else None

    @property
    def hit_rate(self) -> float | None:
        return self.hits / self.requests if self.requests else None

    @property
    def context(self) -> tuple[float, ...] | None:
        """The request mix, as in CONTEXT_NAMES, each about 0 to 1. It describes the files, not how they were served."""
        if not self.requests:
            return None
        sums = (*self.kinds, self.log_sizes / 24, self.compressed_shares)
        return (*(round(total / self.requests, 5) for total in sums), round(math.log2(self.requests) / 16, 5))


_COUNTS = ("kinds", "latencies")
_SUMS = [each.name for each in fields(Totals) if each.name not in _COUNTS]


class WindowReader:
    """Each `read` gives what happened since the last."""

    def __init__(self, totals: Totals) -> None:
        self._totals = totals
        self._last = totals.snapshot()

    def read(self) -> Totals:
        earlier, self._last = self._last, self._totals.snapshot()
        return self._last - earlier
