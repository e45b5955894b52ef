"""`driftbed reproduce`."""

from typing import Any

import click

from .progress import show_progress


@click.command()
@click.option("--quick", is_flag=True, help="5 seeds, fewer sizes and no tuning: a minute or two.")
@click.option("--seeds", type=int, help="Trials for each adapter.  [default: 20]")
@click.option("--first-seed", default=1000, show_default=True, help="Seeds count up from here.")
@click.option("--tune", type=int, metavar="N", help="Settings that each adapter may try.  [default: 16]")
@click.option(
    "--only",
    metavar="A,B,...",
    default="",
    help="Some experiments: arms-N, separate, web, web-table-1, regimes, mixed, damas, damas-web.",
)
@click.option("--table", metavar="FILE", default="default", help="Your own profile of the default scenario.")
@click.option("--live", is_flag=True, help="Also rank adapters on the real server: about an hour more.")
@click.option("--jobs", type=int, help="Processes for replays.  [default: one for each core]")
@click.option("--out", metavar="DIR", help="Where results go; name it again to resume.")
def reproduce(only: str, **options: Any) -> None:
    """Rerun the LA-MAS and DAMAS papers' experiments, and check their claims."""
    from .. import experiments
    from ..experiments.reproduction.verdicts import NOT_RUN

    with show_progress() as progress:
        result = experiments.reproduce(only=only.replace(",", " ").split(), **options, progress=progress)
    checked = result.claims[result.claims["verdict"] != NOT_RUN]
    for (where, claim), rows in checked.groupby(["where", "claim"], sort=False):
        click.echo(f"{where}: {claim}")
        for row in rows.itertuples():
            click.echo(f"    {row.variant!s:8}{row.verdict!s:8} {row.measured!s}")
    click.echo(f"\n{result.answer}\nReport: {result.path / 'report.html'}")
