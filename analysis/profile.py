"""From a profile's raw windows to its table, its winners and its oracle."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .folder import ResultFolder
from .statistics import ALPHA, half_width, paired_tests

CELL = ["content", "config"]
_PERCENTILES = (50, 95, 99)


def read_windows(folder: ResultFolder) -> pd.DataFrame:
    """The windows that had requests."""
    windows = folder.read("windows.csv")
    if windows.empty:
        return windows
    numbers = ["round", "latency_ms", *windows.filter(regex=r"^context_\d+$")]
    lacking = [name for name in CELL if name not in windows or windows[name].hasnans]
    lacking += [name for name in numbers if name not in windows.select_dtypes("number")]
    if lacking or not pd.api.types.is_integer_dtype(windows["round"]):
        column = next(iter(lacking), "round")
        raise ValueError(
            f"{folder.path / 'windows.csv'} is damaged: its column {column} is missing or has a bad cell"
        )
    return windows.dropna(subset="latency_ms")


def cell_statistics(windows: pd.DataFrame) -> pd.DataFrame:
    """A window is the unit: its requests share a queue and a cache, so they are not independent."""
    cells = windows.groupby(CELL)["latency_ms"].agg(mean_ms="mean", std_ms="std", windows="count")
    return pd.DataFrame(cells).assign(ci_ms=half_width(cells["std_ms"], cells["windows"]))


def build_table(folder: ResultFolder) -> pd.DataFrame:
    """One row for each cell that has been measured, in the scenario's order."""
    windows = read_windows(folder)
    cells = cell_statistics(windows)
    windows = windows.assign(hits=windows["hit_rate"] * windows["requests"])
    sums = windows.groupby(CELL)[["requests", "failures", "hits", "wire_bytes", "server_cpu_ms"]].sum()
    # A window that a crash cut short left requests behind, and was measured again or not at all.
    requests = folder.read("requests.csv").drop_duplicates(["round", *CELL, "request"], keep="last")
    latencies = requests.merge(windows[["round", *CELL]]).groupby(CELL)["latency_ms"]
    table = pd.DataFrame(
        {
            "mean_ms": cells["mean_ms"],
            "std_ms": cells["std_ms"],
            "ci_low_ms": cells["mean_ms"] - cells["ci_ms"],
            "ci_high_ms": cells["mean_ms"] + cells["ci_ms"],
            **{f"p{percent}_ms": latencies.quantile(percent / 100) for percent in _PERCENTILES},
            "hit_rate": sums["hits"] / sums["requests"],
            "wire_bytes": sums["wire_bytes"] / sums["requests"],
            "server_cpu_ms": sums["server_cpu_ms"] / sums["requests"],
            "windows": cells["windows"],
            "requests": sums["requests"],
            "failures": sums["failures"],
        }
    )
    order = pd.MultiIndex.from_product([folder.settings["contents"], folder.settings["configs"]], names=CELL)
    return table.reindex(order[order.isin(table.index)]).round(4).reset_index()


def oracle_ms(windows: pd.DataFrame) -> "pd.Series[float]":
    """Each content's best latency: picked on the even rounds and scored on the odd ones, and the reverse.

    The least of many noisy means is too low, so no window serves both to pick an arm and to score it.
    """
    halves = windows.assign(half=windows["round"] % 2).pivot_table("latency_ms", CELL, "half").dropna()
    if halves.shape[1] < 2:
        return pd.Series(dtype=float)
    picks = halves.groupby("content").idxmin()
    scores = [halves[1 - half].loc[picks[half].tolist()].to_numpy() for half in (0, 1)]
    return pd.Series(np.mean(scores, axis=0), picks.index, dtype=float)


def _p_value(by_round: pd.DataFrame) -> float:
    """For two columns. Pairing by round is the sharper test, unless one was measured in few of the rounds."""
    first, second = (by_round[name].dropna() for name in by_round)
    if min(len(first), len(second)) < 2:
        return 1.0
    unpaired = scipy.stats.ttest_ind_from_stats(
        first.mean(), first.std(), len(first), second.mean(), second.std(), len(second), equal_var=False
    ).pvalue
    return float(np.fmin(paired_tests(by_round)["p"].iloc[0], unpaired))


def winners(windows: pd.DataFrame) -> dict[str, list[str]]:
    """For each content, the fastest configuration, and then those that the data cannot tell from it.

    The true best is in the list with a probability of at least 95%. It is left out only if one of the others
    beats it in one of two one-sided tests, so each test gets an equal share of the 5%.
    """
    found = {}
    for content, own in windows.groupby("content"):
        by_round = own.pivot(index="round", columns="config", values="latency_ms")
        best, *others = by_round.mean().sort_values().index
        ties = [name for name in others if not _p_value(by_round[[best, name]]) * len(others) < ALPHA]
        found[str(content)] = [best, *ties]
    return found


class Headroom(NamedTuple):
    """What adapting can gain over the best fixed configuration."""

    best_fixed: str
    best_fixed_ms: float
    oracle_ms: float


def headroom(windows: pd.DataFrame, shares: dict[str, float]) -> Headroom | None:
    """With contents weighted by `shares`. None until every content has been measured twice."""
    weights = pd.Series(shares)
    oracle = oracle_ms(windows).reindex(weights.index)
    means = windows.pivot_table("latency_ms", "config", "content").reindex(columns=weights.index).dropna()
    if oracle.isna().any() or means.empty:
        return None
    fixed = means @ weights
    return Headroom(str(fixed.idxmin()), float(fixed.min()), float(oracle @ weights))
