"""Keeps the slow windows after a change of traffic, while caches turn over, from being held against any arm."""

from .context import Mix
from .history import History
from .regime import Regime

#: A remembered regime is expected back if its context is at least this alike.
ALIKE = 0.3
#: An early reward could show a slow start only if it was this many spreads behind the best.
TELLING = 0.8
#: Second turns are paid from a credit, in spreads: what it starts at, its limit, and the price of a turn.
FIRST_CREDIT, MOST_CREDIT, TOLL = 2.0, 10.0, 0.25
#: A second reward that is worse than the first counts as at most this many spreads worse.
WORST = 0.5


class Settling:
    def __init__(self) -> None:
        #: The remembered regime that the context has announced, while its best arm is still slow.
        self.awaited: Regime | None = None
        self._first_slow: float | None = None
        self._credit = FIRST_CREDIT

    def second_turns(self, regime: Regime, mix: Mix) -> list[int]:
        """The arms of a new regime that were tried too early, for as long as trying them again pays."""
        return list(regime.early) if self._credit and not mix.early else []

    def withholds(self, arm: int, reward: float, mix: Mix, leader: History, trusted: bool) -> bool:
        """Take a reward, and say whether the histories should be spared it."""
        regime = leader.regime
        if mix.windows == 1:
            # A window that straddles the change makes two jumps, with a passing regime between them.
            moved = not leader.memorable or regime.is_slow(arm, reward)
            self.awaited = _announced(leader, mix) if trusted and moved else None
            self._first_slow = None
        elif self.awaited and mix.early and self.awaited.is_slow(arm, reward):
            if self._first_slow is None:
                self._first_slow = reward
        elif self.awaited:
            if self._first_slow is not None:
                self._earn((reward - self._first_slow) / self.awaited.spread)
            self.awaited = None
        elif not mix.early and arm in regime.early:
            first = regime.early[arm]
            if regime.posterior()[0].max() > first + TELLING * regime.spread:
                self._earn((reward - first) / regime.spread)
        return self.awaited is not None

    def _earn(self, gain: float) -> None:
        self._credit = min(max(self._credit + max(gain, -WORST) - TOLL, 0), MOST_CREDIT)


def _announced(leader: History, mix: Mix) -> Regime | None:
    alike = (
        each for each in leader.memory if each.signature is not None and mix.likeness(each.signature) > ALIKE
    )
    return max(alike, key=lambda each: each.steps, default=None)
