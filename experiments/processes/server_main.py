"""The server's process. It reads its settings, announces its ports, and serves until its input closes."""

import asyncio
import json
import sys
from dataclasses import asdict
from typing import Any

from ...server import PLAIN, ServerSettings, load_plugins
from ...server.app import Server
from .parent import Parent


async def _serve(parent: Parent, server: Server, token: str) -> None:
    async with server.listening(PLAIN, token=token) as addresses:
        parent.announce(asdict(addresses))
        await asyncio.to_thread(sys.stdin.buffer.read)


def main(parent: Parent, setup: dict[str, Any]) -> None:
    load_plugins(setup["plugins"])
    server = Server(setup["root"], ServerSettings.model_validate(setup["settings"]))
    server.run(_serve(parent, server, setup["token"]))


if __name__ == "__main__":
    main(Parent(), json.loads(sys.stdin.buffer.readline()))
