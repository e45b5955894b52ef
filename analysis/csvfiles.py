"""CSV files that survive a crash, and whose text stays text in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "'")
_GUARD = re.compile(r"^'(?=[=+\-@\t'])")
_LINE_BREAK = re.compile(r"[\r\n]+")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # One row is one line, so that a cut last row can be told from a whole one.
        text = value if value.isprintable() else _LINE_BREAK.sub(" ", value)
        return "'" + text if text.startswith(_FORMULA_STARTS) else text
    return "" if value is pd.NA or value != value else value


def unguard(text: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return _GUARD.sub("", text)


def _encode(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _whole_lines(path: Path) -> bytes:
    data = path.read_bytes()
    return data[: data.rfind(b"\n") + 1]


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_atomically(path, _encode([frame.columns, *frame.itertuples(index=False)]))


def read_csv(path: Path, text: Sequence[str] = ("content", "config", "adapter")) -> pd.DataFrame:
    """Read our own CSV without a last line that a crash has cut. `text` columns are never taken for numbers."""
    data = _whole_lines(path)
    if not data:
        return pd.DataFrame()
    try:
        frame = pd.read_csv(
            io.BytesIO(data), dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
        )
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {str(error).strip()}") from None
    if b"'" in data:
        for column in frame.select_dtypes(exclude=["number", "bool"]):
            frame[column] = frame[column].str.replace(_GUARD, "", regex=True)
    return frame


class CsvLog:
    """Appends rows as they happen; each call reaches the operating system before it returns."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        kept = len(_whole_lines(path)) if path.exists() else 0
        self._path = path
        self._file = path.open("ab", buffering=0)
        os.truncate(path, kept)
        if not kept:
            self.append([columns])

    def append(self, rows: Iterable[Iterable[Any]]) -> None:
        data = _encode(rows)
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
