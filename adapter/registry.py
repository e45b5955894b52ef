"""From an adapter's name to a policy."""

import inspect
import pkgutil
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import entry_points
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from . import userfile
from .policy import MAX_ARMS, Policy
from .values import one_of, whole

ENTRY_POINT_GROUP = "driftbed.adapters"
_FIXED = "fixed:CONFIG"
_BUILT_IN = {
    "recall": ".recall:Recall",
    "la-mas": ".lamas:LaMas",
    "la-mas-bo": ".lamas:LaMasBo",
    "damas": ".damas:Damas",
    "damas-bo": ".damas:DamasBo",
    "damas-sw-ucb": ".damas:DamasWindowUcb",
    "damas-d-ucb": ".damas:DamasDiscountedUcb",
    "damas-sw-ts": ".damas:DamasWindowThompson",
    "damas-mdsw-ts": ".damas:DamasMeanDiscountedWindowThompson",
    "ucb1": ".ucb:Ucb1",
    "bo-ucb": ".ucb:BoUcb",
    "sw-ucb": ".ucb:WindowUcb",
    "d-ucb": ".ucb:DiscountedUcb",
    "ts": ".thompson:Thompson",
    "sw-ts": ".thompson:WindowThompson",
    "d-ts": ".thompson:DiscountedThompson",
    "mdsw-ts": ".thompson:MeanDiscountedWindowThompson",
    "m-ucb": ".restarting:MonitoredUcb",
    "cusum-ucb": ".restarting:CusumUcb",
    "glr-klucb": ".restarting:GlrKlUcb",
    "ews-greedy": ".ews:EwsGreedy",
    "cocomama": ".routing.policies:CoCoMaMaPolicy",
    "neural-cocomama": ".routing.policies:NeuralCoCoMaMaPolicy",
    "hd-acc-ucb": ".routing.policies:HdAccUcbPolicy",
    "neural-mab": ".routing.policies:NeuralMabPolicy",
    "random": ".baselines:Random",
    _FIXED: ".baselines:Fixed",
}
#: The built-in adapters that read more than rewards.
_READS = {"ews-greedy": ("context",)} | {
    name: ("features", "context")
    for name, home in _BUILT_IN.items()
    if home.startswith((".recall", ".routing"))
}
_WORDS = {"true": True, "false": False, "none": None}


def make(
    name: str | type[Policy],
    arms: int | Sequence[str] = 38,
    seed: int = 0,
    *,
    arm_features: ArrayLike | None = None,
    **params: Any,
) -> Policy:
    """Build the adapter called `name` (or a Policy class), for a number of arms or a sequence of their names.

    A name may carry parameters, as in `la-mas[c=0.5;tau=200]`; keywords override those.

    >>> make("fixed:zstd", ["lru", "zstd"]).select()
    1
    """
    if isinstance(name, str):
        bare, written = parse_spec(name)
        cls, params = _resolve(bare), written | params
    else:
        bare = getattr(name, "__name__", repr(name))
        cls = _usable(bare, name)
    _check_parameters(bare, cls, params)
    names = list(arms) if isinstance(arms, Iterable) and not isinstance(arms, str) else None
    count = whole("arms", arms if names is None else len(names), 1, MAX_ARMS)
    if bare.startswith("fixed:"):
        params["arm"] = _arm_index(bare.removeprefix("fixed:"), names)
    return _construct(cls, count, seed, arm_features, params)


def _construct(
    cls: type[Policy], arms: int, seed: int, arm_features: ArrayLike | None, params: dict[str, Any]
) -> Policy:
    signature = inspect.signature(cls)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    common = {"seed": seed, "arm_features": arm_features}
    taken = {key: value for key, value in common.items() if takes_any or key in signature.parameters}
    try:
        signature.bind(arms, **taken, **params)
    except TypeError as error:
        raise ValueError(f"cannot build {cls.__name__}: {error}") from None
    policy = cls(arms, **taken, **params)  # type: ignore[arg-type]
    if not hasattr(policy, "rng"):
        raise ValueError(f"{cls.__name__}.__init__ must call super().__init__(arms, seed)")
    if len(taken) < len(common):
        # A user's constructor may leave these out. It gets them all the same, or every trial would be seed 0.
        rng = policy.rng
        Policy.__init__(policy, arms, seed, arm_features)
        if "seed" in taken:
            policy.rng = rng
    return policy


def policy_class(name: str) -> type[Policy]:
    """The class behind any name that `make` accepts."""
    return _resolve(parse_spec(name)[0])


