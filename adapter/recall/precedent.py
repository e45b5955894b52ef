"""Whether a new regime ranks the arms as the one before it did, as when only the load has changed."""

import math

import numpy as np
from scipy.special import expit

from ..policy import Floats, Mask

#: The odds for that before any reward, and the tried arms that it takes to judge.
ODDS, FEWEST_TRIED = 0.1, 5


def from_precedent(standings: Floats | None, tried: Mask, deviations: Floats) -> tuple[Floats, Floats]:
    """Each arm's mean and variance, in units of the spread, given the `tried` arms' `deviations` from the level.

    Two models are averaged: the arms are unrelated to their old `standings`, or lie near a rising line on them.
    """
    count = len(deviations)
    unrelated = np.full(len(tried), 1 + 1 / count)
    if standings is None or count < FEWEST_TRIED:
        return 0 * unrelated, unrelated
    old = standings - standings[tried].mean()
    old_squares, products = float(old[tried] @ old[tried]), float(old[tried] @ deviations)
    if min(old_squares, products) < 1e-9:
        return 0 * unrelated, unrelated
    left = max(1 - products**2 / old_squares / float(deviations @ deviations), 0)
    # The Bayes factor of a line under Zellner's prior, with g equal to the count.
    evidence = ((count - 2) * math.log1p(count) - (count - 1) * math.log1p(count * left)) / 2
    chance = float(expit(evidence + math.log(ODDS)))
    line = products / old_squares * old
    around_line = (left + 1 / count) * (unrelated + old**2 / old_squares)
    return chance * line, (1 - chance) * (unrelated + chance * line**2) + chance * around_line
