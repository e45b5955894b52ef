"""Which comparisons stand for the papers' experiments."""

from collections.abc import Mapping
from typing import Any, NamedTuple

LA_MAS, LA_MAS_BO = OURS = ("la-mas", "la-mas-bo")
THOMPSON = ("sw-ts", "d-ts", "mdsw-ts")
PASSIVE = ("ucb1", "bo-ucb", "sw-ucb", *THOMPSON)
ACTIVE = ("glr-klucb", "m-ucb")
DAMAS_BO, LOOKALIKE = "damas-bo", "damas-bo[pretrain=lookalike]"
KNOWS_3, KNOWS_2 = "damas-bo[pretrain=3]", "damas-bo[pretrain=2]"
DAMAS_BASES = ("ucb1", "sw-ucb", "d-ucb", "sw-ts", "mdsw-ts")
DAMAS_KINDS = ("damas", DAMAS_BO, "damas-sw-ucb", "damas-d-ucb", "damas-sw-ts", "damas-mdsw-ts")
LIVE_ADAPTERS = (LA_MAS, LA_MAS_BO, KNOWS_3, "glr-klucb", "d-ts")

#: Every adapter with its defaults, and every adapter tuned.
VARIANTS = ("default", "tuned")
STAY = 1000
#: Long enough to hold each of the mixed suite's eight patterns.
TUNE_STEPS = 8000

_DAMAS_WORKLOADS = {
    "schedule": {
        "steps": 900,
        "stays": [{"content": name, "steps": 100} for name in ("mp4-high-entropy", "html", "jpg")],
    }
}


class Size(NamedTuple):
    seeds: int
    tune: int
    arms: tuple[int, ...]
    #: Tuning costs several times what scoring does, so it covers fewer sizes.
    tuned_arms: tuple[int, ...]
    regimes: int
    live_seeds: int
    live_steps: int


FULL = Size(20, 16, tuple(range(20, 161, 20)), (20, 40, 160), 24, 3, 4000)
QUICK = Size(5, 0, (20, 40, 160), (40,), 12, 2, 200)


class Experiment(NamedTuple):
    name: str
    adapters: tuple[str, ...]
    #: What `compare` runs on. Without a suite, it is the web server table.
    where: Mapping[str, Any]


def experiments(size: Size, variant: str) -> list[Experiment]:
    """N regimes are the first N of a longer suite, so one run gives every count up to its own."""
    rivals = (*OURS, *PASSIVE, *ACTIVE)
    arms = size.arms if variant == "default" else size.tuned_arms
    web = (*rivals, KNOWS_3, KNOWS_2)
    damas = (*DAMAS_KINDS, *DAMAS_BASES)
    return [
        *(
            Experiment(f"arms-{count}", (*rivals, LOOKALIKE, KNOWS_3, DAMAS_BO), {"suite": f"arms-{count}"})
            for count in arms
        ),
        Experiment("separate", (*OURS, "d-ts", *ACTIVE, LOOKALIKE, KNOWS_3), {"suite": "separate"}),
        Experiment("web", web, {"scenario": "default"}),
        Experiment("web-table-1", rivals, {"scenario": "table-1"}),
        Experiment("regimes", rivals, {"suite": f"regimes-{size.regimes}"}),
        Experiment("mixed", rivals, {"suite": f"mixed-{size.regimes}"}),
        Experiment("damas", damas, {"suite": "damas"}),
        Experiment("damas-web", damas, {"scenario": _DAMAS_WORKLOADS}),
    ]
