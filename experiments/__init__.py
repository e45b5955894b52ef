"""The Python API. Names load on first use, so that the server's and Locust's processes stay light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparison.runner import compare as compare
    from .deployment import Deployment as Deployment
    from .gym import GymEnvironment as GymEnvironment
    from .live import LiveEnvironment as LiveEnvironment
    from .live_run import run as run
    from .profiling import profile as profile
    from .reporting import report as report
    from .reproduction.runner import reproduce as reproduce
    from .routing.router import Router as Router
    from .routing.runner import route as route
    from .scenario import Scenario as Scenario
    from .scenario_file import load_scenario as load_scenario
    from .serving import serve as serve

_HOMES = {
    "Deployment": "deployment",
    "GymEnvironment": "gym",
    "LiveEnvironment": "live",
    "Router": "routing.router",
    "Scenario": "scenario",
    "compare": "comparison.runner",
    "load_scenario": "scenario_file",
    "profile": "profiling",
    "report": "reporting",
    "reproduce": "reproduction.runner",
    "route": "routing.runner",
    "run": "live_run",
    "serve": "serving",
}
__all__ = [name for name in _HOMES if name != "GymEnvironment"]  # That one needs an extra.


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
