"""Intervals and paired tests. The unit is a seed, never a step: steps of a trial are not independent."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
PAIR_COLUMNS = ("adapter", "rival", "seeds", "difference", "low", "high", "p", "p_holm")


class Estimate(NamedTuple):
    """A value with its 95% confidence interval. The bounds are NaN with fewer than two seeds."""

    value: float
    low: float
    high: float


def half_width(std: ArrayLike, count: ArrayLike) -> NDArray[np.float64]:
    """Half the width of Student's interval for a mean."""
    seeds = np.where(np.greater(count, 1), count, np.nan)
    return np.asarray(stdtrit(seeds - 1, 1 - ALPHA / 2) * np.asarray(std) / np.sqrt(seeds))


def mean_interval(values: "pd.Series[float]") -> Estimate:
    mean, half = float(values.mean()), float(half_width(values.std(), values.count()))
    return Estimate(mean, mean - half, mean + half)


def ratio_interval(ours: "pd.Series[float]", theirs: "pd.Series[float]") -> Estimate:
    """The ratio of two positive means over the seeds (the index) that both have.

    The interval is the delta method's for the ratio's logarithm, so it is the same from either side.
    """
    both = pd.DataFrame({"ours": ours, "theirs": theirs}).dropna()
    top, base = both.mean().tolist()
    if not (top > 0 and base > 0):
        return Estimate(top / base if base > 0 else np.nan, np.nan, np.nan)
    factor = float(np.exp(half_width((both["ours"] / top - both["theirs"] / base).std(), len(both))))
    return Estimate(top / base, top / base / factor, top / base * factor)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down correction. A NaN is no test: it stays NaN and does not count."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full_like(p, np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def _paired_p(differences: "pd.Series[float]") -> float:
    if len(differences) < 2:
        return np.nan
    if (error := differences.std() / np.sqrt(len(differences))) == 0:
        return float(differences.mean() == 0)
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def paired_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Paired t-tests between all columns (adapters) over the rows (seeds).

    The correction covers every pair, not only the winner's, because the winner is picked from the same data.
    """
    rows = []
    for adapter, rival in combinations(scores.columns, 2):
        differences = (scores[adapter] - scores[rival]).dropna()
        rows.append((adapter, rival, len(differences), *mean_interval(differences), _paired_p(differences)))
    pairs = pd.DataFrame(rows, columns=PAIR_COLUMNS[:-1])
    return pairs.assign(p_holm=holm(pairs["p"]))
