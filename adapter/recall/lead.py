"""Spares most steps the appraisal of all arms, without changing any choice."""

import math

import numpy as np

from .choice import Appraisal, expected_stay, optimism, patience, steps_to_probes
from .history import History
from .regime import FRESH_NEWS

#: The most steps that one appraisal speaks for.
LONGEST = 40


class Lead:
    """A bar that no other arm's score can pass while `arm` alone is played, and the features are telling."""

    def __init__(self, arm: int, steps: int, history: History, appraisal: Appraisal) -> None:
        self.arm, self.history, self.until = arm, history, steps + LONGEST
        self._pooled, self._others_steps = history.regime.fitted, self._steps_of_others()
        self._horizon, self._mean = expected_stay(history, steps), float(appraisal.means[arm])
        scores, waits = appraisal.scores.copy(), steps_to_probes(history, steps, self._mean - appraisal.means)
        scores[arm], waits[arm] = -np.inf, np.inf
        runner_up = float(scores.max())
        self._bar = runner_up + 1e-6 * history.regime.spread
        # The horizon grows by at most one a step, and a bonus by less than half as much in proportion. The
        # highest of these straight lines lies below its chord.
        last = float((scores + LONGEST / 2 / self._horizon * appraisal.bonus).max())
        self._rise = (last - runner_up) / LONGEST
        self._first_probe = steps + float(waits.min()) - 1
        # A fall in the arm's mean brings every other arm's probe nearer by the same number of steps.
        self._steps_per_reward = patience(history, steps) / history.regime.spread

    def _steps_of_others(self) -> float:
        regime = self.history.regime
        return regime.steps - regime.count(self.arm)

    def shortfall(self, steps: int) -> float:
        """The most by which another arm can be ahead: below 0 if none is, and infinite once the bar is void."""
        regime = self.history.regime
        if steps >= self.until or regime.news >= FRESH_NEWS:
            return math.inf
        if regime.fitted is not self._pooled or self._steps_of_others() != self._others_steps:
            return math.inf
        mean, doubt, noise = regime.posterior_of(self.arm)
        if steps >= self._first_probe + self._steps_per_reward * (mean - self._mean):
            return math.inf
        horizon = expected_stay(self.history, steps)
        bar = self._bar + self._rise * (horizon - self._horizon)
        return bar - mean - optimism(doubt, noise, horizon, math)


class Leads:
    """The latest lead of each history that was appraised in the last few steps."""

    def __init__(self) -> None:
        self._leads: list[Lead] = []

    def note(self, arm: int, steps: int, history: History, appraisal: Appraisal) -> None:
        self._leads = [lead for lead in self._leads if lead.history is not history and steps < lead.until]
        self._leads.append(Lead(arm, steps, history, appraisal))

    def clear(self) -> None:
        self._leads = []

    def shortfall(self, history: History, arm: int, steps: int) -> float:
        """The most by which a new appraisal could put another arm ahead of `arm`."""
        for lead in self._leads:
            if lead.history is history and lead.arm == arm:
                return lead.shortfall(steps)
        return math.inf
