"""Where an experiment's parts run."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..server.addresses import is_loopback

MAX_WORKERS = 1000
MASTER_PORT = 5557
CONTROL_PORT = 8081


def split_address(address: str, default_port: int) -> tuple[str, int]:
    """From HOST, HOST:PORT or http://HOST:PORT."""
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        if parts.hostname and parts.scheme in ("", "http", "tcp") and parts.path in ("", "/"):
            return parts.hostname, default_port if parts.port is None else parts.port
    except ValueError:
        pass
    raise ValueError(f"{address!r} is not an address; write it as HOST:PORT")


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@dataclass(frozen=True)
class Deployment:
    """By default everything is on this machine, and one Locust process sends the requests."""

    #: Locust workers to start here.
    workers: int = 0
    #: Locust workers to wait for, each started elsewhere with `driftbed worker`.
    remote_workers: int = 0
    #: Where those join.
    listen: str | None = None
    #: The control port of a `driftbed host` elsewhere.
    server: str | None = None

    def __post_init__(self) -> None:
        if min(self.workers, self.remote_workers) < 0 or self.all_workers > MAX_WORKERS:
            raise ValueError(f"there can be 0 to {MAX_WORKERS} workers")
        if self.listen and not self.remote_workers:
            raise ValueError("--listen is for remote workers: say how many with --remote-workers")
        if self.server:
            split_address(self.server, CONTROL_PORT)
        elif not is_loopback(self.master[0]):
            raise ValueError(
                "workers on other hosts cannot reach a server on loopback: use `driftbed host` and --server"
            )

    @property
    def all_workers(self) -> int:
        return self.workers + self.remote_workers

    @property
    def master(self) -> tuple[str, int]:
        return split_address(self.listen or "127.0.0.1", MASTER_PORT if self.remote_workers else 0)

    @property
    def first_words(self) -> str:
        if not self.remote_workers:
            return "starting"
        return f"waiting for {self.remote_workers} workers on port {self.master[1]} of {self.master[0]}"

    def check_for_cluster(self) -> None:
        if self.server or self.remote_workers:
            raise ValueError(
                "with --scheduler each host runs its own server and Locust: drop --server and --remote-workers"
            )

    def described(self) -> dict[str, Any] | None:
        """What latency depends on, with no addresses; None for the default."""
        if self == Deployment():
            return None
        return {
            "workers": self.workers,
            "remote_workers": self.remote_workers,
            "remote_server": bool(self.server),
        }
