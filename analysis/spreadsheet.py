"""Tables as people type them or save them from a spreadsheet."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from .csvfiles import unguard

MAX_BYTES = 64 * 2**20
_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50

_GROUPING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER = {
    ".": re.compile(r"[+-]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?", re.I),
}


class Row(NamedTuple):
    line: int
    cells: list[str]


def _tidy(line: int, cells: Iterable[str]) -> Row:
    return Row(line, [unguard(cell.strip()) for cell in cells])


def _readings(path: Path, max_bytes: int) -> Iterable[Iterable[Row]]:
    too_large = ValueError(f"{path} is larger than the {max_bytes // 2**20} MiB that such a table may have")
    if path.stat().st_size > max_bytes:
        raise too_large
    if path.suffix.lower() == ".xlsx":
        try:
            sheets = pd.read_excel(
                path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
        except Exception as error:
            # A damaged workbook fails in its zip, its XML or any object built from them.
            cause = str(error).partition("\n")[0]
            raise ValueError(f"{path} is not a readable table: {cause}") from None
        for sheet in sheets.values():
            yield (_tidy(line, cells) for line, cells in enumerate(sheet.to_numpy(), 1))
        return
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        if len(data := file.read(max_bytes + 1)) > max_bytes:
            raise too_large
    text = str(charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # A cell may hold a whole document.
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        yield (_tidy(reader.line_num, cells) for cells in reader)


def read_rows(
    path: Path,
    is_header: Callable[[list[str]], bool],
    max_bytes: int = MAX_BYTES,
    is_comment: Callable[[list[str]], bool] = lambda cells: cells[0].startswith("# "),
) -> list[Row] | None:
    """The header and the rows below it, without empty rows, comments and repeats of the header.

    The separator is the one under which a header appears. None if there is no header under any.
    """
    try:
        for reading in _readings(path, max_bytes):
            rows = (row for row in reading if any(row.cells) and not is_comment(row.cells))
            for _, header in zip(range(_HEADER_WITHIN), rows, strict=False):
                if is_header(header.cells):
                    return [header, *(row for row in rows if row.cells != header.cells)]
    except (csv.Error, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path} is not a readable table: {error}") from None
    return None


class NumberReader:
    """Reads 1,234.5 and 1.234,5 alike. A file's clear numbers say what its unclear ones, like 1,234, mean."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._marks = {mark for text in texts if (mark := self._own_mark(_GROUPING.sub("", text)))}

    @staticmethod
    def _own_mark(text: str) -> str | None:
        fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
        if len(fits) == 2 and text.lstrip("+-").startswith(("0.", "0,")):
            return text.lstrip("+-")[1]
        return fits[0] if len(fits) == 1 else None

    def read(self, text: str) -> float:
        plain = _GROUPING.sub("", text)
        mark = self._own_mark(plain)
        if mark is None and (unclear := _EITHER_MARK.fullmatch(plain)):
            if len(self._marks) == 1:
                (mark,) = self._marks
            elif self._marks or unclear[1] == ",":
                raise ValueError(
                    f"{text!r} could have a decimal mark or a thousands mark; write it with neither or as 1.5"
                )
        mark = mark or "."
        if not (_NUMBER[mark].fullmatch(plain) and any(map(str.isdigit, plain.lower().partition("e")[0]))):
            raise ValueError(f"{text!r} is not a number")
        return float(plain.replace("," if mark == "." else ".", "").replace(",", "."))
