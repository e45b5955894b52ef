from concurrent.futures import ThreadPoolExecutor

import pytest

from driftbed.experiments import compare, reproduce
from driftbed.experiments.reproduction.evidence import Evidence


def test_a_part_of_the_papers_is_run_checked_and_drawn(tmp_path):
    with ThreadPoolExecutor(1) as executor:
        result = reproduce(quick=True, seeds=2, only=["damas"], out=tmp_path, executor=executor)
    checked = result.claims[result.claims["verdict"] != "not run"]
    assert checked["where"].tolist() == ["DAMAS Fig. 1a", "DAMAS Fig. 1a", "DAMAS Fig. 1b"]
    assert (checked["value"] > 0).all()
    assert result.answer in (tmp_path / "report.html").read_text()
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["damas-figure-1-default.pdf"]


def test_the_start_of_a_long_suite_scores_as_the_short_suite_does(tmp_path):
    with ThreadPoolExecutor(1) as executor:
        options = {"seeds": 1, "executor": executor, "report": False}
        compare("m-ucb", suite="regimes-6", out=tmp_path / "regimes", **options)
        short = compare("m-ucb", suite="regimes-3", out=tmp_path / "short", **options)
    for score in ("mean_regret_ms", "detection_delay"):
        cut = Evidence(tmp_path).scores("regimes", score)["m-ucb"][3, 0]
        assert cut == pytest.approx(short.by_seed(score)["m-ucb"][0])


@pytest.mark.parametrize(
    ("options", "message"), [({"only": ["mixd"]}, "mixed"), ({"seeds": 1}, "at least 2")]
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        reproduce(out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
