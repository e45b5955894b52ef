"""`recall` against the best other adapter, tuned with an equal budget, on the suites and the shipped table.

    python benchmarks/recall_targets.py --out DIR [--seeds 20] [--first-seed 6000] [PROBLEM ...]

It resumes. After a change to `recall`, delete DIR/recall.
"""

from pathlib import Path

import numpy as np
from recall_stress import seed_options, show

from driftbed.analysis.statistics import mean_interval, ratio_interval
from driftbed.experiments import compare
from driftbed.experiments.suites import load_suite

SUITES = (
    *("arms-20", "arms-40", "arms-160", "regimes-24", "mixed-24", "recurring", "gradual", "stationary"),
    *("same-range", "separate", "hidden", "damas"),
)
VIEWS = ("recall[sees=rewards]", "recall[sees=features]", "recall")
#: Without pre-training, each DAMAS acts as its base, which is here.
RIVALS = (
    *("la-mas", "la-mas-bo", "ucb1", "bo-ucb", "sw-ucb", "d-ucb", "ts", "sw-ts", "d-ts", "mdsw-ts"),
    *("m-ucb", "cusum-ucb", "cusum-ucb[restart=all]", "glr-klucb", "ews-greedy"),
)
#: These know a regime by its context alone, and their defaults were tuned on the table.
CONTEXTUAL = ("cocomama", "neural-cocomama", "hd-acc-ucb", "neural-mab")
#: Pre-trained on the true means of every regime.
TOLD = "damas-bo"
TUNING = {"tune": 16, "tune_steps": 8000}
REGRET = "mean_regret_ms"


def one_sweep(suite_name, seeds):
    """The mean regret of playing each arm once in each regime, and otherwise the best."""
    suite = load_suite(suite_name)
    problems = (suite.problem(seed, suite.steps) for seed in seeds)
    regimes = (problem.mean_ms[np.unique(problem.schedule)] for problem in problems)
    return np.mean([(means - means.min(axis=1, keepdims=True)).sum() for means in regimes]) / suite.steps


def geometric_mean_ratio(pairs):
    """With its 95% interval. The suites share their seeds, so the bootstrap draws seeds for all at once."""
    regrets = np.array([[ours, best.loc[ours.index]] for ours, best in pairs])
    draws = np.random.default_rng(0).integers(regrets.shape[2], size=(10_000, regrets.shape[2]))
    logs, drawn = np.log(regrets.mean(axis=-1)), np.log(regrets[:, :, draws].mean(axis=-1))
    bounds = np.quantile((drawn[:, 0] - drawn[:, 1]).mean(axis=0), [0.025, 0.975])
    return np.exp([(logs[:, 0] - logs[:, 1]).mean(), *bounds])


def main():
    parser = seed_options(__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("problems", nargs="*", default=[*SUITES, "table"], metavar="PROBLEM")
    given = parser.parse_args()
    print("| problem | `recall` | rival | its regret | ratio | one sweep | told |\n" + "|---" * 7 + "|")
    pairs = []
    for problem in given.problems:
        on_table = problem == "table"

        def regrets(folder, adapters, problem=problem, on_table=on_table, **options):
            options |= {"table": "default"} if on_table else {"suite": problem}
            options |= {"seeds": given.seeds, "first_seed": given.first_seed, "jobs": given.jobs}
            result = compare(adapters, out=given.out / folder / problem, report=False, **options)
            assert result.folder.complete, result.failures
            return result.by_seed(REGRET)[list(adapters)]

        theirs = regrets("rivals", (*RIVALS, TOLD), **TUNING)
        told = theirs.pop(TOLD).mean()
        if on_table:
            theirs = theirs.join(regrets("contextual", CONTEXTUAL))
        best = theirs[theirs.mean().idxmin()]
        sweep = "" if on_table else f"{one_sweep(problem, best.index):.3g}"
        for view, ours in regrets("recall", VIEWS if on_table else VIEWS[-1:]).items():
            cells = [f"`{view if on_table else problem}`", show(mean_interval(ours)), f"`{best.name}`"]
            cells += [f"{best.mean():.3g}", show(ratio_interval(ours, best)), sweep, f"{told:.3g}"]
            print(f"| {' | '.join(cells)} |", flush=True)
        if not on_table:
            pairs.append((ours, best))
    if pairs:
        print(f"\nGeometric mean of the suites' ratios: {show(geometric_mean_ratio(pairs))}")


if __name__ == "__main__":
    main()
