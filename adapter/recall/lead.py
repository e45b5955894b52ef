"""Spares most steps the appraisal of all arms, without changing any choice."""

import math

import numpy as np

from .choice import Appraisal, expected_stay, optimism, steps_to_probes
from .history import History
from .regime import FRESH_NEWS

#: The most steps that one appraisal speaks for.
LONGEST = 20
#: How far the arm's mean may fall meanwhile, in spreads. A fall brings the others' probes nearer.
SLACK = 0.05


class Lead:
    """A bar that no other arm's score can pass while `arm` alone is played, and the features are telling."""

    def __init__(self, arm: int, steps: int, history: History, appraisal: Appraisal) -> None:
        means, _, _, scores = appraisal
        self.arm, self.history = arm, history
        self._pooled, self._others_steps = history.regime.fitted, self._steps_of_others()
        # A bonus grows more slowly than the horizon, and that by at most one a step.
        ceilings = scores + LONGEST / expected_stay(history, steps) * np.abs(scores - means)
        ceilings[arm] = -np.inf
        self._bar = float(ceilings.max()) + 1e-6 * history.regime.spread
        self._floor = float(means[arm]) - SLACK * history.regime.spread
        waits = steps_to_probes(history, steps, self._floor - means)
        waits[arm] = LONGEST
        self.until = steps + float(waits.min())

    def _steps_of_others(self) -> float:
        regime = self.history.regime
        return regime.steps - regime.count(self.arm)

    def holds(self, steps: int) -> bool:
        regime = self.history.regime
        if steps >= self.until or regime.news >= FRESH_NEWS:
            return False
        if regime.fitted is not self._pooled or self._steps_of_others() != self._others_steps:
            return False
        mean, doubt, noise = regime.posterior_of(self.arm)
        score = mean + optimism(doubt, noise, expected_stay(self.history, steps), math)
        return mean > self._floor and score > self._bar


class Leads:
    """The latest lead of each history that was appraised in the last few steps."""

    def __init__(self) -> None:
        self._leads: list[Lead] = []

    def note(self, arm: int, steps: int, history: History, appraisal: Appraisal) -> None:
        self._leads = [lead for lead in self._leads if lead.history is not history and steps < lead.until]
        self._leads.append(Lead(arm, steps, history, appraisal))

    def clear(self) -> None:
        self._leads = []

    def arm(self, history: History, steps: int) -> int | None:
        """The arm that a new appraisal is sure to put first, if one is known."""
        for lead in self._leads:
            if lead.history is history and lead.holds(steps):
                return lead.arm
        return None
