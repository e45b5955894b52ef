"""`driftbed serve`."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..server.addresses import Addresses

PORT = click.IntRange(0, 65535)


def _announce(dashboard: bool, at: "Addresses") -> None:
    from ..experiments.deployment import http_url

    control = http_url(at.control_host, at.control_port)
    click.echo(f"Serving on {http_url(at.host, at.port)}, control on {control}")
    if dashboard:
        from ..experiments.dashboard.routes import PAGE_PATH

        click.echo(f"Dashboard: {control}{PAGE_PATH}")


@click.command(context_settings={"show_default": True})
@click.option("--root", metavar="DIR", required=True, help="The folder to serve.")
@click.option("--port", default=8080, type=PORT, help="0 takes a free one.")
@click.option("--control-port", default=8081, type=PORT, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1")
@click.option("--control-host", default="127.0.0.1", help="Beyond loopback, DRIFTBED_TOKEN must be set.")
@click.option("--config", metavar="NAME", default="gzip+lru", help="The configuration to start with.")
@click.option(
    "--adapter",
    metavar="[NAME]",
    is_flag=False,
    flag_value="recall",
    help="Adapt by itself; with no name, under `recall`.",
)
@click.option("--window", "window_s", metavar="SECONDS", default=1.0, help="The time between decisions.")
@click.option(
    "--state", metavar="DIR", help="Save what the adapter learns here, and restore it at the start."
)
@click.option("--seed", default=0, type=click.IntRange(0))
@click.option("--scenario", help="Take caches, levels, arms and emulated waits from this scenario.")
@click.option("--dashboard", is_flag=True, help="Show a live page, on the control port.")
def serve(**options: Any) -> None:
    """Serve a folder, with no load generator."""
    from .. import experiments

    with suppress(KeyboardInterrupt):
        experiments.serve(**options, on_ready=partial(_announce, options["dashboard"]))
