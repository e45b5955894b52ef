import numpy as np
import pytest
from scipy import stats

from driftbed.adapter.recall.context import Mix
from driftbed.adapter.recall.kernel import Kernel, Sample
from driftbed.adapter.recall.precedent import from_precedent
from driftbed.adapter.recall.regime import COUNT, MEAN, SQUARES, Forecast, Regime, Shared
from driftbed.adapter.recall.warmup import WarmUp


@pytest.mark.parametrize("dof", [3, 4, 6])
def test_a_forecast_is_students_t(dof):
    assert Forecast(2, 9, dof).density(7) == pytest.approx(stats.t.pdf(7, dof, 2, 3), rel=0.004)


def test_a_regime_keeps_the_arithmetic_mean_and_blurring_adds_its_variance():
    rewards, shared = [-10.0, -11.0, -9.5, -10.5], Shared(2, None)
    regime = Regime.first_seen(0, rewards[0], 0, None, shared)
    for reward in rewards[1:]:
        regime.add(0, reward, regime.forecast(0))
    assert regime.table[0, [COUNT, MEAN, SQUARES]] == pytest.approx([4, -10.25, 1.25])
    noise = regime.posterior()[2][0]
    regime.blur(0.7)
    assert noise / regime.table[0, COUNT] == pytest.approx(noise / 4 + 0.7)


def test_the_kernel_predicts_each_arm_from_the_others():
    rng = np.random.default_rng(0)
    kernel = Kernel(features := rng.random((6, 3)))
    sample = Sample(np.array([0, 2, 3, 5]), rng.normal(size=4), rng.random(4))
    means, variances = kernel.from_others(sample)
    tried = features[sample.arms]
    for arm in range(6):
        others = Sample(*(part[sample.arms != arm] for part in sample))
        observed = kernel.covariance[np.ix_(others.arms, others.arms)] + np.diag(others.errors)
        cross = kernel.covariance[arm, others.arms]
        weights = np.linalg.solve(observed, cross)
        assert means[arm] == pytest.approx(weights @ others.deviations)
        variance = kernel.covariance[arm, arm] - weights @ cross
        beyond = ((features[arm] < tried.min(axis=0)) | (features[arm] > tried.max(axis=0))).any()
        assert variances[arm] == pytest.approx(max(variance, float(beyond)))


def test_the_kernel_learns_which_feature_matters():
    rng = np.random.default_rng(0)
    features = np.array([[a, b, c] for a in range(2) for b in range(2) for c in range(4)], dtype=float)
    samples = [Sample(np.arange(16), sign * (2 * features[:, 0] - 1), np.full(16, 0.01)) for sign in (1, -1)]
    noise = [Sample(np.arange(16), rng.normal(size=16), np.full(16, 0.01)) for _ in range(4)]
    useful, useless = Kernel(features), Kernel(features)
    for _ in range(30):
        useful.learn(samples)
        useless.learn(noise)
    # Arm 4 differs from arm 0 in the second feature, and arm 8 in the first.
    assert useful.covariance[0, 4] - 1 > 0.9 > 0.6 > useful.covariance[0, 8] - 1
    assert useless.covariance[0, 4] - 1 < 0.5
    assert useful.telling and not useless.telling


def test_old_standings_count_only_as_far_as_they_fit():
    standings, tried = np.linspace(1.5, -1.5, 20), np.arange(20) < 12
    line = standings - standings[tried].mean()
    means, variances = from_precedent(standings, tried, 2 * line[tried])
    assert means == pytest.approx(2 * line, rel=1e-4)
    assert variances[12] < variances[19] < 0.5
    means, variances = from_precedent(standings, tried, -line[tried])
    assert (set(means), set(variances)) == ({0}, {1 + 1 / 12})
    means, variances = from_precedent(standings, tried, np.resize([1.0, -1.0], 12))
    assert abs(means).max() < 0.1 and variances.min() > 1


def test_only_a_real_move_of_a_noisy_context_is_a_jump():
    rng, mix = np.random.default_rng(0), Mix([0.5, 1.0])
    for _ in range(300):
        mix.see([rng.normal(0.5, 0.05), 1.0])
    before = mix.mean
    assert (mix.jumps, mix.settling, mix.likeness(before)) == (0, False, 1)
    mix.see([0.5, 0.7])
    assert (mix.jumps, mix.jumped, mix.settling) == (1, True, True)
    assert mix.likeness(before) < 0.001


@pytest.mark.parametrize("cold_steps", [0, 1, 3])
def test_the_warm_up_is_learned_and_unlearned(cold_steps):
    warm_up, rng = WarmUp(), np.random.default_rng(0)
    for slow_steps in (cold_steps, 0):
        for arm in range(20):
            for step in range(10):
                warm_up.see(arm, rng.normal(-25 if step < slow_steps else -5), settled=True)
        assert warm_up.steps == slow_steps
