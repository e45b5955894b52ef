"""The server: a content port and a control port on one event loop."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web

from .addresses import Addresses
from .configs import Config
from .control import control_routes
from .emulation import new_event_loop
from .ews import ews_routes
from .guard import guard
from .handler import ContentHandler
from .monitor import Totals
from .prometheus import prometheus_routes
from .settings import ServerSettings
from .site import Site
from .switchboard import Switchboard

_BACKLOG = 4096
_SHUTDOWN_S = 1.0
_LARGEST_COMMAND = 256 * 2**20


async def listen(stack: AsyncExitStack, runner: web.BaseRunner, host: str, port: int) -> int:
    """Serve until `stack` closes. Returns the port."""
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port, backlog=_BACKLOG).start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
        raise OSError(f"cannot listen on port {port} of {host}: {cause}") from None
    return int(runner.addresses[0][1])


class Server:
    def __init__(self, root: str | Path, settings: ServerSettings | None = None) -> None:
        self.settings = settings or ServerSettings()
        self.site = Site(root)
        self.switchboard = Switchboard(self.settings)
        self.totals = Totals()
        #: Whether somebody has chosen the configuration through the control port. A built-in adapter then waits.
        self.pinned = False

    @property
    def config(self) -> str:
        return self.switchboard.active.name

    async def pin(self, config: Config) -> None:
        self.pinned = True
        await self.switchboard.swap(config)

    def run(self, main: Coroutine[None, None, None]) -> None:
        """Run `main`, which makes the server listen, on the event loop that suits its settings."""
        with asyncio.Runner(loop_factory=lambda: new_event_loop(self.settings.emulates)) as runner:
            runner.run(main)

    @asynccontextmanager
    async def listening(
        self,
        config: Config,
        addresses: Addresses | None = None,
        token: str | None = None,
        extra_routes: Iterable[web.AbstractRouteDef] = (),
    ) -> AsyncIterator[Addresses]:
        """Serve while the block runs. Yields the addresses with the ports that were taken."""
        at = addresses or Addresses()
        control = web.Application(
            middlewares=[guard(at.control_host, token)], client_max_size=_LARGEST_COMMAND
        )
        handler = ContentHandler(self.site, self.switchboard, self.totals, self.settings)
        async with AsyncExitStack() as stack:
            stack.callback(self.switchboard.close)
            await self.switchboard.swap(config)
            control.add_routes(
                [*control_routes(self), *ews_routes(self), *prometheus_routes(self), *extra_routes]
            )
            content = web.ServerRunner(
                web.Server(handler.handle, access_log=None), shutdown_timeout=_SHUTDOWN_S
            )
            port = await listen(stack, content, at.host, at.port)
            runner = web.AppRunner(control, access_log=None, shutdown_timeout=_SHUTDOWN_S)
            control_port = await listen(stack, runner, at.control_host, at.control_port)
            yield Addresses(at.host, port, at.control_host, control_port)
