"""`profile`: measure the latency table."""

import math
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice, product, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis.folder import ResultFolder
from ..analysis.profile import CELL, build_table, read_windows
from ..analysis.profile_report import Profile, write_profile_report
from ..analysis.provenance import describe_hardware, hardware
from ..analysis.validity import invalidity
from ..server import PLAIN, load_plugins
from ..workloads import Workload
from .cluster import Group, Hosts, connect, stop_if_abandoned
from .deployment import Deployment
from .measurement import REQUEST_COLUMNS, WINDOW_COLUMNS, Measurement
from .profile_plan import Cell, Plan
from .rounds import Rounds
from .scenario import Scenario
from .scenario_file import ScenarioLike, load_scenario
from .testbed import Testbed

DEFAULT_ROUNDS = 40
MAX_ROUNDS = 10_000
_MOST_ROUNDS_FOR_PRECISION = 1000
_WINDOW_COLUMNS = ("round", *WINDOW_COLUMNS)


class _Rows(NamedTuple):
    """One window, as it is written."""

    window: list[Any]
    requests: list[tuple[Any, ...]]

    @classmethod
    def of(cls, number: int, seen: Measurement) -> "_Rows":
        return cls([number, *seen.row()], list(seen.request_rows(number, seen.window.content, seen.config)))


def profile(
    scenario: ScenarioLike = None,
    *,
    rounds: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    deployment: Deployment | None = None,
    scheduler: str | None = None,
    per_host: int = 1,
    progress: Callable[[int, int, str], None] = lambda *_: None,
) -> Profile:
    """Measure every arm and `plain` on every content. Given the same `out` again, it goes on where it stopped.

    With `precision`, it runs until each cell's 95% interval is within that share of its mean, or for `rounds`.
    With a Dask `scheduler`, whole rounds go to its hosts, `per_host` at a time.
    """
    if precision is not None and not 0 < precision < 1:
        raise ValueError(f"precision is a share of the mean between 0 and 1, such as 0.05, not {precision}")
    if rounds is None:
        rounds = _MOST_ROUNDS_FOR_PRECISION if precision else DEFAULT_ROUNDS
    if not 2 <= rounds <= MAX_ROUNDS:
        raise ValueError(f"rounds must be 2 to {MAX_ROUNDS}, not {rounds}")
    scenario, deployment = load_scenario(scenario), deployment or Deployment()
    if scheduler:
        deployment.check_for_cluster()
    workload = scenario.workload()
    configs = list(dict.fromkeys([*scenario.arm_names, PLAIN.name]))
    settings = {
        "seed": seed,
        "contents": workload.regimes,
        "shares": workload.shares(),
        "arms": scenario.arm_names,
        "configs": configs,
        "conditions": scenario.conditions(),
        "deployment": deployment.described(),
        "scenario": scenario.model_dump(mode="json"),
    }
    with ExitStack() as stack:
        hosts = (
            Hosts(stack.enter_context(connect(scheduler)), per_host, partial(progress, 0, rounds))
            if scheduler
            else None
        )
        folder = ResultFolder.create_or_resume(out, "profile", settings)
        _claim(folder, "hardware", hosts.hardware if hosts else hardware())
        progress(0, rounds, f"{deployment.first_words}; results go to {folder.path}")
        stack.enter_context(folder.recording())
        plan = Plan(list(product(workload.regimes, configs)), folder.read("windows.csv"), seed, precision)
        if hosts:
            measured = _on_hosts(hosts, partial(_one_round, scenario, deployment, seed), plan, rounds)
        else:
            testbed = stack.enter_context(Testbed(scenario, workload, deployment))
            _claim(folder, "server_hardware", testbed.server_hardware)
            measured = _here(Rounds(testbed, workload, seed), plan, rounds)
        windows_log = stack.enter_context(folder.log("windows.csv", _WINDOW_COLUMNS))
        requests_log = stack.enter_context(folder.log("requests.csv", ("round", *CELL, *REQUEST_COLUMNS)))
        for window, requests in stack.enter_context(closing(measured)):
            requests_log.append(requests)
            windows_log.append([window])
            plan.add(dict(zip(_WINDOW_COLUMNS, window, strict=True)))
            width = f", widest interval ±{plan.widest:.0%}" if plan.widest < math.inf else ""
            progress(
                window[0], rounds, f"rounds{width}: window {plan.windows}, {window[1]} under {window[2]}"
            )
        _conclude(folder, workload, precision)
    write_profile_report(folder)
    return Profile(folder.path)


def _claim(folder: ResultFolder, key: str, machine: dict[str, Any] | None) -> None:
    """A table never mixes machines."""
    if not len(folder.read("windows.csv")):
        folder.note(**{key: machine})
    elif folder.manifest.get(key) != machine:
        other = describe_hardware(folder.manifest[key])
        raise FileExistsError(f"{folder.path} was measured on other hardware ({other}): choose another --out")


def _here(measuring: Rounds, plan: Plan, rounds: int) -> Generator[_Rows, None, None]:
    for number in range(rounds):
        if (cells := plan.cells(number)) is None:
            return
        yield from (_Rows.of(number, seen) for seen in measuring.measure(number, cells))


def _one_round(
    scenario: Scenario, deployment: Deployment, seed: int, number: int, cells: set[Cell]
) -> list[_Rows]:
    load_plugins(scenario.plugins)
    workload, rows = scenario.workload(), []
    with Testbed(scenario, workload, deployment) as testbed:
        for seen in Rounds(testbed, workload, seed).measure(number, cells):
            rows.append(_Rows.of(number, seen))
            stop_if_abandoned()
    return rows


def _on_hosts(
    hosts: Hosts, one_round: Callable[..., list[_Rows]], plan: Plan, rounds: int
) -> Generator[_Rows, None, None]:
    """A round stays on one host, so whatever sets hosts apart falls on all of its configurations alike."""
    planned = ((number, plan.cells(number)) for number in range(rounds))
    tasks = (
        partial(one_round, number, cells)
        for number, cells in takewhile(lambda each: each[1] is not None, planned)
        if cells
    )
    while wave := [Group(deque([task])) for task in islice(tasks, max(1, hosts.slots))]:
        for _, _, result in hosts.run(wave):
            if isinstance(result, BaseException):
                raise ChildProcessError(f"a round failed on the cluster: {result}")
            yield from result


def _conclude(folder: ResultFolder, workload: Workload, precision: float | None) -> None:
    windows, settings, notes = read_windows(folder), folder.settings, list(workload.notes)
    counts = windows.groupby(CELL).size()
    if thin := [
        cell for cell in product(settings["contents"], settings["configs"]) if counts.get(cell, 0) < 2
    ]:
        raise ValueError(f"{thin[0][0]} had requests in fewer than two windows: raise the rate or the rounds")
    table = build_table(folder)
    folder.write("table.csv", table)
    if loose := (table["ci_high_ms"] / table["mean_ms"] - 1 > (precision or math.inf)).sum():
        notes.append(
            f"{loose} cells have not reached the precision asked for: run it again with more rounds."
        )
    folder.note(valid=not invalidity(windows, settings["scenario"]["load"]["mode"]), notes=notes)
