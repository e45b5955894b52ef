"""What each arm is worth, under one history or as a test between two."""

import math
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..policy import Floats, Mask
from .history import History
from .regime import COUNT, PLAYED_AT, Value

#: The larger, the sooner it settles for an arm.
HASTE = 50.0
#: The horizon starts at this many steps, and then follows the stays that there have been.
FIRST_HORIZON = 500
#: How much wider an untried arm's bonus is, since means have heavy tails.
UNTRIED = 1.9
#: The same for an arm that the features explain wholly, and for one that they say nothing of.
UNTRIED_WITH_FEATURES = (0.9, 2.2)
#: Puts first the untried arms that did well in the last regime, which makes a false alarm cheap.
HABIT = 0.05
#: Without telling features, it stops trying arms once their number squared is this many times the horizon.
BREADTH = 4.0
#: An arm is played again after this many steps of neglect for each spread that it is behind the best.
PATIENCE = 4000.0
#: An upset in a span of this many steps makes probes this much more frequent.
SPAN, URGENCY = 25_000, 8
#: What any test costs, as a share of the regime's spread.
FEE = 0.1
#: One reward seldom gives more evidence than this squared distance.
DECISIVE = 9.0


class Appraisal(NamedTuple):
    """Each arm's mean reward, that mean's variance, the noise's variance, and the worth of playing it."""

    means: Floats
    doubts: Floats
    noise: Floats
    scores: Floats
    #: The part of each score that grows with the horizon.
    bonus: Floats


def expected_stay(history: History, steps: int) -> float:
    return max((steps + FIRST_HORIZON) / (history.kinds.total() + 1.5), history.regime.steps)


def optimism(doubt: Value, noise: Value, horizon: float, library: ModuleType = np) -> Value:
    """What a tried arm's score adds to its mean: for all arms, or for one if the `library` is `math`."""
    bonus: Value = library.sqrt(2 * doubt * library.log1p(horizon / HASTE * doubt / (doubt + noise)))
    return bonus


def patience(history: History, steps: int) -> float:
    return PATIENCE / (1 + URGENCY * math.sqrt(history.upsets * min(1, SPAN / steps)))


def steps_to_probes(history: History, steps: int, gaps: Floats) -> Floats:
    """How much longer each arm may be neglected, if it is so far behind the best."""
    regime = history.regime
    neglect = regime.steps - regime.table[:, PLAYED_AT]
    return patience(history, steps) * (gaps / regime.spread + 0.4) - neglect


def appraise(history: History, steps: int, features: bool, available: Mask | None) -> Appraisal:
    regime = history.regime
    means, doubts, noise = regime.posterior()
    horizon = expected_stay(history, steps)
    bonus = optimism(doubts, noise, horizon)
    untried = regime.table[:, COUNT] == 0
    if features:
        least, most = UNTRIED_WITH_FEATURES
        bonus[untried] *= least + (most - least) * np.minimum(doubts[untried] / regime.spread**2, 1) ** 3
    elif np.count_nonzero(untried):
        tried = np.count_nonzero(~untried if available is None else available & ~untried)
        bonus[untried] *= UNTRIED if tried**2 <= BREADTH * horizon else 0
    scores = means + bonus
    if regime.precedent is not None:
        scores[untried] += HABIT * np.sqrt(doubts[untried]) * regime.precedent[untried].clip(-3, 3)
    # Probes are spaced out, so that a backlog of them never takes over.
    if steps % 4 == 0:
        scores[steps_to_probes(history, steps, means.max() - means) < 0] += scores.max() - scores.min()
    return Appraisal(means, doubts, noise, scores, bonus)


def price_tests(
    ours: Appraisal, theirs: Appraisal, their_share: float, spread: float
) -> tuple[Floats, Floats]:
    """How well each arm would tell two histories apart, and what playing it would cost."""
    apart = (theirs.means - ours.means) ** 2 + np.abs(theirs.doubts - ours.doubts)
    blur = np.minimum(ours.doubts, theirs.doubts) + ours.noise
    # Capped before dividing, as two histories' scales can be far enough apart to overflow.
    evidence = np.minimum(apart, DECISIVE * blur) / blur
    scores = ours.scores + their_share * (theirs.scores - ours.scores)
    return evidence, scores.max() - scores + FEE * spread
