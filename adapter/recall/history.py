"""One account of which regimes there have been, and the changes that could continue it."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from .context import Mix
from .regime import LASTING, PLAYED_AT, WANDER, Forecast, Regime, Shared

#: The most regimes remembered. Past it, the one with the fewest steps is forgotten.
MEMORY = 128
#: The size of a drift, as a share of the regime's spread.
DRIFT_SIZE = 0.3
#: A regime whose context does not match keeps this share of its chance, in case the context misleads.
MISMATCH = 0.01
#: A new regime keeps this share of its chance when the context is that of a remembered one.
TWIN = 0.03
#: The most steps of neglect that count towards an arm having changed alone.
MAX_NEGLECT = 2000
#: The wander follows a quiet arm's rewards at about this rate, and fades at this one.
FOLLOW, FADE = 0.2, 0.01


class Kind(Enum):
    RETURN = "back to a remembered regime"
    NEW = "to a regime that has nothing to do with the last"
    DRIFT = "every arm moves a little"
    LONE = "one arm changes and the rest stay"


#: How many changes of each kind are imagined before any is seen.
PRIOR_COUNTS = {Kind.RETURN: 1.0, Kind.NEW: 1.0, Kind.DRIFT: 0.3, Kind.LONE: 0.1}


class Change(NamedTuple):
    """A change that may have come just before the newest reward."""

    chance: float
    kind: Kind
    #: The regime that it leads to or starts from, and the forecast of the reward if it happened.
    regime: Regime
    forecast: Forecast


@dataclass(slots=True, eq=False)
class History:
    regime: Regime
    weight: float = 1.0
    #: The other regimes. Histories share them, so they are copied before they learn anything.
    memory: tuple[Regime, ...] = ()
    #: How many steps ago the last change was.
    age: int = 1
    #: The regime that the last change left and that change's kind; None after a return.
    origin: tuple[object, Kind] | None = None
    kinds: Counter[Kind] = field(default_factory=Counter)
    #: How many of the changes came with a jump in the context.
    announced: int = 0
    #: How many were of one poor arm that became the best, which only a probe can find.
    upsets: int = 0
    labels: int = 1
    #: How much better than usual the machine has been doing, whatever the arm.
    wander: float = 0.0

    @property
    def memorable(self) -> bool:
        return self.age > LASTING or self.regime.visits > 1

    def learn(self, arm: int, reward: float, forecast: Forecast) -> None:
        """Go on without a change. `forecast` includes the wander, which is kept out of the arm's statistics."""
        self.age += 1
        self.regime.add(arm, reward, forecast, self.wander)
        size, miss = WANDER * self.regime.spread, reward - forecast.mean
        pull = FOLLOW * miss * (size**2 / (size**2 + forecast.variance + miss**2))
        self.wander = min(max((1 - FADE) * self.wander + pull, -2 * size), 2 * size)

    def changes(self, arm: int, anything: Forecast, mix: Mix | None) -> list[Change]:
        """Every possible change, with its chance given that there was one."""
        here, counts = self.regime, {kind: self.kinds[kind] + prior for kind, prior in PRIOR_COUNTS.items()}
        likeness = [mix.likeness(each.signature) if mix else 1.0 for each in (*self.memory, here)]
        # Returns are shared out by past visits, among the regimes that match if there are any.
        shares = [
            each.visits * (MISMATCH + alike) for each, alike in zip(self.memory, likeness, strict=False)
        ]
        returns = counts[Kind.RETURN] * (MISMATCH + max(likeness[:-1], default=0)) / (sum(shares) or 1)
        changes = [
            Change(returns * share, Kind.RETURN, each, each.forecast(arm))
            for each, share in zip(self.memory, shares, strict=True)
        ]
        familiar = max(likeness if self.memorable else likeness[:-1], default=0) if mix else 0
        changes.append(Change(counts[Kind.NEW] * (1 - (1 - TWIN) * familiar), Kind.NEW, here, anything))
        if self.memorable:
            alike, blurred = MISMATCH + likeness[-1], here.forecast(arm, 0, DRIFT_SIZE * here.spread)
            changes.append(Change(counts[Kind.DRIFT] * alike, Kind.DRIFT, here, blurred))
            if here.count(arm) and not (mix and mix.settling):
                # It could have happened at any time since the arm was last played, and to any arm.
                neglect = min(here.steps + 1 - here.row(arm)[PLAYED_AT], MAX_NEGLECT) / len(here.table)
                changes.append(Change(counts[Kind.LONE] * alike * neglect, Kind.LONE, here, anything))
        # While the context holds still, the chances that it rules out go to no other change.
        total = sum(each.chance for each in changes) if mix and mix.jumped else sum(counts.values())
        return [Change(each.chance / total, *each[1:]) for each in changes]

    def after(self, change: Change, arm: int, reward: float, shared: Shared, mix: Mix | None) -> "History":
        """The history in which `change` happened and `arm` then gave `reward`."""
        _, kind, source, forecast = change
        memory = [each for each in self.memory if each is not source]
        if self.memorable:
            if len(memory) == MEMORY:
                memory.remove(min(memory, key=lambda each: each.steps))
            memory.append(self.regime.copy())
        # A regime that is not remembered hands its label on.
        label = self.labels if self.memorable else self.regime.label
        if kind is Kind.NEW:
            regime = Regime.first_seen(arm, reward, label, source, shared)
        else:
            regime = source.copy() if kind is Kind.RETURN else source.variant(label)
            if kind is Kind.RETURN:
                regime.visits += 1
            elif kind is Kind.DRIFT:
                regime.blur((DRIFT_SIZE * source.spread) ** 2)
            else:
                regime.forget(arm)
            regime.add(arm, reward, forecast)
        if kind is not Kind.RETURN:
            regime.signature = mix.mean if mix else None
        counted = self.age > LASTING
        return History(
            regime,
            memory=tuple(memory),
            origin=None if kind is Kind.RETURN else (source.key, kind),
            kinds=self.kinds + Counter([kind]) if counted else self.kinds,
            announced=self.announced + bool(counted and mix and mix.settling),
            upsets=self.upsets + (kind is Kind.LONE and source.is_upset(arm, reward)),
            labels=max(self.labels, regime.label + 1),
        )
