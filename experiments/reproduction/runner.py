"""`reproduce`: one comparison for each of the papers' experiments, in one resumable folder."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...adapter.values import one_of, whole
from ...analysis.comparison.results import Comparison
from ...analysis.folder import ResultFolder
from ..comparison.ledger import Progress
from ..comparison.runner import MAX_TUNE, command_line, compare, scored_seeds
from ..comparison.table_source import TableSource
from ..comparison.workers import executor_or_workers
from ..tables import open_table
from .plan import FULL, LIVE_ADAPTERS, QUICK, TUNE_STEPS, VARIANTS, experiments
from .report import verdict_sentence, write_reproduce_report


class Reproduction(NamedTuple):
    path: Path
    #: A row for each claim and variant, with its verdict and what was measured.
    claims: pd.DataFrame
    answer: str


def reproduce(
    *,
    quick: bool = False,
    seeds: int | None = None,
    first_seed: int = 1000,
    tune: int | None = None,
    only: Sequence[str] = (),
    table: str | Path = "default",
    live: bool = False,
    out: str | Path | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = lambda *_: None,
) -> Reproduction:
    """Rerun the papers' experiments, or `only` some, and check their claims. The same `out` resumes."""
    size = QUICK if quick else FULL
    seeds = len(scored_seeds(first_seed, whole("seeds", size.seeds if seeds is None else seeds, 2)))
    tune = whole("tune", size.tune if tune is None else tune, 0, MAX_TUNE)
    names = [each.name for each in experiments(size, VARIANTS[0])]
    wanted = [one_of("experiment", name, names) for name in only] or names
    work = [
        (variant, budget, each)
        for variant, budget in list(zip(VARIANTS, (0, tune), strict=True))[: 2 if tune else 1]
        for each in experiments(size, variant)
        if each.name in wanted
    ]
    web = open_table(table)
    # A table without the default scenario's cells should stop the command now, not minutes from now.
    fingerprint = TableSource(web, None, scenario="default").settings["table"]
    settings = {"quick": quick, "seeds": seeds, "first_seed": first_seed, "tune": tune, "table": fingerprint}
    options = {
        "quick": quick,
        "seeds": seeds,
        "first-seed": first_seed,
        "tune": tune,
        "table": table,
        "live": live,
    }

    with executor_or_workers(executor, jobs) as pool:
        folder = ResultFolder.create_or_resume(out, "reproduce", settings)
        with folder.recording():
            folder.note(command=command_line("reproduce", options | {"only": ",".join(only) or None}))
            results = []
            for done, (variant, budget, each) in enumerate(work):
                name = f"{variant}/{each.name}"
                where = (
                    each.where if "suite" in each.where else {**each.where, "table": web, "noise": "gaussian"}
                )
                results.append(
                    compare(
                        each.adapters,
                        **where,
                        seeds=seeds,
                        first_seed=first_seed,
                        tune=budget,
                        tune_steps=TUNE_STEPS,
                        out=folder.path / name,
                        executor=pool,
                        report=False,
                        progress=_within(progress, done, len(work), name),
                    )
                )
            if live:
                results.append(
                    compare(
                        LIVE_ADAPTERS,
                        live="default",
                        table=None if table == "default" else web,
                        seeds=size.live_seeds,
                        first_seed=first_seed,
                        steps=size.live_steps,
                        out=folder.path / "live",
                        executor=pool,
                        progress=progress,
                    )
                )
            _refuse_failures(results)
    write_reproduce_report(folder)
    claims = folder.read("claims.csv")
    return Reproduction(folder.path, claims, verdict_sentence(claims))


def _within(progress: Progress, done: int, total: int, name: str) -> Progress:
    return lambda part, parts, note: progress(done, total, f"{name}: {part}/{parts} {note}")


def _refuse_failures(results: list[Comparison]) -> None:
    for result in results:
        for adapter, seed, error in result.failures.itertuples(index=False):
            raise ValueError(
                f"in {result.path}, {adapter} failed at seed {seed} ({error}); rerun to retry it"
            )
