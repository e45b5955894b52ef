"""The dashboard on a port and a thread of its own, for a loop that runs outside the server's process."""

import asyncio
import os
import threading
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack
from typing import Any, Self

from aiohttp import web

from ...adapter import Observation, Policy
from ...server.addresses import TOKEN_VARIABLE
from ...server.app import listen
from ...server.guard import guard
from ..deployment import http_url
from .routes import PAGE_PATH, dashboard_routes
from .view import View

#: An open page asks for news more often than this.
_POLL_WITHIN_S = 4.0


class Dashboard:
    """Serves while its `with` block runs. Give `record` each pair that `adapt` yields, and open `url`."""

    def __init__(
        self,
        policy: Policy,
        arms: Sequence[str],
        *,
        title: str = "",
        steps: int | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        if not 0 <= port <= 65535:
            raise ValueError(f"the dashboard's port must be 0 to 65535, not {port}")
        self._arms = arms
        self._host, self._port = host, port
        self._view = View(title or type(policy).__name__, policy, arms, steps)
        self._application = web.Application(middlewares=[guard(host, os.environ.get(TOKEN_VARIABLE))])
        self._application.add_routes(dashboard_routes(self._state))
        self._polled_at = -_POLL_WITHIN_S
        self._ended = False
        self._end_was_seen = threading.Event()

    def record(self, arm: int, seen: Observation) -> None:
        self._view.record(self._arms[arm], seen)

    def _state(self, whole: bool) -> dict[str, Any]:
        self._polled_at = time.monotonic()
        if not self._ended:
            return self._view.state(whole)
        self._end_was_seen.set()
        # The page can ask for nothing after this, so it gets both spans.
        return self._view.state(whole) | {
            "ended": True,
            "other_span": self._view.state(not whole)["stretches"],
        }

    def __enter__(self) -> Self:
        loop, listening = asyncio.new_event_loop(), AsyncExitStack()
        thread = threading.Thread(target=loop.run_forever, name="dashboard", daemon=True)
        runner = web.AppRunner(self._application, access_log=None, shutdown_timeout=1)
        with ExitStack() as stack:
            stack.callback(loop.close)
            thread.start()
            stack.callback(thread.join)
            stack.callback(loop.call_soon_threadsafe, loop.stop)
            stack.callback(lambda: asyncio.run_coroutine_threadsafe(listening.aclose(), loop).result())
            started = asyncio.run_coroutine_threadsafe(
                listen(listening, runner, self._host, self._port), loop
            )
            self.url = http_url(self._host, started.result()) + PAGE_PATH
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        with self._stack:
            self._ended = True
            # A page that is open gets to show the last steps.
            self._end_was_seen.wait(max(0.0, self._polled_at + _POLL_WITHIN_S - time.monotonic()))
