import ast
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
BASE = {"server", "adapter", "workloads", "analysis"}
MAY_IMPORT = {**{part: set() for part in BASE}, "experiments": BASE, "cli": BASE | {"experiments"}}


def parts_imported_by(file):
    depth = len(file.relative_to(PROJECT).parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield from [node.module.split(".")[0]] if node.module else (alias.name for alias in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "driftbed" not in ast.unparse(node), f"{file} must import relatively"


@pytest.mark.parametrize("part", sorted(MAY_IMPORT))
def test_a_part_imports_only_those_below_it(part):
    imported = {other for file in (PROJECT / part).rglob("*.py") for other in parts_imported_by(file)}
    assert imported - {part} <= MAY_IMPORT[part]
    assert bool(imported) == (part not in BASE)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("driftbed.cli", {"numpy", "pandas", "scipy", "matplotlib", "locust", "aiohttp", "pydantic"}),
        ("driftbed.experiments.live_run", {"locust", "gevent", "aiohttp", "scipy.stats"}),
        ("driftbed.experiments.comparison.runner", {"aiohttp", "optuna", "scipy.stats", "sklearn"}),
        ("driftbed.experiments.comparison.trial", {"matplotlib"}),
        ("driftbed.experiments.processes.locust_main", {"numpy", "pandas", "aiohttp"}),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(module, heavy):
    code = f"import {module}, sys; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