def may_read(name: str) -> tuple[str, ...]:
    """Which of the arms' features and the context can bear on an adapter's choices."""
    bare, params = parse_spec(name)
    if bare == "damas" and "base" in params:
        return may_read(str(params["base"]))
    if bare in _BUILT_IN or bare.startswith("fixed:"):
        return _READS.get(bare, ())
    return ("features", "context")


def describe_adapters() -> list[dict[str, Any]]:
    """Each built-in and installed adapter's name, summary, and parameters with their defaults."""
    described = []
    for name in _names():
        try:
            cls = _resolve(name)
        except ValueError as error:  # One broken plug-in must not hide the others.
            described.append({"name": name, "summary": str(error), "parameters": {}})
        else:
            summary = (cls.__doc__ or "").strip().partition("\n")[0]
            described.append({"name": name, "summary": summary, "parameters": cls.parameters()})
    return described


def _names() -> list[str]:
    return list(dict.fromkeys([*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))


def _resolve(name: str) -> type[Policy]:
    file, _, class_name = name.rpartition(":")
    if target := _BUILT_IN.get(_FIXED if name.startswith("fixed:") else name):
        found = pkgutil.resolve_name(f"{__package__}{target}")
    elif file.endswith(".py"):
        members = vars(userfile.load(file))
        classes = [
            key for key, member in members.items() if isinstance(member, type) and member is not Policy
        ]
        found = members[one_of(f"class in {file}:", class_name, classes)]
    elif name.endswith(".py"):
        raise ValueError(f"name the class as well as the file, as in {name}:MyPolicy")
    else:
        plug_in = entry_points(group=ENTRY_POINT_GROUP)[one_of("adapter", name, _names())]
        try:
            found = plug_in.load()
        except Exception as error:
            raise ValueError(f"cannot load {name} from {plug_in.value}: {error}") from error
    return _usable(name, found)


def _usable(name: str, found: object) -> type[Policy]:
    if not (isinstance(found, type) and issubclass(found, Policy)):
        raise ValueError(f"{name} must be a subclass of driftbed.adapter.Policy")
    if inspect.isabstract(found):
        raise ValueError(f"{name} must define {' and '.join(sorted(found.__abstractmethods__))}")
    for method, arguments in (("select", ["context"]), ("update", ["arm", "reward", "context"])):
        try:
            inspect.signature(getattr(found, method)).bind("self", *arguments)
        except TypeError:
            raise ValueError(f"{name}.{method} must take (self, {', '.join(arguments)}=None)") from None
    return found


def parse_spec(name: str) -> tuple[str, dict[str, Any]]:
    """Part `la-mas[c=0.5;tau=200]` into the bare name and its parameters."""
    # The search starts after the file's name, since a folder's name may hold brackets.
    parts = re.fullmatch(r"((?:[^=]*\.py:)?[^\[\]]*)(?:\[(.*)\])?", name.strip())
    if parts is None:
        raise ValueError(f"cannot read the adapter {name!r}; write it like la-mas[c=0.5;tau=200]")
    params: dict[str, Any] = {}
    # A semicolon inside inner brackets belongs to a nested adapter's name.
    for item in filter(str.strip, re.split(r";(?![^\[]*\])", parts[2] or "")):
        key, _, text = (part.strip() for part in item.partition("="))
        if not key or not text or re.match(r"[^\[]*=", text):
            raise ValueError(f"cannot read {item!r} in {name!r}; write key=value, with semicolons between")
        if key in params:
            raise ValueError(f"{key} is given twice in {name!r}")
        params[key] = _value(text)
    return parts[1].strip(), params


def _value(text: str) -> object:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return _WORDS.get(text.lower(), text)


def _check_parameters(name: str, cls: type[Policy], params: dict[str, Any]) -> None:
    defaults = cls.parameters()
    for key, value in params.items():
        default = defaults[one_of(f"{name} parameter", key, defaults)]
        if isinstance(default, bool):
            if value not in (True, False):
                raise ValueError(f"{key} must be true or false, got {value!r}")
        elif isinstance(default, Real) and isinstance(value, str):
            raise ValueError(f"{key} must be a number, got {value!r}")


def _arm_index(config: str, names: list[str] | None) -> int:
    if config.isdecimal() and config not in (names or ()):
        return int(config)
    if names is None:
        raise ValueError(
            f"fixed:{config} needs the arms' names; pass them as arms, or give an index like fixed:3"
        )
    return names.index(one_of("configuration", config, names))
