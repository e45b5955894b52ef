import json
import multiprocessing
import re
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftbed.adapter import describe_adapters, make, parse_spec, policy_class
from driftbed.adapter.registry import may_read

DOCS = Path(__file__).parents[2] / "docs" / "adapters.md"
OWN = """
from dataclasses import dataclass
from driftbed.adapter import Policy

@dataclass
class Choice:
    arm: int

class Sticky(Policy):
    '''Plays the arm that it last heard of.'''

    def __init__(self, arms, start=0, loud=False):
        super().__init__(arms)
        self.choice = Choice(start)

    def select(self, context=None):
        return self.choice.arm

    def update(self, arm, reward, context=None):
        self.choice = Choice(arm)

class Unfinished(Policy):
    def select(self, context=None):
        return 0

class NoContext(Sticky):
    def select(self):
        return 0

class NoSuper(Sticky):
    def __init__(self, arms):
        pass

class Needy(Sticky):
    def __init__(self, arms, *, rate):
        super().__init__(arms)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    file = tmp_path / "my work [2]" / "mine.py"
    file.parent.mkdir()
    file.write_text(OWN)
    return file


def test_a_name_carries_parameters_and_keywords_override_them():
    policy = make(" la-mas[ eta = 0.5; tau=2e2; ] ", eta=0.25)
    assert (policy.eta, policy.tau) == (0.25, 200)
    assert parse_spec("a[b=none;c=True;d=x[e=1;f=2];g=-3]") == (
        "a",
        {"b": None, "c": True, "d": "x[e=1;f=2]", "g": -3},
    )


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["c", "tau", "min_std"]), st.integers() | st.floats(allow_nan=False)))
def test_numbers_survive_being_written_into_a_name(params):
    written = ";".join(f"{key}={value}" for key, value in params.items())
    assert parse_spec(f"x[{written}]") == ("x", params)


def test_fixed_takes_a_name_or_an_index():
    assert make("fixed:zstd+lru", ("lru", "zstd+lru")).select() == 1
    assert make("fixed:3").select() == 3
    assert make("fixed:0", ["2", "0"]).select() == 1
    assert policy_class("fixed:anything") is policy_class("fixed:3")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("lamas", {}, "did you mean 'la-mas'"),
        ("UCB1", {}, "did you mean 'ucb1'"),
        ("", {}, "choose from"),
        ("fixed", {}, "fixed:CONFIG"),
        ("fixed:38", {}, "from 0 to 37"),
        ("fixed:lru", {}, "needs the arms' names"),
        ("fixed:zstd-lru", {"arms": ["zstd+lru"]}, "did you mean 'zstd+lru'"),
        ("la-mas[kapa=1]", {}, "did you mean 'kappa'"),
        ("damas-sw-ts", {"windw": 5}, "did you mean 'window'"),
        ("random[c=1]", {}, "there are none"),
        ("la-mas[c=1", {}, "write it like"),
        ("la-mas[c]", {}, "key=value"),
        ("la-mas[c=1,tau=2]", {}, "semicolons"),
        ("la-mas[c=1;c=2]", {}, "twice"),
        ("la-mas[tau=1.5]", {}, "whole number"),
        ("la-mas[epsilon=0]", {}, "above 1e-09"),
        ("m-ucb[restart=al]", {}, "did you mean 'all'"),
        ("glr-klucb[low=0]", {}, "together"),
        ("glr-klucb[low=0;high=0]", {}, "high must be a number above 0"),
        ("glr-klucb[low=0;high=1;noise=1]", {}, "without noise"),
        ("ucb1", {"arms": 0}, "from 1 to 1000000"),
        ("ucb1", {"arms": 10**12}, "from 1 to 1000000"),
        ("ucb1", {"arms": "lru"}, "whole number"),
        ("ucb1", {"seed": -1}, "seed"),
        ("ucb1", {"c": 10**400}, "c must be"),
        ("ucb1", {"arm_features": np.eye(3)}, "38 rows"),
        ("missing.py:A", {}, "no Python file missing.py"),
        ("mine.py", {}, "mine.py:MyPolicy"),
    ],
)
def test_a_mistake_gets_one_clear_line(name, options, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        make(name, **options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("adapter", describe_adapters(), ids=lambda adapter: adapter["name"])
def test_listed_parameters_are_real_checked_and_documented(adapter):
    name, parameters = adapter["name"], json.loads(json.dumps(adapter["parameters"]))
    assert adapter["summary"].endswith(".")
    assert f"`{name}`" in DOCS.read_text()
    assert make(name.replace("CONFIG", "0"), **parameters).arms == 38
    for key, default in parameters.items():
        for bad in ["nonsense", float("nan")] if not isinstance(default, bool) else ["nonsense"]:
            with pytest.raises(ValueError, match=f"{key}|adapter"):
                make(name, **{key: bad})


def test_the_documented_defaults_are_the_real_ones():
    rows = re.findall(r"^\| `([\w-]+)` \|.*?\|(.*?)\|", DOCS.read_text(), re.MULTILINE)
    written = {name: ";".join(re.findall(r"`(\w+=.*?)`", cell)) for name, cell in rows}
    assert written["la-mas"]
    for name, text in written.items():
        assert parse_spec(f"{name}[{text}]")[1].items() <= policy_class(name).parameters().items()


def test_a_small_class_gets_a_seed_features_and_checks(own):
    policy = make(f"{own}:Sticky[start=2]", 3, seed=5, arm_features=np.eye(3))
    assert policy.select() == 2
    assert policy.rng.random() == np.random.default_rng(5).random()
    assert policy.arm_features.shape == (3, 3)
    with pytest.raises(ValueError, match="NaN"):
        policy.update(0, float("nan"))


def test_a_users_policy_travels_to_a_spawned_process_and_back(own, monkeypatch):
    monkeypatch.chdir(own.parent)
    policy, pool = make("mine.py:Sticky"), make("damas[base=mine.py:Sticky[start=4]]")
    policy.update(7, 1.0)
    monkeypatch.chdir("..")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as workers:
        assert list(workers.map(methodcaller("select"), [policy, pool])) == [7, 4]
        assert type(workers.submit(make, f"{own}:Sticky").result()) is type(policy)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("Stiky", "did you mean 'Sticky'"),
        ("Choice", "subclass of driftbed.adapter.Policy"),
        ("Unfinished", "must define update"),
        ("NoContext", "select must take (self, context=None)"),
        ("NoSuper", "must call super().__init__"),
        ("Needy", "'rate'"),
        ("Sticky[start=soon]", "start must be a number"),
        ("Sticky[loud=maybe]", "true or false"),
    ],
)
def test_a_mistake_in_a_users_class_is_named(own, ending, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        make(f"{own}:{ending}")


def test_a_file_that_fails_is_named_with_its_line_and_can_be_mended(own):
    own.write_text("\n1 / 0\n")
    with pytest.raises(ValueError, match=r"mine\.py, line 2: ZeroDivisionError"):
        make(f"{own}:Sticky")
    own.write_text(OWN)
    assert make(f"{own}:Sticky").select() == 0


def test_entry_points_add_names_and_replace_none(own, monkeypatch):
    info = own.parent / "mine-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[driftbed.adapters]\nsticky = mine:Sticky\nucb1 = mine:Sticky\nbroken = mine:Gone\n"
    )
    monkeypatch.syspath_prepend(own.parent)
    assert make("sticky[start=3]").select() == 3
    assert policy_class("ucb1").__name__ == "Ucb1"
    listed = {adapter["name"]: adapter for adapter in describe_adapters()}
    assert listed["sticky"]["parameters"] == {"start": 0, "loud": False}
    assert listed["broken"]["summary"].startswith("cannot load broken")
    del sys.modules["mine"]


def test_the_documented_example_runs_and_keeps_the_contract(own):
    own.write_text(re.search(r"```python\n(# my_file\.py.*?)```", DOCS.read_text(), re.DOTALL)[1])
    policy = make(f"{own}:MyPolicy[epsilon=0]", 3)
    for _ in range(10):
        arm = policy.select()
        policy.update(arm, [-9.0, -2.0, -5.0][arm])
    assert policy.select() == 1
    checker = own.with_name("check.py")
    check = re.search(
        r"```python\n(from driftbed.adapter import check_policy.*?)```", DOCS.read_text(), re.DOTALL
    )
    checker.write_text(check[1].replace("my_file.py", own.as_posix()))
    runpy.run_path(str(checker))


@pytest.mark.parametrize("name", [*(each["name"] for each in describe_adapters()), "damas[base=recall]"])
def test_an_adapter_reads_just_what_it_is_said_to(name):
    name = name.replace("CONFIG", "0")

    def choices(features=None, contexts=(None, None)):
        policy, arms = make(name, 8, arm_features=features), []
        for step, luck in enumerate(np.random.default_rng(0).normal(0, 0.1, 160)):
            context = contexts[step // 40 % 2]
            arms.append(arm := policy.select(context))
            policy.update(arm, luck - 5 - (arm + 3) % 8, context)
        return arms

    plain = choices()
    reads = {
        "features": choices(features=np.arange(8)[:, None] / 8) != plain,
        "context": choices(contexts=([0.9, 0.1], [0.1, 0.9])) != plain,
    }
    assert tuple(what for what, matters in reads.items() if matters) == may_read(name)
