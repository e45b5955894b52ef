import threading

import numpy as np
import psutil
import pytest

from driftbed.adapter import Policy, adapt
from driftbed.experiments import LiveEnvironment, run


class Alternating(Policy):
    def __init__(self, arms):
        super().__init__(arms)
        self.turn, self.lessons = 0, []

    def select(self, context=None):
        self.turn += 1
        return self.turn % self.arms

    def update(self, arm, reward, context=None):
        self.lessons.append((arm, reward))


def opened(tiny, **load):
    return tiny | {"load": {"mode": "open", "arrivals": "constant", "window_s": 0.2, "rate": 100} | load}


def test_a_frozen_second_delays_a_seconds_worth_of_requests(tiny):
    with LiveEnvironment(opened(tiny) | {"link": {"round_trip_ms": 0}}) as environment:
        server = psutil.Process(environment.testbed.server.pid)
        windows = [environment.step(0)]
        server.suspend()
        threading.Timer(1, server.resume).start()
        windows += [environment.step(0) for _ in range(8)]
    samples = [window.details["measurement"].outcome.samples for window in windows]
    assert [len(each) for each in samples] == [20] * 9
    latencies = np.array([sample.latency_ms for each in samples for sample in each])
    delayed = latencies[latencies > 60]
    assert 88 <= len(delayed) <= 115
    # Each waited from its own scheduled time, so the waits are spread evenly up to the whole second.
    assert delayed.max() == pytest.approx(1000, rel=0.15)
    assert delayed.mean() == pytest.approx(550, rel=0.2)
    assert not any(sample.error for each in samples for sample in each)


def test_an_idle_window_is_recorded_and_teaches_nothing(tiny, tmp_path):
    # No busy window follows another, so that a stall cannot carry requests from one into the next.
    scenario = opened(tiny, shape="burst", rate=0, peak_rate=50, period_steps=3, burst_share=0.3)
    policy = Alternating(3)
    steps = run(scenario, adapter=policy, steps=6, out=tmp_path).steps
    assert list(steps["requests"]) == [0, 0, 10, 0, 0, 10]
    assert list(steps["latency_ms"].isna()) == list(steps["learned"] == 0) == list(steps["requests"] == 0)
    assert [-reward for _, reward in policy.lessons] == pytest.approx(list(steps["latency_ms"].dropna()))
    assert steps["seconds"].min() >= 0.2


def test_a_backlog_stays_with_its_step_and_is_not_blamed_on_the_next_configuration(tiny):
    tiny["origin"]["latency_ms"] = 500
    policy = Alternating(2)
    with LiveEnvironment(opened(tiny) | {"arms": ["gzip", "zstd"]}) as environment:
        first, second = (seen for _, seen in adapt(policy, environment, 2))
    windows = [seen.details["measurement"] for seen in (first, second)]
    # The second window was over before the first one's last answer came, and so before the swap.
    assert [(window.config, window.carried) for window in windows] == [("zstd", 0), ("gzip", 20)]
    assert min(first.latency_ms, second.latency_ms) > 500
    assert policy.lessons == [(1, -first.latency_ms)]


def test_overload_keeps_the_arrivals_and_charges_timeouts(tiny, tmp_path):
    tiny["content"]["pages"]["size_kb"] = [60, 60]
    scenario = opened(tiny, rate=150, timeout_s=0.4) | {"arms": ["zstd-19"]}
    result = run(scenario, adapter="fixed:zstd-19", steps=6, out=tmp_path, report=False)
    assert list(result.steps["requests"]) == [30] * 6
    failed = result.requests.dropna(subset="error")
    assert len(failed) == result.steps["failures"].sum() > 45
    assert set(failed["latency_ms"]) == {400}
    assert result.folder.manifest["valid"]


def test_a_generator_that_cannot_keep_up_makes_the_run_invalid(tiny, tmp_path):
    result = run(opened(tiny, rate=20_000, window_s=0.02), adapter="fixed:lru", steps=8, out=tmp_path)
    assert result.folder.manifest["valid"] is False
    assert "lower load.rate" in result.warnings[0]
    assert "load generator was the bottleneck" in (tmp_path / "report.html").read_text()
