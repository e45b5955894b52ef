from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftbed.experiments import load_scenario
from driftbed.experiments.features import arm_features
from driftbed.experiments.scenario_file import shipped_scenarios
from driftbed.server import ServerSettings


def from_text(folder, text, encoding="utf-8"):
    (folder / "mine.toml").write_bytes(text.encode(encoding))
    return load_scenario(folder / "mine.toml")


def test_the_default_is_the_papers():
    scenario = load_scenario()
    assert (scenario.steps, scenario.schedule.stay_steps, len(scenario.arm_names)) == (8000, [800, 1000], 38)
    assert scenario.workload().shares() == {"html": 0.35, "mp4": 0.35, "mp4-high-entropy": 0.15, "jpg": 0.15}


def test_table_1():
    stays = [
        (name, len(list(steps)))
        for name, steps in groupby(load_scenario("table-1").workload().regime_sequence(0, 8000))
    ]
    assert stays[:3] == [("mp4", 810), ("html", 867 + 835), ("mp4-high-entropy", 890)]
    assert stays[-1] == ("mp4-high-entropy", 842 + 234)


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_shipped_scenario_plays_its_own_regimes_and_survives_being_saved(name):
    scenario = load_scenario(name)
    workload = scenario.workload()
    assert set(Counter(workload.regime_sequence(0, scenario.steps))) <= set(workload.regimes)
    assert load_scenario(scenario.model_dump(mode="json")) == scenario


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_changes_only_what_it_names(tmp_path, encoding):
    text = 'base = "mobile"\r\n# größer\r\n[cache]\r\nswap = "Cold"\r\n[content.html]\r\nobjects = 7\r\n'
    scenario = from_text(tmp_path, text, encoding)
    assert (scenario.cache.swap, scenario.cache.fs_access_ms, scenario.link.round_trip_ms) == ("cold", 6, 40)
    assert (scenario.content["html"].objects, scenario.content["html"].access) == (7, "zipf")


def test_ones_own_files_are_measured_with_the_caches_that_serve_them():
    own = {"logs": ["access.log"], "root": "public"}
    for source in (None, {}, {"base": "mobile"}, "mobile"):
        scenario = load_scenario(source, trace=own)
        assert (scenario.cache, scenario.origin) == (ServerSettings().cache, ServerSettings().origin)
    assert scenario.link.megabits_per_s == 10
    assert load_scenario("default", trace=own).cache == load_scenario(trace={"logs": ["a"]}).cache
    assert load_scenario({"base": "default", "trace": own}).cache == load_scenario().cache


def test_arms_are_narrowed_and_widened():
    scenario = load_scenario({"arms": ["zstd+*", "plain", "gzip-1+lru", "zstd+lru"], "exclude_arms": ["*fs"]})
    assert scenario.arm_names == ["zstd+lru", "zstd+mru", "zstd+lfu", "zstd+rr", "plain", "gzip-1+lru"]


def test_features_tell_all_arms_apart():
    features = arm_features(load_scenario().arm_names)
    assert features.shape == (38, 10)
    assert len({tuple(row) for row in features}) == 38
    assert arm_features(["lru", "my own"]) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[cache]\nmemory_mb = 3",
            "unknown key cache.memory_mb; did you mean memory_mib. allowed: memory_mib, fs_mib",
        ),
        ("[cash]\n", "unknown key cash; did you mean cache"),
        ("[content.html]\nobject = 3", "unknown key content.html.object; did you mean objects"),
        ("[[schedule.stays]]\ncontent = 'html'\nsteps = 1\nstep = 2", "unknown key schedule.stays.1.step"),
        ("[cache]\nswap = 'hot'", "cache.swap = 'hot': it should be 'warm' or 'cold'"),
        ("[load]\nusers = 0", "load.users = '0': it should be greater than or equal to 1"),
        ("[load]\nusers = true", "load.users"),
        ("[load]\nrate = 50", 'rate has no effect unless mode = "open"'),
        ("[link]\nround_trip_ms = nan", "link.round_trip_ms"),
        ("link = 3", "link must be a table"),
        ("[levels]\ngzip = 10", "levels: gzip has no level 10; allowed: 1 to 9"),
        ("[levels]\nbrotli = 1", "no codec 'brotli'; allowed: gzip, deflate, zstd"),
        ("arms = ['lur']", "arms: there is no configuration 'lur'"),
        ("exclude_arms = ['*']", "leaves no arm"),
        ("reward = 'max'", "reward: 'max' is not allowed"),
        ("base = 'mobil'", "did you mean mobile"),
        ("plugins = ['absent.py']", "no plugin file"),
        ("[schedule]\nweights = {png = 1}", "no content 'png'; allowed: html"),
        ("[schedule]\nweights = {html = 0}", "at least one weight"),
        ("[schedule]\nstay_steps = [9, 3]", "schedule.stay_steps: give the smaller bound first"),
        ("[content.png]\nformat = 'jpg'", "content.png.objects is missing"),
        ("[content.png]\nformat = 'jpg'\nobjects = 1\nsize_kb = [1, 2]", "content.png is never played"),
        ("[content.'../x']\nformat = 'jpg'\nobjects = 1\nsize_kb = [1, 2]", "a content name has only"),
        ("[content.jpg]\nobjects = 100000\nsize_kb = [900, 900]", "more than the 8 GB allowed"),
        ("[cache\n", "line 1"),
    ],
)
def test_a_fault_names_the_key_and_what_is_allowed(tmp_path, text, message):
    with pytest.raises(ValueError, match=message) as raised:
        from_text(tmp_path, text)
    assert "\n" not in str(raised.value)


def _keys(table):
    return [
        key
        for name, value in table.items()
        for key in (name, *(_keys(value) if isinstance(value, dict) else ()))
    ]


KEYS = st.sampled_from(sorted({*_keys(load_scenario().model_dump()), "base", "mix"}))
VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(-2, 10**12), st.floats(), KEYS, st.text(max_size=3)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(settings=st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_settings_give_a_scenario_or_a_clear_error(settings):
    try:
        assert load_scenario(settings).workload().regimes
    except ValueError as error:
        assert str(error).startswith("scenario: ")
