"""Tuning with an equal budget for each adapter, on seeds that are never scored."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from statistics import fmean

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from ...analysis.comparison.results import TUNING_COLUMNS, read_log
from ...analysis.folder import ResultFolder
from .contender import Contender
from .sources import Source
from .trial import FIRST_TUNING_SEED, Outcome, Trial
from .workers import run_all

SEARCH_SEEDS = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 3)
#: The best of many tries on a few seeds is partly the luckiest, so the leaders meet again on fresh ones.
FINAL_SEEDS = range(SEARCH_SEEDS.stop, SEARCH_SEEDS.stop + 5)
FINALISTS = 3


class Search:
    """One adapter's candidates. The first is its defaults; optuna's TPE sampler proposes the others."""

    def __init__(self, contender: Contender, budget: int) -> None:
        self.candidates = [contender]
        self._space: dict[str, BaseDistribution] = {
            name: IntDistribution(low, high, log=True)
            if isinstance(low, int) and isinstance(high, int)
            else FloatDistribution(low, high, log=True)
            for name, (low, high) in contender.free_parameters.items()
        }
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=min(10, max(2, budget // 3)))
        self._study = optuna.create_study(sampler=sampler)
        self._asked: optuna.Trial | None = None

    def propose(self) -> None:
        self._asked = self._study.ask(self._space)
        # Three digits make a name that can be typed, and it is the rounded value that gets tried.
        params = {
            name: value if isinstance(value, int) else float(f"{value:.3g}")
            for name, value in self._asked.params.items()
        }
        self.candidates.append(self.candidates[0].with_params(params))

    def tell(self, regret: float) -> None:
        """Report on the latest candidate."""
        if self._asked is not None:
            self._study.tell(self._asked, regret)
            return
        # The search starts from what the defaults scored, if they lie in its space.
        first = self.candidates[0]
        defaults = first.kind.parameters()
        start = {name: defaults.get(name) for name in self._space}
        bounds = first.free_parameters
        if all(
            isinstance(at, int | float) and bounds[name][0] <= at <= bounds[name][1]
            for name, at in start.items()
        ):
            self._study.add_trial(optuna.create_trial(params=start, distributions=self._space, value=regret))


class Tuner:
    """Searches for all adapters in step, so that the result does not depend on the number of workers.

    The sampler is seeded and every trial is logged, so a rerun retraces its path without running anything.
    """

    def __init__(self, folder: ResultFolder, source: Source, executor: Executor) -> None:
        self._folder, self._source, self._executor = folder, source, executor
        done = read_log(folder.path / "tuning.csv", TUNING_COLUMNS)
        done = done[done["error"].isna()]
        keys = zip(done["key"], done["played"], done["seed"], strict=True)
        self._regrets: dict[tuple[str, str, int], float] = dict(
            zip(keys, done["mean_regret_ms"], strict=True)
        )

    def tune(
        self, contenders: Sequence[Contender], budget: int, progress: Callable[[int, int, str], None]
    ) -> list[Contender]:
        """The contenders with the best parameters found in `budget` candidates each."""
        with _quiet_optuna():
            searches = [Search(each, budget) for each in contenders if each.free_parameters]
            for number in range(budget):
                progress(number, budget + 1, "tuning")
                for search in searches if number else ():
                    search.propose()
                self._run(((number, search.candidates[number]) for search in searches), SEARCH_SEEDS)
                for search in searches:
                    search.tell(self._mean(search.candidates[number], SEARCH_SEEDS))
        progress(budget, budget + 1, "tuning")
        finals = [self._finalists(search.candidates) for search in searches]
        self._run((entry for final in finals for entry in final), FINAL_SEEDS)
        seeds = [*SEARCH_SEEDS, *FINAL_SEEDS]
        winners = [
            min((each for _, each in final), key=lambda each: self._mean(each, seeds)) for final in finals
        ]
        tuned = {winner.label: winner for winner in winners}
        return [tuned.get(each.label, each) for each in contenders]

    def _finalists(self, candidates: list[Contender]) -> list[tuple[int, Contender]]:
        defaults, *others = enumerate(candidates)
        return [defaults, *sorted(others, key=lambda entry: self._mean(entry[1], SEARCH_SEEDS))[:FINALISTS]]

    def _mean(self, candidate: Contender, seeds: Sequence[int]) -> float:
        """Infinite if a trial failed."""
        return fmean(self._regrets.get((candidate.key, candidate.played, seed), math.inf) for seed in seeds)

    def _run(self, candidates: Iterable[tuple[int, Contender]], seeds: Sequence[int]) -> None:
        numbers = {
            Trial(self._source, candidate, seed, keep_trace=False): number
            for number, candidate in candidates
            for seed in seeds
            if (candidate.key, candidate.played, seed) not in self._regrets
        }
        with self._folder.log("tuning.csv", TUNING_COLUMNS) as log:
            for trial, result in run_all(self._executor, numbers):
                outcome, each = Outcome.of(result), trial.contender
                # Rounded, so that the log gives back the very same number.
                regret = float(f"{outcome.scores.get('mean_regret_ms', math.nan):.9g}")
                log.append(
                    [(each.label, numbers[trial], trial.seed, regret, each.played, each.key, outcome.error)]
                )
                if not outcome.error:
                    self._regrets[each.key, each.played, trial.seed] = regret


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
