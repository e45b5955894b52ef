"""Which table a live run is scored against."""

from bisect import bisect_right
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

from ..adapter.loop import Masks
from ..analysis.folder import differences
from ..analysis.profile import oracle_ms
from ..analysis.provenance import describe_hardware, hardware
from ..analysis.table import BEST_TOLERANCE, LatencyTable, load_table
from .deployment import Deployment
from .scenario import Scenario

SHIPPED_TABLE = Path(__file__).with_name("shipped") / "default"


def open_table(source: str | Path | LatencyTable) -> LatencyTable:
    """A table's file or folder, or `default` for the shipped one."""
    if isinstance(source, LatencyTable):
        return source
    if str(source) == "default" and not Path(source).exists():
        return replace(load_table(SHIPPED_TABLE), source="default")
    return load_table(source)


def mismatch(
    table: LatencyTable,
    scenario: Scenario,
    deployment: Deployment | None = None,
    machine: dict[str, Any] | None = None,
) -> str | None:
    """Why `table` cannot score a run of `scenario` on `machine` (by default this one); None if it can."""
    if table.profile is None or table.windows is None:
        return "it did not come from `driftbed profile`, so nothing says which scenario it measured"
    manifest, ours = table.profile.manifest, scenario.conditions()
    theirs = dict(manifest["settings"]["conditions"])
    theirs["content"] = {name: each for name, each in theirs["content"].items() if name in ours["content"]}
    if changed := differences(theirs, ours):
        return f"it measured another scenario (differences: {', '.join(changed[:5])})"
    wanted = (*scenario.workload().regimes, *scenario.arm_names)
    if missing := [name for name in wanted if name not in (*table.contents, *table.configs)]:
        return f"it has no cells for {missing[0]}"
    oracles = oracle_ms(table.windows)
    if thin := [name for name in scenario.workload().regimes if name not in oracles]:
        return f"it has too few windows of {thin[0]} to estimate the best latency"
    if manifest["hardware"] != (machine or hardware()):
        return f"it was measured on other hardware ({describe_hardware(manifest['hardware'])})"
    if manifest["settings"].get("deployment") != (deployment or Deployment()).described():
        return "it was measured with the server or Locust's workers placed otherwise"
    if manifest.get("valid") is False:
        return "it is marked invalid"
    return None


class Scorer:
    """Regret and P(best) of each choice, against the best available arm in a table of the same scenario."""

    def __init__(self, table: LatencyTable, arms: list[str], masks: Masks) -> None:
        table = table.narrowed(tuple(arms))
        windows = table.windows
        assert windows is not None
        self._changes = list(masks)
        #: Each content's best latency: with all arms, and then under each of the masks.
        self.oracles_ms = [
            oracle_ms(windows[windows["config"].isin(names)]).to_dict()
            for names in (arms, *(list(compress(arms, mask)) for mask in masks.values()))
        ]
        self._rows = dict(zip(table.contents, table.mean_ms.tolist(), strict=True))

    def score(self, step: int, content: str, arm: int) -> tuple[float, float, int]:
        """The oracle's latency, the arm's regret, and whether the arm counts as best."""
        oracle, played = self.oracles_ms[bisect_right(self._changes, step)][content], self._rows[content][arm]
        return round(oracle, 4), round(played - oracle, 4), int(played <= oracle * (1 + BEST_TOLERANCE))
