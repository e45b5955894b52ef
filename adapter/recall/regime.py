"""What is known of the arms in one regime."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from ..policy import Floats
from .context import Vector
from .kernel import Kernel, Sample
from .precedent import from_precedent

#: How many of an arm's own residuals the regime's pooled noise is worth.
POOLED_DOF = 4.0
#: A forecast's tails never get lighter than Student's t with this many degrees of freedom.
MAX_DOF = 6.0
#: No arm adds more residuals than this to the pooled noise, or the best arm would speak for all.
POOL_CAP = 10.0
#: An arm's first reward counts as at most this many spreads from its forecast.
FIRST_CLIP = 10.0
#: Later ones count as at most this many standard deviations, plus a part that grows with the evidence.
CLIP = 3.0
#: An arm is poor if it is this many spreads behind the best.
POOR = 0.2
#: A reward is slow if it lies this many scales below its forecast.
SLOW = 2.0
#: An arm's early rewards are dropped if a later one is better by this many spreads.
STALE = 0.3
#: The size of a machine's own wander, in spreads. It is too small to bear on a choice, so it is no change.
WANDER = 0.04
#: A shorter stay is taken for a disturbance, and is neither counted nor remembered.
LASTING = 30
#: A regime is pooled again before a choice once it has this much `news`.
FRESH_NEWS = 0.5
#: Keeps variances above zero.
TINY = 1e-100
#: Proportions are handed on to regimes of any size, where an extreme one would overflow.
MAX_RATIO = 1e12

#: The columns of a regime's table: first an arm's own statistics, then what the other arms say of it.
COUNT, MEAN, DOF, SQUARES, PRIOR_MEAN, PRIOR_VARIANCE, PRIOR_NOISE, PLAYED_AT = range(8)
#: And the sums that fit Student's t to an arm's rewards, in which far ones count for less.
BULK_SHIFT, BULK_SQUARES = range(8, 10)

Value = TypeVar("Value", float, Floats)


class Forecast(NamedTuple):
    """A Student's t distribution for the next reward."""

    mean: float
    variance: float
    dof: float

    def density(self, reward: float) -> float:
        mean, variance, dof = self
        # The first factor is within 0.4% of the ratio of gamma functions, from 3 degrees of freedom up.
        peak = (0.3989 - 0.095 / dof) / math.sqrt(variance)
        return peak * math.pow(1 + (reward - mean) ** 2 / variance / dof, -0.5 * dof - 0.5)


class Proportions(NamedTuple):
    """A regime's shape, free of units. A new regime starts from that of the regime before it."""

    #: The spread of the arms' means, over their mean magnitude.
    spread: float = 0.5
    #: The noise's standard deviation, over that spread.
    noise: float = 0.2


@dataclass(slots=True)
class Shared:
    """What all regimes have in common."""

    arms: int
    kernel: Kernel | None
    #: The smallest step seen between rewards. Without this floor on the noise, a run of equal rewards from
    #: a discrete distribution would pass for a regime of its own.
    resolution: float = 0.0


def _noise(pooled: Value, squares: Value, dof: Value) -> Value:
    return (POOLED_DOF * pooled + squares) / (POOLED_DOF + dof)


def _posterior(
    count: Value, mean: Value, dof: Value, squares: Value, prior: Value, doubt: Value, pooled: Value
) -> tuple[Value, Value, Value]:
    """The mean reward, that mean's variance and the noise's variance, of one arm or of all."""
    noise = _noise(pooled, squares, dof)
    kept = noise / (noise + count * doubt)
    return mean + kept * (prior - mean), kept * doubt, noise


def _shrunk(measured: float, guess: float, trust: float, floor: float) -> float:
    """A standard deviation between two others on a log scale, where a guess that is far out fades fast."""
    return guess * math.pow(max(measured / guess, floor), trust)


