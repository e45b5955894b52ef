"""`report`: rebuild the page of any results, finished or not."""

import pkgutil
from pathlib import Path

from ..analysis.folder import ResultFolder

_WRITERS = {
    "run": "driftbed.analysis.run_report:write_run_report",
    "profile": "driftbed.analysis.profile_report:write_profile_report",
    "compare": "driftbed.analysis.comparison.report:write_compare_report",
    "route": "driftbed.experiments.routing.report:write_route_report",
    "reproduce": "driftbed.experiments.reproduction.report:write_reproduce_report",
}


def report(path: str | Path) -> Path:
    """Write report.html from what is in the folder, and return its path."""
    folder = ResultFolder.open(path)
    if folder.kind not in _WRITERS:
        raise ValueError(f"{path} holds the state of `driftbed {folder.kind}`, which has no report")
    return Path(pkgutil.resolve_name(_WRITERS[folder.kind])(folder))
