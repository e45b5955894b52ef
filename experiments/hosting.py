"""`host`: a scenario's server, for a controller on another machine."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from aiohttp import web

from ..analysis.provenance import hardware
from ..server import PLAIN
from ..server.addresses import TOKEN_VARIABLE, Addresses
from ..server.app import Server
from .processes.parent import allow_many_connections
from .scenario_file import ScenarioLike, load_scenario


def host(scenario: ScenarioLike, addresses: Addresses, on_ready: Callable[[Addresses], None]) -> None:
    """Generate the scenario's content, and serve it with the scenario's emulation until interrupted."""
    scenario = load_scenario(scenario)
    server = Server(scenario.workload().root, scenario.server)
    facts: dict[str, Any] = {"served": scenario.served(), "hardware": hardware()}

    async def describe(request: web.Request) -> web.Response:
        return web.json_response(facts)

    async def main() -> None:
        routes = [web.get("/experiment", describe)]
        async with server.listening(PLAIN, addresses, os.environ.get(TOKEN_VARIABLE), routes) as taken:
            facts["port"] = taken.port
            on_ready(taken)
            await asyncio.Event().wait()

    allow_many_connections()
    server.run(main())
