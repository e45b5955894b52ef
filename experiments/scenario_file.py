"""Reading scenario files. A file gives only what differs from the scenario that it builds on."""

import difflib
import json
import os
import tomllib
import types
import typing
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import charset_normalizer
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..server import load_plugins
from .scenario import Scenario

ScenarioLike = Scenario | str | Path | Mapping[str, Any] | None

_SHIPPED = Path(__file__).with_name("scenarios")
_MAX_BYTES = 16 * 2**20
#: Tables that are one value, so that a file's replaces the base's.
_WHOLE_VALUES = ("weights",)
_PATHS = ("plugins", "logs", "root")
_CASELESS_VALUES = ("swap", "mode", "arrivals", "shape", "format", "access", "reward")


def shipped_scenarios() -> dict[str, str]:
    """Each built-in scenario's name and description."""
    return {file.stem: _read(file)["description"] for file in sorted(_SHIPPED.glob("*.toml"))}


def load_scenario(source: ScenarioLike = None, **changes: Any) -> Scenario:
    """From a built-in scenario's name, a TOML file, a result's run.json or profile.json, or a dict like a file.

    `changes` go on top, table by table, as in `load_scenario("mobile", trace={"logs": ["access.log"]})`.
    """
    if isinstance(source, Scenario):
        return load_scenario(source.model_dump(mode="json"), **changes) if changes else source
    label = "scenario" if isinstance(source, Mapping) else str(source or _usual_base(changes))
    try:
        if isinstance(source, Mapping):
            own, folder = dict(source), Path()
        else:
            file = _locate(label)
            own, folder = _read(file), file.parent
        settings = _built_in(_usual_base(own, changes), own.pop("base", None))
        shipped = list(settings["content"])
        settings = _changed(_changed(settings, _anchored(own, folder)), _anchored(changes, Path()))
        plugins = settings.get("plugins")
        if isinstance(plugins, list) and all(isinstance(each, str) for each in plugins):
            load_plugins(plugins)
        scenario = Scenario.model_validate(settings)
        if idle := [name for name in scenario.content if name not in (*shipped, *scenario.played)]:
            raise ValueError(
                f"content.{idle[0]} is never played: name it in schedule.weights or schedule.stays"
            )
    except ValidationError as error:
        raise ValueError(f"{label}: {'; '.join(map(_explain, error.errors()[:3]))}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{label}: {error}") from None
    return scenario


def _locate(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    names = shipped_scenarios()
    if name.lower() not in names:
        raise ValueError(f"there is no such file or built-in scenario; {_allowed(name, list(names))}")
    return _SHIPPED / f"{name.lower()}.toml"


def _read(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _MAX_BYTES:
        raise ValueError(f"a scenario may have up to {_MAX_BYTES // 2**20} MiB")
    text = charset_normalizer.from_path(file, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise ValueError("this is not a text file")
    if file.suffix != ".json":
        return tomllib.loads(str(text))
    match json.loads(str(text)):
        case {"settings": {"scenario": dict() as scenario}}:
            return scenario
    raise ValueError("this is not the run.json or profile.json of a result")


def _usual_base(*layers: Mapping[str, Any]) -> str:
    """The default's caches and origin are a scale model, which would pick the wrong winner for a real site."""
    traces = (layer.get("trace") for layer in layers)
    return "site" if any(isinstance(each, Mapping) and each.get("root") for each in traces) else "default"


def _built_in(usual: str, base: object) -> dict[str, Any]:
    names = list(shipped_scenarios())
    if base not in (None, *names):
        raise ValueError(f"base: {base!r} is not a built-in scenario; {_allowed(str(base), names)}")
    settings = reduce(
        _merge, (_read(_SHIPPED / f"{name}.toml") for name in ("default", usual, base or usual))
    )
    settings.pop("description")
    return settings


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """Paths in a file start from its folder."""
    if isinstance(value, Mapping) and key in ("", "trace"):
        return {name: _anchored(each, folder, name) for name, each in value.items()}
    if key not in _PATHS:
        return value
    if isinstance(value, list):
        return [_anchored(each, folder, key) for each in value]
    return (
        os.path.abspath(folder / Path(value).expanduser())
        if isinstance(value, str | Path) and value
        else value
    )


def _changed(settings: dict[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Another kind of schedule or load takes the place of the old one's keys."""
    schedule, load = own.get("schedule"), own.get("load")
    if isinstance(schedule, dict) and "weights" in schedule and isinstance(settings["schedule"], dict):
        settings["schedule"].pop("stays", None)
    old = settings.get("load")
    if (
        isinstance(load, dict)
        and isinstance(old, dict)
        and load.get("mode") not in (None, old.get("mode", "closed"))
    ):
        settings["load"] = {key: value for key, value in old.items() if key == "timeout_s"}
    return _merge(settings, own)


def _merge(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping) and key not in _WHOLE_VALUES:
            value = _merge(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        merged[key] = value.lower() if key in _CASELESS_VALUES and isinstance(value, str) else value
    return merged


def _allowed(wrong: str, names: list[str]) -> str:
    close = difflib.get_close_matches(wrong.lower(), names, n=1)
    return (f"did you mean {close[0]}? " if close else "") + f"allowed: {', '.join(names)}"


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    kind: Any = Scenario
    for part in location:
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        kind = kind.model_fields[part].annotation if is_model else typing.get_args(kind)[-1]
        if isinstance(kind, types.UnionType):
            kind = typing.get_args(kind)[0]
    return [*kind.model_fields, *([] if location else ["base"])]


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in location if part != "[key]")
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key}; {_allowed(str(location[-1]), _keys_at(location[:-1]))}"
        case "missing":
            return f"{key} is missing"
        case "value_error":
            return ": ".join(filter(None, (key, str(error["ctx"]["error"]))))
        case "string_pattern_mismatch":
            return f"{key}: a content name has only lower-case letters, digits, - and _"
        case "model_type" | "dict_type":
            return f"{key} must be a table, such as [{key}]"
    return f"{key} = {str(error['input'])[:60]!r}: {error['msg'].replace('Input', 'it')}"
