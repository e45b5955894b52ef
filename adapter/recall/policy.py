"""The policy: which arm to play, given the beam of histories."""

import numpy as np
from numpy.typing import ArrayLike

from ..policy import Context, Floats, Policy
from .beam import Beam
from .choice import FEE, Appraisal, appraise, price_tests
from .context import Vector, as_vector
from .history import History
from .kernel import Kernel
from .lead import Leads
from .regime import COUNT, FRESH_NEWS, Shared
from .warmup import WarmUp

MAX_ARMS, MAX_ARMS_WITH_FEATURES = 10_000, 1000
#: A rival history is looked at up to this many times more often than its weight.
EAGERNESS = 5.0
#: The share of a rival's hoped-for gain that is set against the cost of testing it. With features, most arms
#: stay untried, so a wrong history lasts longer.
GAIN, GAIN_WITH_FEATURES = 0.1, 0.25
#: When swaps are cold: what a swap costs, and the lead that another arm needs to be worth one, in spreads.
SWAP_COST, LOYALTY = 5.0, 0.05
#: A change is declared when another regime has this much belief.
CERTAIN = 0.9
#: After a change that only the rewards speak for, it plays one random arm for every so many steps of the mean
#: stay, up to a limit. Regimes that share their best arms differ nowhere else.
STAY_PER_CHECK, MOST_CHECKS = 300, 2


