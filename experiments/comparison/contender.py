"""An adapter as it enters a comparison: its parameters, and what it may know."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import cloudpickle
from filelock import FileLock

from ...adapter import Context, Policy, make, parse_spec, policy_class
from ...adapter.registry import may_read
from ...adapter.values import one_of, whole
from ...analysis.comparison.results import ORACLE, REFERENCES, trial_key
from ...analysis.csvfiles import write_atomically
from ...server.disk import cache_folder
from ..replay import Problem
from .sources import Source

SEES = ("rewards", "features", "all")


def split_adapters(text: str) -> list[str]:
    """Part a list at its commas, except those inside an adapter's brackets."""
    return [name.strip() for name in re.split(r",(?![^\[]*\])", text) if name.strip()]


class Scripted(Policy):
    """Plays a given arm at each step. The references use it to act on the truth."""

    def __init__(self, arms: int, script: list[int]) -> None:
        super().__init__(arms)
        self._script = iter(script)

    def select(self, context: Context | None = None) -> int:
        return next(self._script)

    def update(self, arm: int, reward: float, context: Context | None = None) -> None:
        pass


@dataclass(frozen=True)
class Contender:
    #: As the user wrote it; this names its rows in the results.
    label: str
    #: A name without parameters, or a class.
    adapter: str | type[Policy]
    params: Mapping[str, Any] = field(default_factory=dict)
    sees: str = "all"
    #: "all", "lookalike", a number of regimes, or None.
    pretrain: str | int | None = None
    #: Names its trials; it changes when a user's code does, so that old trials are not mistaken for new.
    key: str = ""
    #: The user's file, which travels with it to workers.
    code: bytes = b""

    @classmethod
    def parse(cls, adapter: str | type[Policy], sees: str = "all") -> Self:
        """Read `name[parameter=value;...]`, where `sees` and `pretrain` are for the comparison itself."""
        if not isinstance(adapter, str):
            if not (isinstance(adapter, type) and issubclass(adapter, Policy)):
                raise ValueError(f"an adapter is a name or a subclass of Policy, got {adapter!r}")
            pretrain = "all" if adapter.wants_pretraining else None
            key = trial_key(adapter.__name__, cloudpickle.dumps(adapter))
            return cls(adapter.__name__, adapter, {}, sees, pretrain, key)
        label = adapter.strip()
        if label in REFERENCES:
            return cls(label, label, sees="rewards", key=trial_key(label))
        name, params = parse_spec(label)
        kind = policy_class(name)
        sees = one_of("value of sees", params.pop("sees", sees), SEES)
        pretrain = params.pop("pretrain", "all" if kind.wants_pretraining else None)
        if pretrain is not None and not kind.wants_pretraining:
            raise ValueError(f"{name} cannot be pre-trained; leave out pretrain={pretrain}")
        if pretrain not in ("all", "lookalike", None) and type(pretrain) is not int:
            raise ValueError(
                f"pretrain must be all, lookalike, none or a number of regimes, got {pretrain!r}"
            )
        file, _, class_name = name.rpartition(":")
        code = b""
        if file.endswith(".py"):
            code = Path(file).expanduser().read_bytes()
            # Workers may have another working directory.
            name = f"{Path(file).expanduser().resolve()}:{class_name}"
        return cls(label, name, params, sees, pretrain, trial_key(label, code), code)

    @property
    def kind(self) -> type[Policy]:
        return policy_class(self.adapter) if isinstance(self.adapter, str) else self.adapter

    @property
    def free_parameters(self) -> dict[str, tuple[float, float]]:
        """What tuning may vary: whatever the policy offers and the user has not set."""
        if self.label in REFERENCES:
            return {}
        tunable = self.kind.tunable
        return {name: bounds for name, bounds in tunable.items() if name not in self.params}

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """The same contender with more parameters. Its label and key stay."""
        return replace(self, params={**self.params, **params})

    @property
    def played(self) -> str:
        """A name that gives this very policy in any command."""
        name = parse_spec(self.label)[0]
        written = ";".join(f"{key}={value}" for key, value in self.params.items())
        return f"{name}[{written}]" if written else name

    def given(self, source: Source) -> str:
        """What it is offered beyond its own rewards, and may use, in words."""
        if self.label in REFERENCES:
            return "true means and schedule"
        words: dict[object, str] = {None: "", "all": "true means", "lookalike": "lookalike regimes"}
        offered = {
            "features": self.sees != "rewards" and source.arm_features is not None,
            "context": self.sees == "all" and source.has_context,
        }
        offers = [
            words.get(self.pretrain, f"true means up to regime {self.pretrain}"),
            *(name for name in may_read(self.label) if offered[name]),
        ]
        return ", ".join(filter(None, offers)) or "rewards only"

    def _at_hand(self) -> str | type[Policy]:
        """Where the user's file is absent or has since changed, a copy of it as it was at the start."""
        if not self.code or not isinstance(self.adapter, str):
            return self.adapter
        name, _, class_name = self.adapter.rpartition(":")
        file = Path(name)
        if not (file.is_file() and file.read_bytes() == self.code):
            file = cache_folder(f"policies/{self.key}") / file.name
            with FileLock(file.with_suffix(".lock")):
                write_atomically(file, self.code)
        return f"{file}:{class_name}"

    def build(self, source: Source, problem: Problem, seed: int) -> Policy:
        """A fresh policy for the trial at `seed`, pre-trained if it should be."""
        if self.label in REFERENCES:
            script = problem.best_arms() if self.label == ORACLE else problem.best_fixed_arms()
            return Scripted(len(source.arms), script.tolist())
        features = None if self.sees == "rewards" else source.arm_features
        policy = make(self._at_hand(), source.arms, seed, arm_features=features, **self.params)
        if self.pretrain == "lookalike":
            means, stds = source.lookalike(seed)
            policy.pretrain(-means, stds)
        elif self.pretrain is not None:
            if not source.has_truth:
                raise ValueError(f"{self.label} is pre-trained on a table: give --table, or [pretrain=none]")
            regimes = len(problem.regimes)
            known = regimes if self.pretrain == "all" else whole("pretrain", self.pretrain, 1, regimes)
            policy.pretrain(-problem.mean_ms[:known], problem.std_ms[:known])
        return policy
