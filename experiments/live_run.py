"""`run`: one live experiment."""

import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path

from ..adapter import Observation, Policy, adapt, make
from ..analysis.folder import ResultFolder
from ..analysis.run_report import Run, write_run_report
from ..analysis.table import LatencyTable
from ..analysis.validity import invalidity
from ..workloads.schedule import MAX_STEPS
from .deployment import Deployment
from .features import arm_features
from .live import LiveEnvironment
from .measurement import REQUEST_COLUMNS, WINDOW_COLUMNS
from .pretraining import pretrain_on_measurement, pretrain_on_table
from .scenario import Scenario
from .scenario_file import ScenarioLike, load_scenario
from .tables import Scorer, mismatch, open_table

STEP_COLUMNS = (
    "step",
    *WINDOW_COLUMNS,
    "spoiled",
    "learned",
    "regime",
    "changes",
    "oracle_ms",
    "regret_ms",
    "best",
)


def _choose_table(
    given: str | Path | LatencyTable | None, scenario: Scenario, deployment: Deployment, policy: Policy
) -> tuple[LatencyTable | None, Scorer | None, str]:
    """The table to pre-train on, the scorer, and a sentence that says what the scores rest on."""
    table = open_table("default" if given is None else given)
    reason = mismatch(table, scenario, deployment)
    name = "the shipped table" if table.source == "default" else f"the table {table.source}"
    if reason is None:
        return (
            table,
            Scorer(table, scenario.arm_names, scenario.masks),
            f"Regret and P(best) are against {name}.",
        )
    if given is not None and not policy.wants_pretraining:
        raise ValueError(f"{name} cannot score this run: {reason}")
    advice = "Run `driftbed profile` on this scenario, and pass its folder as --table."
    return None if given is None else table, None, f"No regret is reported from {name}: {reason}. {advice}"


def run(
    scenario: ScenarioLike = None,
    *,
    adapter: str | Policy = "la-mas",
    steps: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    table: str | Path | LatencyTable | None = None,
    deployment: Deployment | None = None,
    dashboard: bool | int = False,
    on_dashboard: Callable[[str], None] = lambda url: print(f"Dashboard: {url}", flush=True),
    report: bool = True,
    progress: Callable[[int, int, str], None] = lambda *_: None,
) -> Run:
    """Start the server and Locust, and let the adapter choose the configuration at each step.

    An adapter given by name is pre-trained if it wants that; a `Policy` object is taken as it is.
    `dashboard` is True, or the port for it.
    """
    scenario, deployment = load_scenario(scenario), deployment or Deployment()
    steps = scenario.steps if steps is None else steps
    if not 1 <= steps <= MAX_STEPS:
        raise ValueError(f"steps must be 1 to {MAX_STEPS:,}, not {steps}")
    arms = scenario.arm_names
    if isinstance(adapter, str) and adapter.startswith("fixed:"):
        scenario = scenario.allowing(adapter.removeprefix("fixed:"))
        arms = scenario.arm_names
    policy = (
        adapter if isinstance(adapter, Policy) else make(adapter, arms, seed, arm_features=arm_features(arms))
    )
    if policy.arms != len(arms):
        raise ValueError(f"the policy has {policy.arms} arms, and the scenario has {len(arms)}")
    known, scorer, scoring = _choose_table(table, scenario, deployment, policy)
    untrained = policy.wants_pretraining and policy is not adapter
    if untrained and known:
        pretrain_on_table(policy, known, arms)
    settings = {
        "adapter": adapter if isinstance(adapter, str) else type(adapter).__name__,
        "steps": steps,
        "seed": seed,
        "arms": arms,
        "table": known and known.source,
        "scoring": scoring,
        "deployment": deployment.described(),
        "scenario": scenario.model_dump(mode="json"),
    }
    with ExitStack() as stack:
        board = None
        if dashboard is not False:
            from .dashboard import Dashboard

            port = 0 if dashboard is True else dashboard
            board = stack.enter_context(
                Dashboard(policy, arms, title=str(settings["adapter"]), steps=steps, port=port)
            )
        folder = ResultFolder.create(out, "run", settings)
        stack.enter_context(folder.recording())
        if board:
            on_dashboard(board.url)
        progress(0, steps, f"{deployment.first_words}; results go to {folder.path}")
        if untrained and not known:
            pretrain_on_measurement(policy, scenario, deployment, seed, folder, progress)
        environment = stack.enter_context(LiveEnvironment(scenario, seed, deployment))
        server = environment.testbed.server_hardware
        if scorer and known and known.profile and known.profile.manifest.get("server_hardware") != server:
            raise ValueError(f"the table {known.source} was measured with the server on other hardware")
        folder.note(notes=list(environment.workload.notes), server_hardware=server)
        recorded = stack.enter_context(closing(_record(policy, environment, steps, scorer, folder)))
        for done, (arm, seen) in enumerate(recorded, 1):
            if board:
                board.record(arm, seen)
            progress(done, steps, f"{seen.content} under {arms[arm]}: {seen.latency_ms:.1f} ms")
        folder.note(valid=not invalidity(folder.read("steps.csv"), scenario.load.mode))
    if report:
        write_run_report(folder)
    return Run(folder.path)


def _record(
    policy: Policy, environment: LiveEnvironment, steps: int, scorer: Scorer | None, folder: ResultFolder
) -> Generator[tuple[int, Observation], None, None]:
    """Run the loop, and yield each step once it has been written."""
    with (
        folder.log("steps.csv", STEP_COLUMNS) as steps_log,
        folder.log("requests.csv", ("step", *REQUEST_COLUMNS)) as requests_log,
    ):
        started = time.perf_counter()
        for step, (arm, seen) in enumerate(adapt(policy, environment, steps)):
            assert seen.details is not None
            window = seen.details["measurement"]
            learning = (int(window.outcome.spoiled), int(seen.usable), policy.regime, policy.changes)
            scores = scorer.score(step, seen.content, arm) if scorer and seen.usable else (None,) * 3
            # A step's row comes last, so that a step that is there has all its requests.
            requests_log.append(window.request_rows(step))
            steps_log.append([[step, *window.row(), *learning, *scores]])
            yield arm, seen
        folder.note(loop_seconds=round(time.perf_counter() - started, 3))
