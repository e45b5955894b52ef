"""A folder of results, described by a versioned manifest: run.json, profile.json or compare.json."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from .csvfiles import CsvLog, read_csv, write_atomically, write_csv
from .provenance import hardware, package_versions

FORMAT_VERSION = 1
KINDS = ("run", "profile", "compare", "reproduce", "route", "serve")
_LOCK = ".lock"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def differences(old: Any, new: Any, prefix: str = "") -> list[str]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [prefix.rstrip(".")]
    return [
        found for key in old | new for found in differences(old.get(key), new.get(key), f"{prefix}{key}.")
    ]


class ResultFolder:
    """Results are marked incomplete from the start, and complete only once everything is written."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest

    @classmethod
    def create(cls, path: str | Path | None, kind: str, settings: Mapping[str, Any]) -> Self:
        """Start results in a new or empty folder; by default, the first free `results/KIND-N`."""
        if path is None:
            path = next(free for n in count(1) if not (free := Path("results", f"{kind}-{n}")).exists())
        path = Path(path)
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError(
                f"{path} is not empty, and results are never overwritten: choose another --out"
            )
        manifest = {
            "format": FORMAT_VERSION,
            "kind": kind,
            "status": "incomplete",
            "complete": False,
            "started": _now(),
            "settings": json.loads(json.dumps(settings)),
            "packages": package_versions(),
            "hardware": hardware(),
        }
        # Exclusive creation settles a race between two commands with the same --out.
        (path / f"{kind}.json").touch(exist_ok=False)
        folder = cls(path, manifest)
        folder.note()
        return folder

    @classmethod
    def open(cls, path: str | Path) -> Self:
        path = Path(path)
        source = next((found for kind in KINDS if (found := path / f"{kind}.json").is_file()), None)
        if source is None:
            raise FileNotFoundError(
                f"{path} holds no driftbed results (no run.json, profile.json or the like)"
            )
        try:
            manifest = json.loads(source.read_bytes())
        except ValueError:
            manifest = None
        match manifest:
            case {"format": int(version)} if version > FORMAT_VERSION:
                raise ValueError(
                    f"{source} has format {version}, and this driftbed reads up to {FORMAT_VERSION}"
                )
            case {"format": int(), "kind": str(), "complete": bool(), "settings": dict(), "hardware": dict()}:
                return cls(path, dict(manifest))
        raise ValueError(f"{source} is not a driftbed manifest")

    @classmethod
    def create_or_resume(cls, path: str | Path | None, kind: str, settings: Mapping[str, Any]) -> Self:
        """Go on with the results in `path` if they have these very settings."""
        if path is None or not Path(path, f"{kind}.json").exists():
            return cls.create(path, kind, settings)
        folder = cls.open(path)
        if changed := differences(folder.settings, json.loads(json.dumps(settings))):
            raise FileExistsError(
                f"{path} holds results with other settings ({', '.join(changed[:5])}): choose another --out"
            )
        return folder

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.manifest["settings"])

    @property
    def complete(self) -> bool:
        return bool(self.manifest["complete"])

    def note(self, **facts: Any) -> None:
        """Add to the manifest, and save it."""
        self.manifest.update(facts)
        write_atomically(
            self.path / f"{self.kind}.json", json.dumps(self.manifest, indent=2).encode() + b"\n"
        )

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Keep other writers out, and record how the work ended."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise FileExistsError(f"another driftbed command is writing to {self.path}") from None
        try:
            self.note(status="incomplete", complete=False, stopped_by=None)
            yield
        except BaseException as error:
            # On a full disk this fails too, but the manifest already says incomplete.
            with suppress(OSError):
                self.note(stopped_by=(str(error) if isinstance(error, Exception) else "") or "interrupted")
            raise
        else:
            self.note(status="complete", complete=True, finished=_now())
        finally:
            lock.release()

    def log(self, name: str, columns: Sequence[str]) -> CsvLog:
        return CsvLog(self.path / name, columns)

    def write(self, name: str, frame: pd.DataFrame) -> None:
        write_csv(self.path / name, frame)

    def read(self, name: str) -> pd.DataFrame:
        """The whole rows of a CSV file; an empty frame if it was never written."""
        return read_csv(self.path / name) if (self.path / name).exists() else pd.DataFrame()
