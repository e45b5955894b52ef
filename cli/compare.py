"""`driftbed compare`."""

from functools import wraps
from typing import Any

import click

from .cluster import deployment_options, scheduler_options
from .output import print_frame
from .progress import show_progress
from .replaying import Command, trace_options


def _one_scenario(command: Command) -> Command:
    """`--live` and `--scenario` both name the scenario, into which `--trace` is folded."""

    @wraps(command)
    def merged(live: str | None, scenario: str | None, **options: Any) -> None:
        if live and scenario:
            raise click.UsageError("name the scenario after --live; --scenario is for replaying a table")
        replayed = options["table"] is not None or options["suite"] is not None or scenario is not None
        is_live = live is not None or (bool(options["logs"]) and not replayed)
        command(is_live=is_live, scenario=live or scenario, **options)

    return merged


@click.command()
@click.option(
    "--adapters",
    metavar="A,B,...",
    default="la-mas,glr-klucb,d-ts,ucb1",
    show_default=True,
    help="Names, with parameters if wanted: 'la-mas[c=0.5;tau=200],my_file.py:MyPolicy'.",
)
@click.option(
    "--suite",
    metavar="NAME",
    help="Replay a synthetic suite: arms-N, regimes-N, mixed-N, recurring, gradual, stationary, same-range, "
    "separate, hidden, damas or damas-gradual.",
)
@click.option(
    "--table",
    metavar="FILE",
    help="Replay a latency table ('default' is the shipped one). With --live: the table to score against.",
)
@click.option("--live", metavar="[SCENARIO]", is_flag=False, flag_value="", help="Run the real server.")
@click.option("--seeds", type=int, help="Trials for each adapter.  [default: 10, or 3 live]")
@click.option("--first-seed", default=0, show_default=True, help="Seeds count up from here.")
@click.option("--steps", type=int, help="Steps in a trial.  [default: the environment's own]")
@click.option("--tune", default=0, metavar="N", help="First let each adapter try N settings on other seeds.")
@click.option("--tune-steps", type=int, help="Cut tuning trials off after this many steps.")
@click.option(
    "--sees",
    type=click.Choice(["rewards", "features", "all"]),
    default="all",
    show_default=True,
    help="Offer rewards only, arm features too, or also the request mix.",
)
@click.option(
    "--noise",
    type=click.Choice(["gaussian", "resample"]),
    help="How a table is replayed.  [default: resample, if it has measured windows]",
)
@click.option("--scenario", metavar="SCENARIO", help="Replay a table on this scenario's schedule and arms.")
@click.option("--jobs", type=int, help="Processes for replays.  [default: one for each core]")
@click.option("--out", metavar="DIR", help="Where results go; name it again to resume or to add trials.")
@scheduler_options
@deployment_options
@_one_scenario
@trace_options("scenario")
def compare(is_live: bool, **options: Any) -> None:
    """Rank adapters over many seeds, on a suite, a table or the live server."""
    from .. import experiments
    from ..analysis.comparison.report import headline_table

    if is_live:
        options["live"] = options.pop("scenario") or "default"
    with show_progress() as progress:
        result = experiments.compare(**options, progress=progress)
    if len(result.summary):
        print_frame(headline_table(result))
    for warning in result.warnings:
        click.echo(warning, err=True)
    click.echo(result.answer)
    click.echo(f"Report: {result.path / 'report.html'}")
    if len(result.failures):
        adapter, seed, error = result.failures.iloc[0]
        raise click.ClickException(
            f"{result.folder.manifest['stopped_by']}, such as {adapter} at seed {seed}: {error}"
        )