class Recall(Policy):
    """Remembers regimes, shares evidence between alike arms and reads the context; nothing to tune.

    It weighs a few accounts of when the regime changed and to what, plays the best arm of the likeliest,
    and now and then tests it against another. docs/recall.md has the equations.

    >>> policy = Recall(arms=3)
    >>> for _ in range(50):
    ...     arm = policy.select()
    ...     policy.update(arm, [-9.0, -4.0, -7.0][arm])
    >>> policy.select()
    1
    """

    changes: int = 0

    def __init__(self, arms: int, seed: int = 0, arm_features: ArrayLike | None = None) -> None:
        super().__init__(arms, seed, arm_features)
        features = np.empty((self.arms, 0)) if self.arm_features is None else self.arm_features
        features = features[:, (features != features[0]).any(axis=0)]
        if self.arms > (MAX_ARMS_WITH_FEATURES if features.size else MAX_ARMS):
            limits = f"{MAX_ARMS} arms, or {MAX_ARMS_WITH_FEATURES} with features"
            raise ValueError(f"recall takes at most {limits}, got {self.arms}")
        self._shared = Shared(self.arms, Kernel(features) if features.size else None)
        self._beam: Beam | None = None
        self._tie_breaks = 1e-6 * self.rng.random(self.arms)
        self._context: Vector | None = None
        self._offered: Context | None = None
        self._last_reward: float | None = None
        self._warm_up = WarmUp()
        self._declared = 0
        self._checks = 0
        self._poolings = 0
        self._leads = Leads()
        #: A poor arm that has just done as well as the best, and gets another turn.
        self._upstart: int | None = None

    def select(self, context: Context | None = None) -> int:
        self._offered = context
        present, cold = self._warm_up.arm, self._warm_up.steps > 0
        if self._warm_up.waiting and self._can_play(present):
            return present
        if self._beam is None:
            return self.pick_any()
        if awaited := self._beam.settling.awaited:
            return self._best(awaited.posterior()[0], awaited.spread)
        for arm in (self._upstart, *self._beam.second_turns()):
            if arm is not None and self._can_play(arm):
                return arm
        if self._checks or self._beam.overrules_context:
            return self.pick_any()
        return self._choose(self._beam.histories, self._beam.steps, present, cold)

    def _choose(self, histories: list[History], steps: int, present: int, cold: bool) -> int:
        """The best arm of the likeliest history, or one that tests it against another."""
        leader, rival = histories[0], self._draw_rival(histories)
        luck = self.rng.random() if rival else 1.0
        ours, arm = None, present
        if self._leads.shortfall(leader, arm, steps) >= 0 or not self._can_play(arm):
            ours = self._appraise(leader, steps)
            if cold:
                ours.scores[present] += LOYALTY * leader.regime.spread
            arm = self._best(ours.scores, leader.regime.spread)
            if arm == present and not cold and self._telling:
                self._leads.note(arm, steps, leader, ours)
        if rival is None:
            return arm
        worth, spread = GAIN_WITH_FEATURES if self._shared.kernel else GAIN, leader.regime.spread
        # No test costs less than the fee.
        least_gain = luck * EAGERNESS * FEE * spread
        if worth * self._leads.shortfall(rival, arm, steps) < least_gain:
            return arm
        theirs = self._appraise(rival, steps)
        gain = worth * (theirs.scores[self.pick(theirs.scores)] - theirs.scores[arm])
        if gain <= least_gain:
            if not cold and self._telling:
                self._leads.note(arm, steps, rival, theirs)
            return arm
        share = rival.weight / (rival.weight + leader.weight)
        evidence, costs = price_tests(ours or self._appraise(leader, steps), theirs, share, spread)
        costs += cold * (1 - share) * SWAP_COST * spread
        test = self._best(evidence / costs, 1 / spread)
        return test if luck * EAGERNESS * costs[test] < gain else arm

    def _draw_rival(self, histories: list[History]) -> History | None:
        luck = self.rng.random() * max(1 / EAGERNESS, 1 - histories[0].weight)
        for rival in histories[1:]:
            luck -= rival.weight
            if luck < 0:
                return rival
        return None

    @property
    def _telling(self) -> bool:
        return self._shared.kernel is not None and self._shared.kernel.telling

    def _can_play(self, arm: int) -> bool:
        return self.available is None or bool(self.available[arm])

    def _best(self, scores: Floats, size: float) -> int:
        # Ties are settled by the seed, not by rounding errors, which depend on the rewards' unit.
        return self.pick(scores + size * self._tie_breaks)

    def _appraise(self, history: History, steps: int) -> Appraisal:
        kernel = self._shared.kernel
        if history.regime.news >= FRESH_NEWS:
            history.regime.pool(self._shared)
            self._poolings += 1
            if kernel and self._poolings % 2 == 0:
                kernel.learn(each.sample() for each in (*history.memory[-5:], history.regime))
                self._leads.clear()
        return appraise(history, steps, self._telling, self.available)

    def update(self, arm: int, reward: float, context: Context | None = None) -> None:
        if context is None:
            context = self._offered
        if context is not None:
            self._context = as_vector(context, None if self._context is None else len(self._context))
        if self._last_reward is not None and (step := abs(reward - self._last_reward)):
            self._shared.resolution = min(self._shared.resolution or step, step)
        self._last_reward, self._upstart, self._checks = reward, None, max(self._checks - 1, 0)
        waited, mix = self._warm_up.steps, self._beam and self._beam.mix
        self._warm_up.see(arm, reward, settled=not (mix and mix.settling))
        if self._warm_up.steps > waited:
            # What it has learned so far came from cold arms.
            self._beam, self._declared = None, 0
            self._leads.clear()
        if self._warm_up.waiting:
            return
        if self._beam is None:
            # Zeros give no scale to think in.
            self._beam = Beam(arm, reward, self._shared) if reward else None
            return
        if self._beam.histories[0].regime.is_upset(arm, reward):
            self._upstart = arm
        self._beam.observe(arm, reward, self._context)
        label = self._beam.histories[0].regime.label
        if label != self._declared and self.beliefs()[label] >= CERTAIN:
            self._declared = label
            self.changes += 1
            if self._beam.rests_on_old_rewards:
                stay = self._beam.steps // (self._beam.histories[0].kinds.total() + 1)
                self._checks = min(stay // STAY_PER_CHECK, MOST_CHECKS)

    @property
    def regime(self) -> int | None:
        return self._beam.histories[0].regime.label if self._beam else None

    def beliefs(self) -> dict[int, float]:
        beliefs: dict[int, float] = {}
        for history in self._beam.histories if self._beam else ():
            beliefs[history.regime.label] = beliefs.get(history.regime.label, 0.0) + history.weight
        return beliefs

    def estimates(self) -> Floats:
        if self._beam is None:
            return np.full(self.arms, np.nan)
        regime = self._beam.histories[0].regime
        means = regime.posterior()[0]
        return means if self._shared.kernel else np.where(regime.table[:, COUNT] > 0, means, np.nan)
