"""How alike two arms are, learned from their features."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from ..policy import Floats

#: Before any learning: the log correlation of two average arms, and the odds for an arm's variance
#: that no feature explains.
LOG_CORRELATION, OWN_ODDS = -0.65, 0.04
#: The prior's standard deviation for the log of each weight.
PRIOR_WIDTH = 1.5
#: The features tell if an arm's correlation with its nearest neighbour is this high on average.
KINSHIP = 0.7


class Sample(NamedTuple):
    """The tried arms of one regime, in units of the regime's spread."""

    arms: NDArray[np.intp]
    #: Each arm's mean reward, less the regime's level.
    deviations: Floats
    #: The variance of each such mean.
    errors: Floats


class Kernel:
    """A Gaussian process over arms, with one weight for each feature. All regimes share the weights."""

    def __init__(self, features: Floats) -> None:
        """Every column of `features` must vary."""
        features = features / np.abs(features).max(axis=0)
        self._features = (features - features.min(axis=0)) / np.ptp(features, axis=0)
        self._both_signs = np.hstack([self._features, -self._features])
        mean_distance = 2 * self._features.var(axis=0).sum()
        self._prior = np.log([*[-LOG_CORRELATION / mean_distance] * features.shape[1], OWN_ODDS])
        self._logs = self._prior
        self._strides = np.full_like(self._prior, 0.3)
        self._direction = np.zeros_like(self._prior)
        self._build()

    def _build(self) -> None:
        self._own = float(expit(self._logs[-1]))
        scaled = self._features * np.exp(self._logs[:-1] / 2)
        self._alike = np.exp(-cdist(scaled, scaled, "sqeuclidean"))
        identity = np.eye(len(scaled))
        nearest = float((self._alike - identity).max(axis=1).mean())
        #: Whether the features say enough to leave an arm untried.
        self.telling = (1 - self._own) * nearest > KINSHIP
        # The constant stands for the regime's level, which is uncertain too.
        self.covariance = 1 + (1 - self._own) * self._alike + self._own * identity

    def _precision(self, sample: Sample) -> Floats:
        observed = self.covariance.take(sample.arms, axis=0).take(sample.arms, axis=1)
        observed.flat[:: len(observed) + 1] += sample.errors
        return np.asarray(np.linalg.inv(observed), dtype=float)

    def from_others(self, sample: Sample) -> tuple[Floats, Floats]:
        """Each arm's mean and variance, given the rewards of every arm but itself."""
        precision, cross = self._precision(sample), self.covariance.take(sample.arms, axis=0)
        weights, diagonal = precision @ sample.deviations, precision.diagonal()
        means = weights @ cross
        variances = self.covariance.diagonal() - (precision @ cross * cross).sum(axis=0)
        means[sample.arms] = sample.deviations - weights / diagonal
        variances[sample.arms] = 1 / diagonal - sample.errors
        # The weights come from other regimes too, so they must not rule out a kind of arm that is yet untried.
        beyond = (self._both_signs > self._both_signs.take(sample.arms, axis=0).max(axis=0)).any(axis=1)
        return means, np.maximum(variances, np.where(beyond, 1.0, self._own))

    def learn(self, samples: Iterable[Sample]) -> None:
        """Take one step uphill on the weights' posterior (Rprop, which needs only the gradient's signs)."""
        by_entry = np.zeros_like(self.covariance)
        for sample in samples:
            precision = self._precision(sample)
            weights = precision @ sample.deviations
            by_entry[sample.arms[:, None], sample.arms] += (weights[:, None] * weights - precision) / 2
        pairs, x, own = by_entry * self._alike, self._features, self._own
        distances = 2 * (pairs.sum(axis=0) @ x**2 - (pairs @ x * x).sum(axis=0))
        by_weight = np.append(-np.exp(self._logs[:-1]) * distances, own * (by_entry.trace() - pairs.sum()))
        gradient = (1 - own) * by_weight - (self._logs - self._prior) / PRIOR_WIDTH**2
        # A gradient that is only rounding error must not steer.
        direction = np.sign(gradient.round(6))
        self._strides = np.clip(
            self._strides * np.where(direction * self._direction < 0, 0.5, 1.2), 0.03, 0.5
        )
        self._direction = direction
        self._logs = self._logs + direction * self._strides
        self._build()
