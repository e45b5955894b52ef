"""`driftbed host` and `driftbed worker`, and the options with which an experiment uses them."""

from contextlib import suppress
from functools import wraps
from typing import Any

import click

from .replaying import Command, trace_options
from .serve import PORT


def deployment_options(command: Command) -> Command:
    """Gives the command one `deployment` in place of these options."""

    @click.option(
        "--workers", default=0, metavar="N", help="Send the load from N Locust workers started here."
    )
    @click.option("--remote-workers", default=0, metavar="N", help="Wait for N of `driftbed worker` to join.")
    @click.option("--listen", metavar="HOST:PORT", help="Where they join.  [default: 127.0.0.1:5557]")
    @click.option("--server", metavar="HOST:PORT", help="Use the `driftbed host` with this control port.")
    @wraps(command)
    def with_deployment(
        workers: int, remote_workers: int, listen: str | None, server: str | None, **options: Any
    ) -> None:
        from ..experiments.deployment import Deployment

        command(deployment=Deployment(workers, remote_workers, listen, server), **options)

    return with_deployment


def scheduler_options(command: Command) -> Command:
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
    per_host = click.option(
        "--per-host", default=1, metavar="N", help="Let N live measurements share a host."
    )
    return scheduler(per_host(command))


@click.command(context_settings={"show_default": True})
@click.argument("scenario", required=False)
@trace_options("scenario")
@click.option(
    "--bind", default="127.0.0.1", help="The address of both ports. Beyond loopback, set DRIFTBED_TOKEN."
)
@click.option("--port", default=8080, type=PORT)
@click.option("--control-port", default=8081, type=PORT)
def host(scenario: Any, bind: str, port: int, control_port: int) -> None:
    """Run a scenario's server, for a `run --server` elsewhere."""
    from ..experiments import hosting
    from ..experiments.deployment import http_url
    from ..server.addresses import Addresses

    def announce(at: Addresses) -> None:
        click.echo(f"Serving on {http_url(bind, at.port)}, control on {http_url(bind, at.control_port)}")

    with suppress(KeyboardInterrupt):
        hosting.host(scenario, Addresses(bind, port, bind, control_port), announce)


@click.command()
@click.argument("controller", metavar="HOST[:PORT]")
@click.option(
    "--plugin", "plugins", metavar="FILE", multiple=True, help="A file that defines a scenario's codec."
)
def worker(controller: str, plugins: tuple[str, ...]) -> None:
    """Send load for a `run --remote-workers` elsewhere, one run after another."""
    from ..experiments.processes.worker_main import keep_working  # isort: skip (Locust loads first)
    from ..experiments.deployment import MASTER_PORT, split_address

    address = split_address(controller, MASTER_PORT)
    click.echo(f"Waiting for a controller at {controller}")
    with suppress(KeyboardInterrupt):
        keep_working(*address, plugins, lambda url: click.echo(f"Joined; sending load to {url}"))
