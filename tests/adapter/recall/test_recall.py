import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftbed.adapter import check_policy, make
from driftbed.adapter.recall import Recall, choice, history, lead

ARMS = 12
#: Two regimes' latencies; the best arms are 0 and 11.
RISING = np.linspace(10, 32, ARMS)
FALLING = RISING[::-1] + 1


def play(policy, latencies, steps, context=None, noise=0.5, seed=0):
    """The arms that the policy plays in one stay."""
    arms = []
    for luck in np.random.default_rng(seed).normal(0, noise, steps):
        arms.append(arm := policy.select(context))
        policy.update(arm, -(latencies[arm] + luck), context)
    return np.array(arms)


def test_keeps_the_contract():
    check_policy("recall")


def test_has_nothing_to_tune():
    assert isinstance(make("recall"), Recall)
    assert Recall.parameters() == Recall.tunable == {}


def test_remembers_a_regime_instead_of_exploring_again():
    policy = Recall(ARMS)
    play(policy, RISING, 200)
    first = policy.regime
    assert (play(policy, FALLING, 200)[30:] == 11).mean() > 0.9
    assert policy.regime != first
    assert (play(policy, RISING, 30) == 0).sum() >= 25
    assert (policy.regime, policy.changes) == (first, 2)
    assert policy.beliefs()[first] > 0.9


def test_estimates_are_rewards_and_unknown_until_tried():
    policy = Recall(ARMS)
    assert np.isnan(policy.estimates()).all()
    policy.update(3, -7.0)
    assert np.isnan(policy.estimates()).sum() == ARMS - 1
    play(policy, RISING + (np.arange(ARMS) == 3) * -9, 200)
    assert policy.estimates()[[3, 11]] == pytest.approx([-7, -32], rel=0.05)


def test_finds_a_change_that_leaves_the_played_arm_alone():
    policy = Recall(ARMS)
    play(policy, RISING, 300)
    assert (play(policy, np.array([10, *FALLING[1:] - 8]), 600)[-100:] == 11).mean() > 0.8


def test_a_context_that_jumps_back_costs_one_step():
    policy = Recall(ARMS)
    play(policy, RISING, 100, [1, 0])
    play(policy, FALLING, 100, [0, 1])
    assert (play(policy, RISING, 10, [1, 0])[1:] == 0).all()


def test_a_context_shows_a_change_that_the_played_arm_hides():
    policy = Recall(ARMS)
    play(policy, RISING, 300, [1, 0])
    assert (play(policy, np.array([10, *FALLING[1:] - 8]), 50, [0, 1])[30:] == 11).mean() > 0.8


def test_a_slow_start_of_a_stay_is_not_held_against_the_regime():
    policy = Recall(ARMS)
    play(policy, RISING, 100, [1, 0])
    first = policy.regime
    play(policy, FALLING, 100, [0, 1])
    play(policy, np.full(ARMS, 40), 8, [1, 0])
    assert (play(policy, RISING, 50, [1, 0])[15:] == 0).mean() > 0.85
    assert policy.regime == first


