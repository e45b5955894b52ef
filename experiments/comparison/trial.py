"""One adapter at one seed."""

import time
import traceback
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...adapter.userfile import users_line
from ...analysis.comparison.trace import Trace
from .contender import Contender
from .sources import Source
from .watcher import Watcher

#: Scored seeds stay below this one.
FIRST_TUNING_SEED = 2**32


@dataclass(frozen=True)
class Outcome:
    """Either a trace with its scores, or the cause of a failure."""

    trace: Trace | None = None
    scores: dict[str, float] = field(default_factory=dict)
    #: Processor time of the loop, in which a replay takes about a microsecond a step.
    cpu_s: float = np.nan
    warning: str = ""
    error: str = ""

    @classmethod
    def of(cls, result: "Outcome | BaseException") -> "Outcome":
        if isinstance(result, Outcome):
            return result
        if isinstance(result, BrokenExecutor):
            return cls(error="the worker process died: it crashed, was killed or ran out of memory")
        frames = traceback.extract_tb(result.__traceback__)
        where = users_line(result) or "".join(
            f"{Path(at.filename).name}, line {at.lineno}" for at in frames[-1:]
        )
        return cls(error=f"{type(result).__name__}: {result}" + f" ({where})" * bool(where))


@dataclass(frozen=True, eq=False)
class Trial:
    """Calling it gives the same outcome in any process, and writes nothing unless it is live."""

    source: Source
    contender: Contender
    seed: int
    #: Tuning needs only the scores, and need not carry the trace between processes.
    keep_trace: bool = True

    def __call__(self) -> Outcome:
        try:
            return self._run()
        except (Exception, SystemExit) as error:
            # Described here, since a traceback does not survive the way back from a worker.
            return Outcome.of(error)

    def _run(self) -> Outcome:
        problem = self.source.problem(self.seed)
        policy = self.contender.build(self.source, problem, self.seed)
        watcher = Watcher(policy, self.contender.label, self.source.steps, self.contender.sees == "all")
        started = time.thread_time()
        arms, latencies, warning = self.source.play(watcher, problem, self.seed)
        cpu_s = time.thread_time() - started
        watcher.note()
        trace = Trace(
            arm=np.array(arms, dtype=np.int32),
            latency_ms=np.array(latencies, dtype=np.float32),
            expected_ms=problem.mean_ms[problem.states, arms],
            oracle_ms=self.source.oracle_ms(problem)[problem.states],
            regime=problem.schedule.astype(np.int32),
            believed=np.array(watcher.believed[1:], dtype=np.int64),
            declared=np.array(watcher.declared[1:], dtype=np.int32),
            changes=problem.changes,
            beliefs=np.array(watcher.sampled_beliefs, dtype=float).reshape(-1, 3),
        )
        return Outcome(trace if self.keep_trace else None, trace.scores(), cpu_s, warning)
