"""What each part of `recall` is worth: its regret with that part changed, over its regret as it is.

python benchmarks/recall_ablation.py [--seeds 20] [--first-seed 6000]
"""

import math
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd
from recall_stress import CASES, Case, Plain, seed_options, show, trial

from driftbed.adapter.recall import beam, choice, history, kernel, policy, precedent, settling, warmup
from driftbed.analysis.statistics import ratio_interval
from driftbed.experiments.comparison.sources import SuiteSource


class Ablation(NamedTuple):
    change: str
    patch: AbstractContextManager[Any]
    #: Where the part should matter: stress cases, or else suites.
    problems: tuple[str, ...]


NO_DRIFT = {history.Kind.DRIFT: 0.0}
NO_RETURNS = {history.Kind.RETURN: 0.0}
ABLATIONS = (
    Ablation("no returns to known regimes", patch.dict(history.PRIOR_COUNTS, NO_RETURNS), ("damas",)),
    Ablation("a beam of 2, not 12", patch.object(beam, "WIDTH", 2), ("damas",)),
    Ablation("no drift", patch.dict(history.PRIOR_COUNTS, NO_DRIFT), ("gradual",)),
    Ablation("no tests between histories", patch.object(policy, "GAIN", 0.0), ("same-range", "stationary")),
    Ablation("tries every arm", patch.object(choice, "BREADTH", math.inf), ("arms-160",)),
    Ablation("probes 10 times as often", patch.object(choice, "PATIENCE", 400.0), ("hidden", "stationary")),
    Ablation("arms tried in any order", patch.object(choice, "HABIT", 0.0), ("mixed-8",)),
    Ablation("no line on the last regime", patch.object(precedent, "FEWEST_TRIED", math.inf), ("gradual",)),
    Ablation("no checks after a change", patch.object(policy, "MOST_CHECKS", 0), ("gradual",)),
    Ablation("features always trusted", patch.object(kernel, "KINSHIP", -1.0), ("shuffled-features",)),
    Ablation(
        "no second turns",
        patch.object(settling.Settling, "second_turns", lambda *_: []),
        ("clogged-caches", "unspoilt"),
    ),
    Ablation("no waiting for a return", patch.object(settling, "ALIKE", math.inf), ("clogged-caches",)),
    Ablation("fixed kernel weights", patch.object(kernel.Kernel, "learn", lambda *_: None), ("unspoilt",)),
    Ablation("no waiting for warm-up", patch.object(warmup, "CONVINCED", math.inf), ("cold-swaps",)),
)


def regrets(problem: str, seeds: range) -> "pd.Series[float]":
    case = CASES.get(problem, Case(Plain, lambda: SuiteSource(problem, None)))
    source = case.source()
    return pd.Series([trial("recall", case.environment(source, seed), seed)[0] for seed in seeds])


def main() -> None:
    options = seed_options(__doc__).parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    intact = cache(regrets)
    print("| change | problem | as it is, ms | changed, ms | ratio |\n|---|---|---|---|---|")
    for ablation in ABLATIONS:
        for problem in ablation.problems:
            before = intact(problem, seeds)
            with ablation.patch:
                after = regrets(problem, seeds)
            figures = f"{before.mean():.3g} | {after.mean():.3g} | {show(ratio_interval(after, before))}"
            print(f"| {ablation.change} | {problem} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
