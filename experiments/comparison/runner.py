"""`compare`: checks what was asked, and has the trials run that its folder lacks."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ...adapter import Policy
from ...adapter.values import one_of, whole
from ...analysis.comparison.report import write_compare_report
from ...analysis.comparison.results import REFERENCES, Comparison
from ...analysis.folder import ResultFolder
from ...analysis.provenance import hardware
from ...analysis.table import LatencyTable
from ..cluster import Hosts, connect
from ..deployment import Deployment
from ..scenario_file import ScenarioLike
from ..tables import open_table
from .contender import SEES, Contender, split_adapters
from .ledger import Ledger, Progress
from .live_hosts import run_on_hosts
from .live_source import LiveSource
from .sources import Source, SuiteSource
from .table_source import TableSource
from .trial import FIRST_TUNING_SEED
from .workers import executor_or_workers, run_all

REPLAY_SEEDS, LIVE_SEEDS = 10, 3
MAX_SEEDS = 100_000
MAX_TUNE = 10_000


def compare(
    adapters: str | Sequence[str | type[Policy]],
    *,
    suite: str | None = None,
    table: str | Path | LatencyTable | None = None,
    live: ScenarioLike = None,
    seeds: int | None = None,
    first_seed: int = 0,
    steps: int | None = None,
    tune: int = 0,
    tune_steps: int | None = None,
    sees: str = "all",
    noise: str | None = None,
    scenario: ScenarioLike = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    per_host: int = 1,
    deployment: Deployment | None = None,
    report: bool = True,
    progress: Progress = lambda *_: None,
) -> Comparison:
    """Run each adapter at each seed on a `suite`, a `table`, or a `live` scenario, and score them.

    The same call with the same `out` runs only what is missing, also after adding adapters or seeds. A trial
    that fails is listed in the result's `failures`. `tune` is the number of settings that each adapter may
    try first. Trials go to a Dask `scheduler`; without one, replays go to `executor`, or else to `jobs` local
    processes. docs/compare.md has the rest.
    """
    deployment = deployment or Deployment()
    with ExitStack() as stack:
        hosts = None
        if scheduler:
            deployment.check_for_cluster()
            client = stack.enter_context(connect(scheduler))
            executor = client.get_executor(pure=False)
            hosts = None if live is None else Hosts(client, per_host, partial(progress, 0, 1))
        source = _source(
            suite, table, live, steps, noise, scenario, deployment, hosts.hardware if hosts else None
        )
        usual_seeds = REPLAY_SEEDS if live is None else LIVE_SEEDS
        scored = scored_seeds(first_seed, usual_seeds if seeds is None else seeds)
        tune = whole("tune", tune, 0, MAX_TUNE)
        tuning_steps = source.steps if tune_steps is None else whole("tune steps", tune_steps, 1)
        rehearsal = source.rehearsal(tuning_steps) if tune else source
        contenders = _contenders(adapters, one_of("value of sees", sees, SEES), source)
        settings = source.settings | {"tune": tune, "tune_steps": rehearsal.steps, "sees": sees}
        options = {
            "adapters": ",".join(each.label for each in contenders if each.label not in REFERENCES),
            "suite": suite,
            "live": live if isinstance(live, str | Path | None) else "compare.json",
            "table": getattr(table, "source", table),
            "scenario": scenario,
            "noise": noise,
            "steps": source.steps,
            "seeds": len(scored),
            "first-seed": first_seed or None,
            "tune": tune or None,
            "tune-steps": tune_steps if tune else None,
            "sees": None if sees == "all" else sees,
        }
        command = command_line("compare", options)

        pool = stack.enter_context(executor_or_workers(executor, jobs))
        folder = ResultFolder.create_or_resume(out, "compare", settings)
        with Ledger(folder, source, scored, progress).recording(contenders, command) as ledger:
            if tune:
                from .tuning import Tuner

                contenders = Tuner(folder, rehearsal, pool).tune(contenders, tune, progress)
            if not isinstance(source, LiveSource):
                ledger.run_missing(contenders, partial(run_all, pool))
            elif hosts:
                folder.note(hardware=hosts.hardware)
                ledger.run_missing(contenders, partial(run_on_hosts, hosts, folder))
            else:
                source.runs, source.on_step = folder.path / "runs", ledger.tell
                ledger.run_missing(contenders, partial(run_all, None))
            if isinstance(source, LiveSource) and source.twin:
                replay = ResultFolder.create_or_resume(
                    folder.path / "replay", "compare", source.twin.settings
                )
                with Ledger(replay, source.twin, scored, progress).recording(contenders, command) as twin:
                    twin.run_missing(contenders, partial(run_all, pool))
    if report:
        write_compare_report(folder)
    return Comparison(folder)


def scored_seeds(first_seed: int, seeds: int) -> range:
    first_seed = whole("first seed", first_seed, 0, FIRST_TUNING_SEED - MAX_SEEDS)
    return range(first_seed, first_seed + whole("seeds", seeds, 1, MAX_SEEDS))


def command_line(command: str, options: Mapping[str, object]) -> str:
    """The command that repeats a call. None and False are left out, and True is a bare flag."""
    words = ["driftbed", command]
    for option, value in options.items():
        if value is True:
            words.append(f"--{option}")
        elif value is not None and value is not False:
            # A scenario that was given as an object has no name; the page lists its settings.
            words += [f"--{option}", str(value) if isinstance(value, str | int | Path) else "SCENARIO"]
    return shlex.join(words)


def _source(
    suite: str | None,
    table: str | Path | LatencyTable | None,
    live: ScenarioLike,
    steps: int | None,
    noise: str | None,
    scenario: ScenarioLike,
    deployment: Deployment,
    machine: dict[str, Any] | None,
) -> Source:
    if (suite is None) == (table is None and live is None):
        raise ValueError("choose one place to compare: --suite NAME, --table FILE or --live [SCENARIO]")
    if live is None and deployment != Deployment():
        raise ValueError(
            "Locust workers and --server are for --live; for replays, see --jobs and --scheduler"
        )
    if table is not None and live is None:
        return TableSource(open_table(table), steps, noise, scenario)
    if noise or scenario:
        raise ValueError("--noise and --scenario apply only when a table is replayed")
    return (
        LiveSource(live, steps, table, deployment, machine or hardware())
        if suite is None
        else SuiteSource(suite, steps)
    )


def _contenders(adapters: str | Sequence[str | type[Policy]], sees: str, source: Source) -> list[Contender]:
    listed = split_adapters(adapters) if isinstance(adapters, str) else adapters
    contenders = [Contender.parse(adapter, sees) for adapter in listed if adapter not in REFERENCES]
    if not contenders:
        raise ValueError("name at least one adapter, as in --adapters la-mas,ucb1")
    if twice := [label for label, count in Counter(each.label for each in contenders).items() if count > 1]:
        raise ValueError(f"the adapter {twice[0]} is named twice")
    problem = source.problem(0)
    for contender in contenders:
        # A mistyped parameter should stop the command now, not fail every trial later.
        contender.build(source, problem, 0)
    return contenders + [Contender.parse(name) for name in REFERENCES if source.has_truth]
