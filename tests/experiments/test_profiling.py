import shutil
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest

from driftbed.analysis.profile import oracle_ms
from driftbed.analysis.profile_report import Profile
from driftbed.analysis.table import BEST_TOLERANCE, load_table
from driftbed.experiments import load_scenario, profile, report, run
from driftbed.experiments.profile_plan import Plan
from driftbed.experiments.tables import SHIPPED_TABLE, mismatch, open_table


def test_a_profile_resumes_and_then_scores_runs_of_its_scenario_only(tiny, tmp_path):
    out, calls = tmp_path / "profile", []

    def interrupt(done, total, note):
        calls.append(note)
        if len(calls) == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        profile(tiny, rounds=4, out=out, progress=interrupt)
    begun = (out / "windows.csv").read_text()
    assert "incomplete (interrupted)" in report(out).read_text()
    with (out / "requests.csv").open("a") as requests:
        requests.write("3,pages,lru,0,/orphan,lru,1,9999,1,\n3,pages,lr")

    result = profile(tiny, rounds=4, out=out)
    assert (out / "windows.csv").read_text().startswith(begun)
    table = result.table.set_index(["content", "config"])
    assert list(table.index) == [
        (row, arm) for row in ("pages", "video") for arm in ("lru", "mru", "zstd", "plain")
    ]
    assert set(table["windows"]) == {4}
    assert set(table["requests"]) == {32}
    assert list(table["hit_rate"].round(1)) == [1, 1, 0, 0, 0, 0.9, 0, 0]
    assert table.loc[("video", "plain"), "wire_bytes"] == 10_000
    assert (table["ci_low_ms"] < table["mean_ms"]).all() and (table["server_cpu_ms"] > 0).all()
    assert (table["p50_ms"] <= table["p95_ms"]).all() and (table["p99_ms"] < 5000).all()
    # Medians, since one stall of the machine can reorder the means of so few windows.
    assert table.loc["video", "p50_ms"].idxmin() == "mru"
    assert result.best["video"][0] == table.loc["video", "mean_ms"].idxmin()
    assert (
        "0.1 MiB in memory" in result.conditions and "origin 12 ms; link 2 ms; disk 1 ms" in result.conditions
    )

    orders = {tuple(each["config"]) for _, each in result.windows.groupby(["round", "content"])}
    assert len(orders) > 4
    requests = result.folder.read("requests.csv").query("path != '/orphan'")
    assert (requests.groupby(["round", "content", "request"])["path"].nunique() == 1).all()

    live = run(tiny, adapter="fixed:zstd", out=tmp_path / "run", table=out)
    oracles = live.steps["content"].map(oracle_ms(result.windows.query("config != 'plain'")))
    means = live.steps["content"].map(table["mean_ms"].xs("zstd", level="config"))
    assert list(live.steps["regret_ms"]) == pytest.approx(list(means - oracles), abs=1e-2)
    assert list(live.steps["best"]) == list(means <= oracles * (1 + BEST_TOLERANCE))
    assert str(out) in live.folder.settings["scoring"]
    with pytest.raises(ValueError, match=r"another scenario \(differences: origin.latency_ms"):
        run(tiny | {"origin": {"latency_ms": 9, "megabytes_per_s": 0}}, out=tmp_path / "other", table=out)
    with pytest.raises(FileExistsError, match="other settings"):
        profile(tiny, seed=1, out=out)


def test_a_profile_runs_to_a_precision(tiny, tmp_path):
    tiny |= {
        "arms": ["mru"],
        "schedule": {"weights": {"video": 1}},
        "content": {"video": tiny["content"]["video"]},
    }
    tiny["origin"]["latency_ms"] = 40
    table = profile(tiny, precision=0.17, out=tmp_path).table.set_index("config")
    assert (table["ci_high_ms"] / table["mean_ms"] <= 1.171).all()
    assert 16 <= table.at["mru", "windows"] < 1000


def test_the_time_goes_to_noisy_cells_and_to_those_that_may_only_look_steady():
    plan = Plan([("x", name) for name in ("steady", "lucky", "noisy")], pd.DataFrame(), 0, None)
    windows = Counter()
    for number in range(40):
        for _, name in plan.cells(number):
            windows[name] += 1
            latency = 10 + 8 * (name == "noisy") * (number % 2)
            hit_rate = 0.9 * (name == "lucky")
            plan.add(
                {"round": number, "content": "x", "config": name, "latency_ms": latency, "hit_rate": hit_rate}
            )
    # After its first 4 or 16 rounds, a steady cell is measured once in each block of eight.
    assert (windows["noisy"], windows["lucky"]) == (40, 16 + 3)
    assert windows["steady"] in (4 + 4, 4 + 5)


def test_the_shipped_table_is_a_whole_profile_of_the_default_scenario(monkeypatch):
    table = open_table("default")
    assert table.mean_ms.shape == (4, 39)
    monkeypatch.setattr("driftbed.experiments.tables.hardware", lambda: table.profile.manifest["hardware"])
    assert mismatch(table, load_scenario()) is mismatch(table, load_scenario("demo")) is None
    assert "link.round_trip_ms" in mismatch(table, load_scenario("mobile"))
    odd_jpg = table.windows.query("content != 'jpg' or round % 2 == 1")
    assert "too few windows of jpg" in mismatch(replace(table, windows=odd_jpg), load_scenario())
    monkeypatch.setattr("driftbed.experiments.tables.hardware", dict)
    assert "other hardware" in mismatch(table, load_scenario())
    means = Profile(SHIPPED_TABLE).windows.groupby(["content", "config"])["latency_ms"].mean()
    assert means["jpg", "lru"] == pytest.approx(
        load_table(SHIPPED_TABLE).narrowed(("lru",)).mean_ms[3, 0], abs=1e-3
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"latency_ms", b"latency"),
        (b"round,", b"r,"),
        (b"\n0,", b"\nx,"),
        (b"\n0,", b"\n0.5,"),
        (b"\n1,", b"\n1,1,"),
        (b"html", b"\xff"),
    ],
)
def test_damaged_windows_are_named(old, new, tmp_path):
    windows = shutil.copytree(SHIPPED_TABLE, tmp_path / "table") / "windows.csv"
    windows.write_bytes(windows.read_bytes().replace(old, new, 1))
    with pytest.raises(ValueError, match=r"windows\.csv is damaged: .+$"):
        open_table(windows.parent)