@pytest.mark.parametrize("features", [None, np.eye(4)[np.arange(ARMS) // 3]])
@pytest.mark.parametrize("seed", range(4))
def test_the_best_arms_of_a_new_regime_are_found_although_they_start_slowly(features, seed):
    policy = Recall(ARMS, seed, arm_features=features)
    latencies = np.repeat([26.0, 10, 26, 6], 3)
    play(policy, RISING, 200, [1, 0], seed=seed)
    play(policy, np.where(latencies == 6, 26, latencies), 13, [0, 1], seed=seed)
    assert (latencies[play(policy, latencies, 80, [0, 1], seed=seed)[40:]] == 6).mean() > 0.9


@pytest.mark.parametrize("mixed_windows", [0, 1])
def test_it_holds_a_returning_regimes_best_arm_through_a_slow_start(mixed_windows):
    policy = Recall(ARMS)
    play(policy, RISING, 100, [1, 0])
    play(policy, FALLING, 100, [0, 1])
    play(policy, np.full(ARMS, 40), mixed_windows, [0.5, 0.5])
    assert (play(policy, np.full(ARMS, 40), 13, [1, 0])[1:] == 0).all()
    assert (play(policy, RISING, 20, [1, 0]) == 0).mean() > 0.85
    assert policy.regime == 0


def test_it_stops_waiting_for_a_regime_that_the_context_announces_wrongly():
    policy = Recall(ARMS)
    play(policy, RISING, 100, [1, 0])
    play(policy, FALLING, 100, [0, 1])
    assert (play(policy, np.where(np.arange(ARMS) == 5, 20, 40), 100, [1, 0])[60:] == 5).mean() > 0.9


def test_second_turns_end_where_no_start_is_slow():
    policy, rng, repeats = Recall(ARMS), np.random.default_rng(0), []
    for context in np.eye(5):
        latencies = rng.permutation(RISING)
        poor = [arm for arm in play(policy, latencies, 100, context) if latencies[arm] > 17]
        repeats.append(len(poor) - len(set(poor)))
    assert repeats[1] >= 6 and max(repeats[3:]) <= 2, repeats


def test_a_second_turn_goes_only_to_an_available_arm():
    policy = Recall(ARMS)
    play(policy, RISING, 100, [1, 0])
    play(policy, FALLING, 15, [0, 1])
    policy.restrict(np.arange(ARMS) > 7)
    assert play(policy, FALLING, 30, [0, 1]).min() > 7


def test_a_supposed_return_is_checked_on_other_arms():
    found = 0
    for seed in range(10):
        policy, known = Recall(ARMS, seed), np.array([10, *np.full(ARMS - 1, 30)])
        play(policy, known, 700, seed=seed)
        play(policy, FALLING + 40, 700, seed=seed)
        found += (play(policy, np.array([10, *np.full(ARMS - 1, 5)]), 60, seed=seed)[30:] > 0).mean() > 0.8
    assert found >= 9, found


def test_a_context_that_jumps_for_nothing_is_soon_ignored():
    policy = Recall(ARMS)
    contexts = np.random.default_rng(0).random((20, 3))
    stays = [play(policy, RISING, 50, context, seed=seed) for seed, context in enumerate(contexts)]
    assert (RISING[np.concatenate(stays[10:])] - 10).mean() < 0.5


def test_features_spare_it_from_trying_every_arm():
    families = np.arange(48) // 8
    latencies = 5.0 + 4 * families
    arms = play(Recall(48, arm_features=np.eye(6)[families]), latencies, 200)
    assert len(set(arms[families[arms] > 0])) < 16
    assert (families[arms[-100:]] == 0).mean() > 0.95


def test_features_that_never_vary_are_ignored():
    plain, constant = Recall(ARMS), Recall(ARMS, arm_features=np.ones((ARMS, 2)))
    assert (play(plain, RISING, 60) == play(constant, RISING, 60)).all()


def test_it_aims_at_the_mean_and_not_the_typical_reward():
    # Arm 0 is usually the faster and has the lower mean logarithm, but its mean is 7.
    policy, rng, arms = Recall(2), np.random.default_rng(0), []
    for _ in range(1500):
        arms.append(arm := policy.select())
        policy.update(arm, -(rng.choice([1, 1, 19]) if arm == 0 else 5) + rng.normal(0, 0.1))
    assert np.mean(arms[500:]) > 0.8


@pytest.mark.parametrize("step", [0, 5, 100])
@pytest.mark.parametrize("outlier", [-1e9, 1e9])
def test_one_outlier_does_no_lasting_harm(step, outlier):
    policy = Recall(ARMS)
    play(policy, RISING, step)
    policy.update(1, outlier)
    assert (play(policy, RISING, 400)[-100:] == 0).mean() > 0.8


@pytest.mark.parametrize("shift", [-20, -1000, 1000])
def test_rewards_may_have_any_sign_or_offset(shift):
    policy = Recall(ARMS)
    play(policy, RISING + shift, 300)
    assert (play(policy, FALLING + shift, 400)[-100:] == 11).mean() > 0.8


def test_rewards_of_zero_or_one():
    chances, policy, rng, arms = [0.1, 0.2, 0.8, 0.3], Recall(4), np.random.default_rng(0), []
    for _ in range(1000):
        arms.append(arm := policy.select())
        policy.update(arm, float(rng.random() < chances[arm]))
    assert arms[200:].count(2) > 700


@pytest.mark.parametrize("features", [None, np.eye(4)[np.arange(ARMS) // 3]])
def test_seconds_and_milliseconds_give_the_same_choices(features):
    def choices(unit):
        policy = Recall(ARMS, arm_features=features)
        return [play(policy, stay * unit, 150, noise=2 * unit).tolist() for stay in (RISING, FALLING, RISING)]

    assert choices(1) == choices(0.001)


def test_reading_its_reports_changes_no_choice():
    class Watched(Recall):
        def select(self, context=None):
            self.estimates(), self.beliefs()
            return super().select(context)

    assert (play(Watched(ARMS), RISING, 100, noise=4) == play(Recall(ARMS), RISING, 100, noise=4)).all()


def test_it_plays_only_available_arms_and_tries_one_that_appears():
    policy = Recall(ARMS)
    policy.restrict(np.arange(ARMS) > 0)
    assert play(policy, RISING, 100).min() == 1
    policy.restrict(None)
    assert (play(policy, RISING, 50) == 0).mean() > 0.8


def test_memory_stops_growing(monkeypatch):
    monkeypatch.setattr(history, "MEMORY", 4)
    policy, rng, sizes = Recall(ARMS), np.random.default_rng(0), []
    for _ in range(50):
        play(policy, rng.uniform(10, 100, ARMS), 50)
        sizes.append(len(pickle.dumps(policy)))
    assert policy.changes > 40
    assert max(sizes[25:]) < 1.3 * max(sizes[:25])


@pytest.mark.parametrize(
    ("context", "cause"), [([1.0], "2 entries"), ([1.0, np.nan], "finite"), ([[1.0, 2.0]], "flat")]
)
def test_a_bad_context_is_refused(context, cause):
    policy = Recall(2)
    policy.update(0, -1.0, [0.0, 1.0])
    with pytest.raises(ValueError, match=cause):
        policy.update(0, -1.0, context)


def test_too_many_arms_are_refused():
    with pytest.raises(ValueError, match="at most 10000 arms, or 1000 with features"):
        Recall(1001, arm_features=np.arange(1001)[:, None])


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(
        st.tuples(FINITE, st.none() | st.tuples(FINITE, FINITE), st.sampled_from([1, 1, 35])), max_size=8
    ),
    st.none() | st.lists(st.tuples(FINITE, FINITE), min_size=3, max_size=3),
)
def test_any_finite_input_leaves_it_sound(runs, features):
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        policy = Recall(3, arm_features=features)
        for reward, context, repeats in runs:
            for _ in range(repeats):
                policy.update(policy.select(context), reward, context)
            if policy.beliefs():
                assert sum(policy.beliefs().values()) == pytest.approx(1)
                assert np.isfinite(np.nanmax(policy.estimates()))


def test_it_waits_out_cold_swaps():
    policy, rng, arms, age = Recall(ARMS), np.random.default_rng(0), [-1], 0
    for _ in range(800):
        arm = policy.select()
        age = age + 1 if arm == arms[-1] else 0
        arms.append(arm)
        policy.update(arm, -(35 if age < 2 else RISING[arm]) + rng.normal(0, 0.5))
    assert arms[-300:].count(0) > 280
    assert policy.estimates()[[0, 11]] == pytest.approx([-10, -32], rel=0.1)


def test_a_change_that_keeps_the_ranking_is_not_explored_in_full():
    latencies, policy = np.linspace(10, 50, 40), Recall(40)
    assert len(set(play(policy, latencies, 400))) == 40
    arms = play(policy, 3 * latencies, 400, seed=1)
    assert policy.changes == 1
    assert len(set(arms)) < 20 and (arms[-100:] == 0).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_skewed_noise_is_no_change(seed):
    policy, rng = Recall(ARMS, seed), np.random.default_rng(seed)
    for _ in range(1500):
        arm = policy.select()
        policy.update(arm, -(RISING[arm] + rng.lognormal(0, 0.75)))
    assert policy.changes == 0


def test_a_machines_wander_is_no_change():
    policy = Recall(ARMS)
    for seed, wander in enumerate([0, 0.08, -0.05, 0.05, -0.08]):
        play(policy, RISING + wander, 200, noise=0.03, seed=seed)
    assert policy.changes == 0


def test_a_lasting_shift_of_the_machine_is_no_change():
    policy = Recall(ARMS)
    for seed, shift in enumerate([0, 0.4, 0]):
        play(policy, RISING + shift, 600, noise=0.1, seed=seed)
    assert policy.changes == 0


def test_a_poor_arm_that_improves_alone_is_found_in_the_end():
    policy = Recall(ARMS)
    play(policy, RISING, 100)
    assert (play(policy, np.where(np.arange(ARMS) == 3, 6, RISING), 6000)[-200:] == 3).mean() > 0.9


def test_a_jump_in_the_context_is_followed_up_although_the_best_arms_stay_as_they_were():
    policy = Recall(ARMS)
    play(policy, RISING, 300, [1, 0])
    assert (play(policy, np.array([*RISING[:4], *np.full(8, 5)]), 40, [0, 1])[25:] >= 4).mean() > 0.8


def test_a_new_context_is_not_taken_for_a_known_regime_with_the_same_best_arms():
    policy = Recall(ARMS)
    play(policy, np.array([*RISING[:4], *np.full(8, 30)]), 300, [1, 0, 0], noise=0.2)
    play(policy, np.array([*RISING[:4] - 1, *np.full(7, 50), 3]), 300, [0, 1, 0], noise=0.2)
    assert policy.select([0, 1, 0]) == 11
    latencies = np.array([*RISING[:4], *np.full(7, 5), 30])
    assert (latencies[play(policy, latencies, 60, [0, 0, 1], noise=0.2)[30:]] == 5).mean() > 0.8


def test_features_that_mean_nothing_seldom_hide_the_best_arm():
    found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        latencies = rng.permutation([6, 10, 10, 10, *rng.uniform(26, 29, 26)])
        arms = play(Recall(30, seed, arm_features=rng.random((30, 8))), latencies, 200)
        found += np.median(latencies[arms[-50:]]) == 6
    assert found >= 16, found


def features_and_stays(seed):
    """Features that explain the latencies, near ties, and a change that comes back."""
    rng = np.random.default_rng(seed)
    features = np.linspace(0, 1, ARMS)[:, None]
    first, second = (10 + 20 * (features[:, 0] - best) ** 2 for best in rng.random(2))
    return features, (first, second, first)


@pytest.mark.parametrize("seed", range(4))
def test_skipping_appraisals_changes_no_choice(seed, monkeypatch):
    features, stays = features_and_stays(seed)
    answers, ask = [], lead.Leads.shortfall

    def choices(leads):
        monkeypatch.setattr(lead.Leads, "shortfall", leads)
        policy = Recall(ARMS, seed, features)
        return np.concatenate([play(policy, latencies, 1800, seed=seed) for latencies in stays]).tolist()

    def checked(leads, account, arm, steps):
        answers.append(ask(leads, account, arm, steps))
        if answers[-1] < np.inf:
            scores = choice.appraise(account, steps, True, None).scores
            assert np.delete(scores, arm).max() - scores[arm] <= answers[-1]
        return answers[-1]

    assert choices(checked) == choices(lambda *_: np.inf)
    assert answers.count(np.inf) < 0.8 * len(answers)


def test_a_long_lead_ends_when_its_arm_leaves():
    features, stays = features_and_stays(0)
    policy = Recall(ARMS, 0, features)
    for _ in range(5):
        policy.restrict(None)
        favourite = play(policy, stays[0], 203)[-1]
        policy.restrict(np.arange(ARMS) != favourite)
        assert policy.select() != favourite
