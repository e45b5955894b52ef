"""`serve`: the server alone, on a user's files."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from ..server import ARMS, ServerSettings, find_config
from ..server.addresses import TOKEN_VARIABLE, Addresses
from ..server.app import Server
from .processes.parent import allow_many_connections
from .scenario_file import ScenarioLike, load_scenario


def serve(
    root: str | Path,
    *,
    port: int = 8080,
    control_port: int = 8081,
    host: str = "127.0.0.1",
    control_host: str = "127.0.0.1",
    config: str = "gzip+lru",
    adapter: str | None = None,
    window_s: float = 1.0,
    state: str | Path | None = None,
    seed: int = 0,
    scenario: ScenarioLike = None,
    dashboard: bool = False,
    on_ready: Callable[[Addresses], None] = lambda _: None,
) -> None:
    """Serve until interrupted. Nothing is emulated unless a `scenario` asks for it.

    With `dashboard`, the control port serves a live page at /dashboard/.
    """
    if state and not adapter:
        raise ValueError("state keeps what an adapter learned, so it needs an adapter")
    if not 0.01 <= window_s <= 86_400:
        raise ValueError(f"the window must be 0.01 to 86400 seconds, not {window_s}")
    chosen = None if scenario is None else load_scenario(scenario)
    arms = chosen.arm_names if chosen else [arm.name for arm in ARMS]
    server = Server(root, chosen.server if chosen else ServerSettings())
    first, addresses = find_config(config), Addresses(host, port, control_host, control_port)

    async def main() -> None:
        adaptation, board = None, None
        if adapter:
            from .self_adaptation import SelfAdaptation

            adaptation = SelfAdaptation(server, adapter, arms, seed, window_s, chosen.masks if chosen else {})
        if dashboard:
            from .dashboard.served import ServedDashboard

            title = f"{adapter} on {root}" if adapter else str(root)
            board = ServedDashboard(server, title, adaptation.policy if adaptation else None, arms)
        token = os.environ.get(TOKEN_VARIABLE)
        async with server.listening(first, addresses, token, board.routes if board else ()) as taken:
            on_ready(taken)
            if adaptation:
                await adaptation.run(state, board.record if board else None)
            else:
                await (board.watch(window_s) if board else asyncio.Event().wait())

    allow_many_connections()
    server.run(main())
