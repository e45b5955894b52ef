"""Which cells each round of a profile measures. The time goes to the noisy ones."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..analysis.profile import CELL, cell_statistics

Cell = tuple[str, str]

#: Every cell is measured in these first rounds.
_PILOT_ROUNDS = 4
#: A cell with both hits and misses can look steady by luck, so it needs this many windows.
_PILOT_ROUNDS_IF_MIXED = 16
_FEWEST_ROUNDS_FOR_PRECISION = 8
_COLUMNS = ["round", *CELL, "latency_ms", "hit_rate"]
#: A cell whose interval is this tight, relative to its mean, is measured in only one of every few rounds.
_STEADY = 0.04
_STEADY_EVERY = 8


class Plan:
    """A round's cells depend only on earlier rounds, so a resumed profile follows the same plan."""

    def __init__(
        self, cells: Sequence[Cell], measured: pd.DataFrame, seed: int, precision: float | None
    ) -> None:
        self._cells = set(cells)
        self._seed = seed
        self._precision = precision
        rows = measured[_COLUMNS].to_numpy().tolist() if len(measured) else []
        self._rows: list[Sequence[Any]] = rows
        #: The widest interval, relative to its mean, before the round last asked about.
        self.widest = math.inf

    @property
    def windows(self) -> int:
        return len(self._rows)

    def add(self, window: Mapping[str, Any]) -> None:
        self._rows.append([window[column] for column in _COLUMNS])

    def cells(self, number: int) -> set[Cell] | None:
        """What round `number` has yet to measure. None once the precision asked for has been reached."""
        wanted = self._cells - {(row[1], row[2]) for row in self._rows if row[0] == number}
        earlier = pd.DataFrame([row for row in self._rows if row[0] < number], columns=_COLUMNS)
        if number < _PILOT_ROUNDS or earlier.empty:
            return wanted
        cells = cell_statistics(earlier)
        mixed = earlier.groupby(CELL)["hit_rate"].mean().between(0, 1, inclusive="neither")
        enough = cells["windows"] >= mixed.map({True: _PILOT_ROUNDS_IF_MIXED, False: _PILOT_ROUNDS})
        widths = (cells["ci_ms"] / cells["mean_ms"]).where(enough, math.inf)
        self.widest = float(widths.max())
        if self._precision and number >= _FEWEST_ROUNDS_FOR_PRECISION and self.widest <= self._precision:
            return None
        # A random round of each block, as a fixed one could line up with looping content.
        block, position = divmod(number, _STEADY_EVERY)
        if position == random.Random(f"{self._seed}/block/{block}").randrange(_STEADY_EVERY):
            return wanted
        return wanted - set(widths.index[widths <= min(_STEADY, self._precision or _STEADY)])