@dataclass(slots=True, eq=False)
class Regime:
    #: Copies of a regime share its key.
    key: object
    label: int
    _table: Floats
    inherited: Proportions
    fitted: Proportions
    #: The context that it usually shows.
    signature: Vector | None = None
    #: The arms' standings in the regime that it followed.
    precedent: Floats | None = None
    #: The first reward of each arm that has been played only while caches turned over. Copies share it.
    early: dict[int, float] = field(default_factory=dict)
    level: float = 0.0
    spread: float = TINY
    steps: int = 0
    visits: int = 1
    #: Roughly how many arms' worth of evidence has come in since the last `pool`.
    news: float = 0.0
    #: The arm whose statistics are out of the table, in `_row`. In a live loop, most steps then call no NumPy.
    _row_arm: int | None = field(default=None, init=False)
    _row: list[float] = field(default_factory=list, init=False)

    @classmethod
    def first_seen(cls, arm: int, reward: float, label: int, like: "Regime | None", shared: Shared) -> Self:
        guess = like.fitted if like else Proportions()
        regime = cls(object(), label, np.zeros((shared.arms, BULK_SQUARES + 1)), guess, guess, steps=1)
        regime.spread = like.spread if like else TINY
        regime.precedent = like.standings() if like else None
        row = regime.row(arm)
        row[COUNT], row[MEAN], row[PLAYED_AT] = 1.0, reward, 1.0
        regime.pool(shared)
        return regime

    @property
    def table(self) -> Floats:
        if self._row_arm is not None:
            self._table[self._row_arm], self._row_arm = self._row, None
        return self._table

    def row(self, arm: int) -> list[float]:
        """One arm's statistics, to read or change until the table or another row is asked for."""
        if arm != self._row_arm:
            self._row = self.table[arm].tolist()
            self._row_arm = arm
        return self._row

    def count(self, arm: int) -> float:
        return self.row(arm)[COUNT]

    def copy(self) -> Self:
        return replace(self, _table=self.table.copy())

    def variant(self, label: int) -> Self:
        """A regime of its own that starts with this one's knowledge."""
        return replace(self, _table=self.table.copy(), key=object(), label=label, visits=1)

    def blur(self, variance: float) -> None:
        """Allow for every arm's mean having moved by a random step of this variance."""
        self.table[:, COUNT] /= 1 + self.table[:, COUNT] * (variance / self.posterior()[2])

    def forget(self, arm: int) -> None:
        self.table[arm, :PRIOR_MEAN] = self.table[arm, BULK_SHIFT:] = 0

    def note_early(self, arm: int, reward: float) -> None:
        if arm not in self.early:
            self.early = {**self.early, arm: reward}

    def review_early(self, arm: int, reward: float) -> None:
        """Drop an arm's early rewards if this later one shows that they were slow."""
        self.early = {other: first for other, first in self.early.items() if other != arm}
        if reward > self.table[arm, MEAN] + STALE * self.spread:
            self.forget(arm)

    def standings(self) -> Floats:
        """How far each arm is ahead of the level, in spreads. A passing regime knows less than its precedent."""
        if self.precedent is not None and self.steps <= LASTING:
            return self.precedent
        return (self.posterior()[0] - self.level) / self.spread

    def posterior(self) -> tuple[Floats, Floats, Floats]:
        # Indexed, since iterating over an array ends in an exception whose message is slow to make.
        return _posterior(*map(self.table.T.__getitem__, range(PLAYED_AT)))

    def posterior_of(self, arm: int) -> tuple[float, float, float]:
        return _posterior(*self.row(arm)[:PLAYED_AT])

    def forecast(self, arm: int, shift: float = 0.0, deviation: float = 0.0) -> Forecast:
        """Fitted to the bulk of the arm's rewards, so that a run of ordinary ones never passes for a change."""
        row = self.row(arm)
        mean, doubt, _ = _posterior(*row[:PLAYED_AT])
        dof = POOLED_DOF + row[DOF]
        noise = _noise(row[PRIOR_NOISE], row[BULK_SQUARES], row[DOF])
        variance = doubt + noise + deviation * deviation
        return Forecast(mean + row[BULK_SHIFT] / dof + shift, variance, min(dof, MAX_DOF))

    def is_slow(self, arm: int, reward: float) -> bool:
        mean, variance, _ = self.forecast(arm, 0, WANDER * self.spread)
        return reward < mean - SLOW * math.sqrt(variance)

    def is_upset(self, arm: int, reward: float) -> bool:
        """Whether an arm that was known to be poor has given as much as the best one does."""
        mean, variance, _ = self.forecast(arm)
        if reward < mean + CLIP * variance**0.5 or not self.count(arm):
            return False
        best = self.posterior()[0].max()
        return bool(mean + POOR * self.spread < best < reward + variance**0.5)

    def add(self, arm: int, reward: float, forecast: Forecast, shift: float = 0.0) -> None:
        """Count a reward, less the `shift` that its forecast was made with."""
        row = self.row(arm)
        count, (centre, variance, dof) = row[COUNT], forecast
        # The clipping widens with the count, so that the mean tends to the true one.
        reach = (CLIP + math.sqrt(count) / 2) * math.sqrt(variance) if count else FIRST_CLIP * self.spread
        off = reward - centre
        if abs(off) > reach:
            off = math.copysign(reach, off)
            reward = centre + off
        self.steps += 1
        share, miss = 1 / (count + 1), reward - shift - row[MEAN]
        self.news += share
        row[COUNT], row[PLAYED_AT] = count + 1, self.steps
        row[MEAN] += share * miss
        if count:
            weight = (dof + 1) / (dof + off * off / variance)
            row[BULK_SQUARES] += weight * (1 - share) * off * off
            row[BULK_SHIFT] += (weight - 1) * off
            row[DOF] += 1
            row[SQUARES] += (1 - share) * miss * miss

    def pool(self, shared: Shared) -> None:
        """Work out what the other arms say of each arm's mean and noise."""
        columns = self.table.T
        counts, means, dofs, squares = columns[COUNT], columns[MEAN], columns[DOF], columns[SQUARES]
        played = counts > 0
        seen = means[played]
        tried, guess = len(seen), self.inherited
        magnitude = float(np.abs(seen).sum()) / tried or self.spread / self.fitted.spread
        magnitude = max(magnitude, shared.resolution, TINY)
        self.level = float(seen.sum()) / tried
        deviations = seen - self.level
        measured = math.sqrt(deviations @ deviations / max(tried - 1, 1))
        spread = _shrunk(measured, guess.spread * magnitude, (tried - 1) / (tried + 1), 0.1)
        self.spread = max(spread, shared.resolution, 1e-9 * magnitude)

        # Larger rewards are taken to be somewhat noisier.
        sizes = np.abs(np.where(played, means, self.level)) / magnitude + 0.3
        weights = np.minimum(dofs, POOL_CAP)
        residuals = float(weights.sum())
        measured = math.sqrt(weights @ (squares / sizes / np.maximum(dofs, 1)) / max(residuals, 1))
        noise = _shrunk(measured, guess.noise * self.spread, residuals / (residuals + 3), 0.01)
        noise = max(noise, 0.4 * shared.resolution, 1e-4 * self.spread)
        columns[PRIOR_NOISE] = noise**2 * sizes

        if shared.kernel:
            offsets, doubts = shared.kernel.from_others(self.sample())
        else:
            offsets, doubts = from_precedent(self.precedent, played, deviations / self.spread)
        columns[PRIOR_MEAN] = self.level + offsets * self.spread
        columns[PRIOR_VARIANCE] = doubts * self.spread**2
        self.fitted = Proportions(
            min(self.spread / magnitude, MAX_RATIO), min(noise / self.spread, MAX_RATIO)
        )
        self.news = 0.0

    def sample(self) -> Sample:
        arms = self.table[:, COUNT].nonzero()[0]
        columns = self.table.take(arms, axis=0).T
        noise = _noise(columns[PRIOR_NOISE], columns[SQUARES], columns[DOF])
        return Sample(
            arms, (columns[MEAN] - self.level) / self.spread, noise / self.spread**2 / columns[COUNT]
        )
