"""How `recall` copes with bad features, bad contexts, heavy tails, cold swaps and many regimes.

python benchmarks/recall_stress.py [--seeds 20] [--first-seed 6000] [CASE ...]
"""

import argparse
import pickle
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftbed.adapter import Environment, Observation, adapt, make
from driftbed.analysis.statistics import Estimate, mean_interval, ratio_interval
from driftbed.experiments.comparison.sources import Replayed, SuiteSource
from driftbed.experiments.comparison.table_source import TableSource
from driftbed.experiments.tables import open_table

RIVAL = "glr-klucb"


class Plain(Environment):
    """A replay, which subclasses spoil. It counts the regret that its own delays add."""

    def __init__(self, source: Replayed, seed: int) -> None:
        self.problem = source.problem(seed)
        self.replay = source.environment(self.problem, seed)
        self.arms, self.arm_features = source.arms, source.arm_features
        self.rng = np.random.default_rng([seed, 1])
        self.now = -1
        self.added_ms = 0.0
        self.prepare()

    def prepare(self) -> None:
        pass

    def spoil(self, arm: int, seen: Observation) -> Observation:
        return seen

    def step(self, arm: int) -> Observation:
        self.now += 1
        return self.spoil(arm, self.replay.step(arm))


class RandomFeatures(Plain):
    def prepare(self) -> None:
        self.arm_features = self.rng.random((len(self.arms), 10))


class ShuffledFeatures(Plain):
    """Each arm has another's features, so that arms which look alike are not."""

    def prepare(self) -> None:
        self.arm_features = self.rng.permutation(np.asarray(self.arm_features))


class RandomContext(Plain):
    def spoil(self, arm: int, seen: Observation) -> Observation:
        return seen._replace(context=self.rng.random(7).tolist())


class ConstantContext(Plain):
    """It claims that nothing ever changes."""

    def spoil(self, arm: int, seen: Observation) -> Observation:
        return seen._replace(context=[0.5] * 7)


class LyingContext(Plain):
    """Every 300 steps it names a regime at random."""

    def prepare(self) -> None:
        self.claims = np.eye(4)[self.rng.integers(4, size=len(self.problem.states))]

    def spoil(self, arm: int, seen: Observation) -> Observation:
        return seen._replace(context=self.claims[self.now // 300].tolist())


class HeavyTails(Plain):
    """One window in fifty is held up by 20 ms or more, with infinite variance, whatever the arm."""

    def spoil(self, arm: int, seen: Observation) -> Observation:
        delay = (self.rng.random() < 0.02) * 20 * (1 + self.rng.pareto(1.5))
        return seen._replace(latency_ms=seen.latency_ms + delay)


class SlowStarts(Plain):
    """Every arm takes 20 ms or more for the first 2 to 12 steps of a stay, while caches turn over."""

    def prepare(self) -> None:
        starts = self.problem.changes.tolist()
        self.slow = {start + step for start in starts for step in range(self.rng.integers(2, 13))}

    def spoil(self, arm: int, seen: Observation) -> Observation:
        floor = self.rng.uniform(20, 26) if self.now in self.slow else 0
        return seen._replace(latency_ms=max(seen.latency_ms, floor))


class CloggedCaches(Plain):
    """After a change an arm is at first as slow as one with no cache: `mru` for 13 steps, the rest for one."""

    def prepare(self) -> None:
        self.uncached = list(self.arms).index("zstd")
        self.changes = self.problem.changes.tolist()

    def spoil(self, arm: int, seen: Observation) -> Observation:
        steps = 13 if "mru" in self.arms[arm] else 1
        if not any(0 <= self.now - change < steps for change in self.changes):
            return seen
        floor = self.problem.mean_ms[self.problem.states[self.now], self.uncached]
        return seen._replace(latency_ms=max(seen.latency_ms, float(floor)))


class ColdSwaps(Plain):
    """After a swap an arm is as slow as one with no cache, and each step closes 60% of the gap."""

    def prepare(self) -> None:
        self.uncached = list(self.arms).index("zstd")
        self.arm, self.swapped = -1, 0

    def spoil(self, arm: int, seen: Observation) -> Observation:
        if arm != self.arm:
            self.arm, self.swapped = arm, self.now
        means = self.problem.mean_ms[self.problem.states[self.now]]
        delay = max(means[self.uncached] - means[arm], 0) * 0.4 ** (self.now - self.swapped)
        self.added_ms += delay
        return seen._replace(latency_ms=seen.latency_ms + float(delay))


def default_table() -> Replayed:
    return TableSource(open_table("default"), None)


@dataclass(frozen=True)
class Case:
    environment: type[Plain] = Plain
    source: Callable[[], Replayed] = default_table


CASES = {
    "unspoilt": Case(),
    "random-features": Case(RandomFeatures),
    "shuffled-features": Case(ShuffledFeatures),
    "random-context": Case(RandomContext),
    "constant-context": Case(ConstantContext),
    "lying-context": Case(LyingContext),
    "heavy-tails": Case(HeavyTails),
    "slow-starts": Case(SlowStarts),
    "clogged-caches": Case(CloggedCaches),
    "cold-swaps": Case(ColdSwaps),
    "regimes-100": Case(source=lambda: SuiteSource("regimes-100", None)),
}


def trial(adapter: str, environment: Plain, seed: int) -> tuple[float, int]:
    """The mean regret, and the bytes that the policy holds at the end."""
    policy = make(adapter, environment.arms, seed, arm_features=environment.arm_features)
    means = environment.problem.mean_ms[environment.problem.states]
    arms = [arm for arm, _ in adapt(policy, environment, len(means))]
    regret = (means[np.arange(len(arms)), arms] - means.min(axis=1)).sum() + environment.added_ms
    return regret / len(arms), len(pickle.dumps(policy))


def show(estimate: Estimate) -> str:
    return "{:.3g} ({:.3g} to {:.3g})".format(*estimate)


def seed_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=6000)
    return parser


def main() -> None:
    parser = seed_options(__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=", ".join(CASES))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print(f"| case | recall, ms | {RIVAL}, ms | ratio | recall's memory, kB |\n|---|---|---|---|---|")
    for name in options.cases:
        case = CASES[name]
        source = case.source()
        ours, theirs = (
            pd.DataFrame([trial(adapter, case.environment(source, seed), seed) for seed in seeds])
            for adapter in ("recall", RIVAL)
        )
        cells = (mean_interval(ours[0]), mean_interval(theirs[0]), ratio_interval(ours[0], theirs[0]))
        print(f"| {name} | {' | '.join(map(show, cells))} | {ours[1].max() / 1000:.0f} |", flush=True)


if __name__ == "__main__":
    main()
