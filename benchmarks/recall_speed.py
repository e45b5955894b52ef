"""The time that `recall` takes for `select` and `update`, with features and context: replayed, and in a live run.

python benchmarks/recall_speed.py [--steps 8000] [--seed 1000]

Live is the slower: between two steps, the server and the load push the adapter out of the processor's caches.
"""

import argparse
import tempfile
import time

import numpy as np
from recall_stress import default_table

from driftbed.adapter.loop import adapt
from driftbed.adapter.recall.policy import Recall
from driftbed.experiments import run


class Timed(Recall):
    def __init__(self, source, seed):
        super().__init__(len(source.arms), seed, source.arm_features)
        self.seconds = []

    def select(self, context=None):
        started = time.perf_counter()
        arm = super().select(context)
        self.seconds.append(time.perf_counter() - started)
        return arm

    def update(self, arm, reward, context=None):
        started = time.perf_counter()
        super().update(arm, reward, context)
        self.seconds[-1] += time.perf_counter() - started

    def describe(self):
        micros = 1e6 * np.array(self.seconds)
        median, rare, worst = np.percentile(micros, [50, 99, 100])
        return f"µs a step: mean {micros.mean():.0f}, median {median:.0f}, p99 {rare:.0f}, worst {worst:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=1000)
    given, source = parser.parse_args(), default_table()
    policy = Timed(source, given.seed)
    list(adapt(policy, source.environment(source.problem(given.seed), given.seed), given.steps))
    print("replayed,", policy.describe(), flush=True)

    policy = Timed(source, given.seed)
    with tempfile.TemporaryDirectory() as out:
        result = run(adapter=policy, steps=given.steps, seed=given.seed, out=out, report=False)
        wall = result.folder.manifest["loop_seconds"]
    print("live,", policy.describe())
    print(f"That is {sum(policy.seconds) / wall:.2%} of a live step of {1e3 * wall / given.steps:.1f} ms.")


if __name__ == "__main__":
    main()
