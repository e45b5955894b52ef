"""`driftbed run`, `profile` and `report`."""

from typing import Any

import click

from .cluster import deployment_options, scheduler_options
from .output import print_frame
from .progress import show_progress
from .replaying import trace_options

INVALID_EXIT_CODE = 3

_scenario = click.argument("scenario", required=False)
_seed = click.option(
    "--seed", default=0, show_default=True, type=click.IntRange(0), help="Fixes the requests."
)


def _conclude(result: Any, *sentences: str) -> None:
    for sentence in (result.answer, *sentences, *result.folder.manifest.get("notes", ()), *result.warnings):
        click.echo(sentence)
    click.echo(f"Report: {result.path / 'report.html'}")
    if not result.folder.manifest["valid"]:
        raise SystemExit(INVALID_EXIT_CODE)


@click.command()
@_scenario
@trace_options("scenario")
@click.option(
    "--adapter",
    metavar="NAME",
    default="la-mas",
    show_default=True,
    help="See `driftbed adapters`. Also 'la-mas[c=0.5]', fixed:CONFIG or my_file.py:MyPolicy.",
)
@click.option("--steps", type=int, help="[default: the scenario's]")
@_seed
@click.option("--table", metavar="DIR", help="A profile of this scenario, for regret and for pre-training.")
@click.option("--out", metavar="DIR", help="A new folder for the results.  [default: results/run-N]")
@click.option("--dashboard", is_flag=True, help="Show a live page, and print its address.")
@click.option("--dashboard-port", default=0, help="[default: any free one]")
@deployment_options
def run(dashboard: bool, dashboard_port: int, **options: Any) -> None:
    """Run one live experiment.

    SCENARIO is a TOML file, or a name from `driftbed scenarios`.
    """
    from .. import experiments

    with show_progress() as progress:
        result = experiments.run(**options, dashboard=dashboard_port or dashboard, progress=progress)
    print_frame(result.learned)
    _conclude(result, result.folder.settings["scoring"])


@click.command()
@_scenario
@trace_options("scenario")
@click.option(
    "--rounds", type=int, help="Windows for each noisy cell.  [default: 40; with --precision, 1000]"
)
@click.option(
    "--precision", type=float, help="Stop once every 95% interval is within this share, such as 0.05."
)
@_seed
@click.option(
    "--out", metavar="DIR", help="Where results go; name it again to resume.  [default: results/profile-N]"
)
@scheduler_options
@deployment_options
def profile(**options: Any) -> None:
    """Measure every configuration on every content type.

    SCENARIO is a TOML file, or a name from `driftbed scenarios`.
    """
    from .. import experiments

    with show_progress() as progress:
        result = experiments.profile(**options, progress=progress)
    print_frame(result.winners)
    _conclude(result, result.conditions)


@click.command()
@click.argument("folder", metavar="DIR")
def report(folder: str) -> None:
    """Rebuild the report of any results, finished or not."""
    from .. import experiments

    click.echo(f"Report: {experiments.report(folder)}")
