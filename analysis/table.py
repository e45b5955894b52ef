"""The latency table: each configuration's mean and spread on each content type."""

import math
import re
import unicodedata
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .folder import ResultFolder
from .profile import read_windows
from .spreadsheet import NumberReader, Row, read_rows

#: Near-ties are common, so an arm counts as best if its mean is within this share of the oracle's.
BEST_TOLERANCE = 0.05

_COLUMN_NAMES = {
    "content": r"(content|workload|regime|environment)( ?type)?|type",
    "config": r"config(uration)?( ?name)?|arm|action",
    "mean": r"(mean|average|avg|mu)( ?(latency|response time|delay))?|latency( mean)?",
    "std": r"(latency )?(std|std ?dev|st ?dev|sd|standard ?dev(iation)?|std deviation|sigma)( latency)?",
}
_MS_PER_UNIT = {"ms": 1.0, "milliseconds": 1.0, "s": 1e3, "sec": 1e3, "seconds": 1e3, "us": 1e-3, "μs": 1e-3}
_UNIT = "|".join(_MS_PER_UNIT)


@dataclass(frozen=True, eq=False)
class LatencyTable:
    """`mean_ms` and `std_ms` describe one window's latency, with a row per content and a column per config."""

    contents: tuple[str, ...]
    configs: tuple[str, ...]
    mean_ms: NDArray[np.float64]
    std_ms: NDArray[np.float64]
    source: str
    #: The profile that measured it; None for a table that stands alone.
    profile: ResultFolder | None = None
    #: The raw windows: round, content, config, latency_ms, context_0, context_1 ... and more.
    windows: pd.DataFrame | None = None

    def narrowed(self, configs: tuple[str, ...]) -> "LatencyTable":
        """The same table with only these columns, in this order."""
        known = {name.casefold(): column for column, name in enumerate(self.configs)}
        if missing := [name for name in configs if name.casefold() not in known]:
            raise ValueError(f"the table {self.source} has no configuration {_some(missing)}")
        columns = [known[name.casefold()] for name in configs]
        windows = None if self.windows is None else self.windows[self.windows["config"].isin(configs)]
        mean, std = self.mean_ms[:, columns], self.std_ms[:, columns]
        return LatencyTable(self.contents, configs, mean, std, self.source, self.profile, windows)


def load_table(path: str | Path) -> LatencyTable:
    """Load a profile's folder, its table.csv, or a table of one's own with content, config, mean and std."""
    path = Path(path)
    file = path / "table.csv" if path.is_dir() else path
    if not file.is_file():
        raise FileNotFoundError(f"there is no table at {file}")
    rows = read_rows(file, lambda cells: len(_find_columns(cells)) >= 3)
    if rows is None:
        raise ValueError(f"{file} has no header row with the columns content, config, mean_ms and std_ms")
    try:
        contents, configs, values = _read_cells(rows[0], rows[1:])
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    measured = file.name == "table.csv" and file.with_name("profile.json").exists()
    profile, windows = _measurements(file.parent) if measured else (None, None)
    return LatencyTable(contents, configs, values[..., 0], values[..., 1], str(path), profile, windows)


def _measurements(path: Path) -> tuple[ResultFolder, pd.DataFrame]:
    profile = ResultFolder.open(path)
    windows = read_windows(profile)
    match profile.settings:
        case {"scenario": dict(), "conditions": {"content": dict()}} if len(windows):
            return profile, windows
    raise ValueError(f"{path} is not a whole profile: its settings or its windows.csv are missing")


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _find_columns(header: list[str]) -> dict[str, list[tuple[int, str]]]:
    """For each role, the position and unit of every column that has it."""
    found: dict[str, list[tuple[int, str]]] = {}
    for position, title in enumerate(header):
        words = re.sub(r"[\W_]+", " ", title.casefold()).strip()
        for role, names in _COLUMN_NAMES.items():
            if match := re.fullmatch(rf"(?:{names})(?: in)? ?(?P<unit>{_UNIT})?", words):
                found.setdefault(role, []).append((position, match["unit"] or ""))
    return found


def _split_unit(text: str) -> tuple[str, str]:
    match = re.fullmatch(rf"(.*?\d)\s*({_UNIT})", text.casefold())
    return (match[1], match[2]) if match else (text, "")


def _read_cells(header: Row, rows: list[Row]) -> tuple[tuple[str, ...], tuple[str, ...], NDArray[np.float64]]:
    found = _find_columns(header.cells)
    for role in _COLUMN_NAMES:
        if len(found.get(role, [])) != 1:
            raise ValueError(
                f"line {header.line} needs one {role} column, and has {len(found.get(role, []))}"
            )
    positions = [found[role][0][0] for role in _COLUMN_NAMES]
    mean_unit = found["mean"][0][1] or "ms"
    units = (mean_unit, found["std"][0][1] or mean_unit)
    width = max(position for position, title in enumerate(header.cells) if title) + 1
    picked = [[cells[at] if at < len(cells) else "" for at in positions] for _, cells in rows]
    picked = [[unicodedata.normalize("NFC", text) for text in cells] for cells in picked]
    numbers = NumberReader(_split_unit(text)[0] for cells in picked for text in cells[2:])

    def milliseconds(text: str, column_unit: str) -> float:
        number, unit = _split_unit(text)
        value = numbers.read(number) * _MS_PER_UNIT[unit or column_unit]
        if not 0 <= value < math.inf:
            raise ValueError(f"{text!r} is not a latency: it must be finite and not negative")
        return value

    spellings: dict[str, str] = {}
    cells: dict[tuple[str, str], tuple[int, list[float]]] = {}
    for row, (content, config, *texts) in zip(rows, picked, strict=True):
        key = (content.casefold(), spellings.setdefault(config.casefold(), config))
        try:
            if any(row.cells[width:]):
                raise ValueError("there are more cells than the header has; is a decimal comma unquoted?")
            if empty := [role for role, text in zip(_COLUMN_NAMES, (*key, *texts), strict=True) if not text]:
                raise ValueError(f"no {' or '.join(empty)} in {' / '.join(filter(None, row.cells))!r}")
            if key in cells:
                raise ValueError(f"the cell {content} / {config} is already on line {cells[key][0]}")
            cells[key] = (row.line, list(map(milliseconds, texts, units)))
        except ValueError as error:
            raise ValueError(f"line {row.line}: {error}") from None
    if not cells:
        raise ValueError("there are no rows below the header")
    contents, configs = tuple(dict.fromkeys(key[0] for key in cells)), tuple(spellings.values())
    if gaps := len(contents) * len(configs) - len(cells):
        first = next(key for key in product(contents, configs) if key not in cells)
        raise ValueError(f"the cell {' / '.join(first)} is missing" + (f", and {gaps - 1} more" * (gaps > 1)))
    return contents, configs, np.array([[cells[row, column][1] for column in configs] for row in contents])
