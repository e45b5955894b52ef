"""The emulated waits of the origin and of the client's link. They depend on bytes moved, and on nothing else."""

import asyncio
import select
import selectors
import sys
import time
from typing import NamedTuple

from .settings import LinkSettings, OriginSettings

_COARSE_S, _POLL_S = 0.02, 0.0002


class Channel(NamedTuple):
    """A delay before the first byte, and a time for each byte."""

    delay_s: float
    seconds_per_byte: float

    @classmethod
    def of_origin(cls, origin: OriginSettings) -> "Channel | None":
        return cls._unless_free(origin.latency_ms, origin.megabytes_per_s * 1e6)

    @classmethod
    def of_link(cls, link: LinkSettings) -> "Channel | None":
        return cls._unless_free(link.round_trip_ms, link.megabits_per_s * 1e6 / 8)

    @classmethod
    def _unless_free(cls, delay_ms: float, bytes_per_s: float) -> "Channel | None":
        return cls(delay_ms / 1e3, 1 / bytes_per_s if bytes_per_s else 0) if delay_ms or bytes_per_s else None

    async def carry(self, size: int) -> None:
        await asyncio.sleep(self.delay_s + size * self.seconds_per_byte)


class Transfer:
    """One body crossing a channel in pieces. It keeps a deadline, so that timers' overshoots do not add up."""

    def __init__(self, channel: Channel) -> None:
        self._seconds_per_byte = channel.seconds_per_byte
        self._delay_s = channel.delay_s
        self._free_at = 0.0

    async def carry(self, size: int, ready_at: float) -> None:
        """Wait until `size` more bytes, which could start at `ready_at`, have crossed."""
        self._free_at = max(self._free_at, ready_at + self._delay_s) + size * self._seconds_per_byte
        await asyncio.sleep(self._free_at - time.perf_counter())


class _PreciseSelector(selectors.DefaultSelector):
    """epoll rounds a timeout up to whole milliseconds; select() on its descriptor does not."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout:
            select.select([self], [], [], timeout)
            timeout = 0
        return super().select(timeout)


class _PollingSelector(selectors.SelectSelector):
    """Windows ends a select() only on its 16 ms tick, while time.sleep has a finer timer."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None or timeout > 2 * _COARSE_S:
            return super().select(timeout and timeout - _COARSE_S)
        ready = super().select(0)
        if timeout and not ready:
            time.sleep(min(timeout, _POLL_S))
        return ready


class PollingLoop(asyncio.SelectorEventLoop):
    """Precise timers where the system has a coarse clock. asyncio would run any that is due within one tick."""

    def __init__(self) -> None:
        super().__init__(_PollingSelector())
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


def new_event_loop(precise_timers: bool) -> asyncio.AbstractEventLoop:
    """uvloop is faster, but its timers tick in whole milliseconds, which is more than most link waits."""
    if sys.platform == "win32":
        return PollingLoop() if precise_timers else asyncio.new_event_loop()
    if precise_timers:
        return asyncio.SelectorEventLoop(_PreciseSelector() if sys.platform == "linux" else None)
    import uvloop

    return uvloop.new_event_loop()
