"""Loading a user's Python file, so that objects of its classes can be unpickled in any process."""

import hashlib
import importlib.util
import operator
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

_PREFIX = "driftbed_user_"


def load(file: str) -> ModuleType:
    """Import `file` once, under a name that cannot collide with another module's."""
    path = Path(file).expanduser().resolve()
    name = _PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise ValueError(f"there is no Python file {file}")
    # Last on the path: the file can import its neighbours, and they shadow nothing.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        raise ValueError(
            f"cannot load {users_line(error) or file}: {type(error).__name__}: {error}"
        ) from error
    return module


def users_line(error: BaseException) -> str | None:
    """The last line of a user's policy or plugin file that `error` came through, as "mine.py, line 4"."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith((_PREFIX, "<run_path>"))
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return next((f"{Path(file).name}, line {line}" for file, line in reversed(places)), None)


def portable(cls: type, recipe: str | tuple[Any, ...]) -> str | tuple[Any, ...]:
    """Change a pickling recipe so that it loads the user's file first, if `cls` came from one."""
    if not cls.__module__.startswith(_PREFIX):
        return recipe
    return (_blank, (sys.modules[cls.__module__].__file__, cls.__qualname__), *recipe[2:])


def _blank(file: str, class_name: str) -> object:
    return object.__new__(operator.attrgetter(class_name)(load(file)))
