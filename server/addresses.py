"""Where a server listens. A controller needs this much of it, and no aiohttp."""

import ipaddress
from dataclasses import dataclass

#: A control port beyond loopback needs the token in this environment variable.
TOKEN_VARIABLE = "DRIFTBED_TOKEN"


@dataclass(frozen=True)
class Addresses:
    """Port 0 takes any free port."""

    host: str = "127.0.0.1"
    port: int = 0
    control_host: str = "127.0.0.1"
    control_port: int = 0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
