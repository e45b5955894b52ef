import importlib
import math
import sys

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from driftbed.adapter import Environment, Observation
from driftbed.experiments.gym import GymEnvironment
from driftbed.experiments.suites import load_suite

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Scripted(Environment):
    """Its second window is idle, and from then on only `b` can be played."""

    arms = ("a", "b")

    def __init__(self, seed):
        self._seen = iter(
            [Observation(5.0, (0.5,)), Observation(math.nan, usable=False), Observation(7.0, (1.0,))]
        )

    def step(self, arm):
        seen = next(self._seen)
        self.available = None if seen.usable else np.array([False, True])
        return seen


@pytest.mark.parametrize(
    "source", [{"suite": "arms-20"}, {"table": "default"}, {"make": load_suite("damas").environment}]
)
def test_a_replay_passes_the_checker(source):
    check_env(GymEnvironment(**source, steps=50))


def test_the_live_server_passes_the_checker_and_leaves_no_process(tiny):
    before = set(psutil.Process().children())
    tiny["availability"] = [{"step": 0, "withdraw": ["mru"]}]
    with gymnasium.make("driftbed.experiments.gym:driftbed/Live-v0", live=tiny) as environment:
        check_env(environment.unwrapped)
        assert list(environment.reset(seed=0)[1]["action_mask"]) == [1, 0, 1]
        cached = max(environment.step(0)[1] for _ in range(3))
        observation, uncached, _, _, info = environment.step(2)
    assert uncached < -12 and uncached < cached < 0
    assert (observation[0], info["content"], info["config"]) == (1, "pages", "zstd")
    assert set(psutil.Process().children()) <= before


def test_an_episode_is_the_suites_own_trial_at_that_seed():
    environment, twin = GymEnvironment(suite="arms-20", steps=3), load_suite("arms-20").environment(7, 3)
    environment.reset(seed=7)
    for arm in (4, 0, 19):
        observation, reward, terminated, truncated, _ = environment.step(np.int64(arm))
        assert reward == -twin.step(arm).latency_ms
        assert observation[7] == pytest.approx(-reward)
        assert list(np.flatnonzero(observation[8:])) == [arm]
        assert (terminated, truncated) == (False, arm == 19)
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step(0)


def test_episodes_without_a_seed_differ():
    environment, rewards = GymEnvironment(suite="arms-20", steps=3), set()
    for seed in (1, None, None):
        environment.reset(seed=seed)
        rewards.add(environment.step(0)[1])
    assert len(rewards) == 3


def test_an_idle_window_changes_nothing_and_a_withdrawn_arm_is_not_played():
    environment = GymEnvironment(make=Scripted, steps=3, context_size=1)
    environment.reset()
    busy, idle, replaced = environment.step(0), environment.step(1), environment.step(0)
    assert list(busy[0]) == list(idle[0]) == [0.5, 5, 1, 0]
    assert (idle[1], idle[4]["usable"], list(idle[4]["action_mask"])) == (0, False, [0, 1])
    assert (list(replaced[0]), replaced[4]["config"]) == ([1, 7, 0, 1], "b")


@pytest.mark.parametrize(
    ("options", "action", "message"),
    [
        ({"suite": "arms-20", "table": "default"}, 0, "only one of"),
        ({"suite": "arms-20", "steps": 0}, 0, "steps must be"),
        ({"suite": "arms-20", "steps": 5}, -1, "from 0 to 19"),
        ({"suite": "arms-20", "steps": 5}, 1.5, "from 0 to 19"),
        ({"make": Scripted}, 0, "give steps"),
        ({"make": Scripted, "steps": 3}, 0, "context_size=1"),
    ],
)
def test_a_mistake_is_named(options, action, message):
    with pytest.raises(ValueError, match=message):
        environment = GymEnvironment(**options)
        environment.reset()
        environment.step(action)


def test_without_gymnasium_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "driftbed.experiments.gym")
    with pytest.raises(ImportError, match=r"pip install '\.\[gym\]'"):
        importlib.import_module("driftbed.experiments.gym")
