"""The real server, real Locust and real adapters together."""

import asyncio
import json
from urllib.parse import urlsplit

import psutil
import pytest

from driftbed.experiments import Deployment, LiveEnvironment, load_scenario, run

PLUGIN = """
import bz2
from driftbed.server import Codec, Directory

print("a plugin may print")

class Bzip(Codec):
    name, levels, default_level = "bzip", range(1, 10), 1
    def compressor(self):
        return bz2.BZ2Compressor(self.level)
    def decompress(self, data):
        return bz2.decompress(data)

class Lossy(Bzip):
    name = "lossy"
    def compress(self, data):
        return bz2.compress(data[1:])

class Largest(Directory):
    name = "largest"
    def victim(self):
        return max(self, key=lambda key: self[key].size)
"""


def test_la_mas_learns_each_contents_best_configuration(tiny, tmp_path):
    tiny["arms"] = ["mru", "fs", "zstd"]
    tiny["cache"] |= {"memory_mib": 0.05, "fs_access_ms": 15, "fs_mib": 0.5}
    tiny["origin"]["latency_ms"] = 50
    # A video fits on the disk only.
    tiny["content"]["video"] |= {"objects": 4, "size_kb": [60, 60]}
    tiny["schedule"]["stays"] = [{"content": "pages", "steps": 40}, {"content": "video", "steps": 40}]
    # UCB never returns to an arm whose first mean a stall has spoilt. A stall delays one request of each
    # user, which leaves the median alone.
    tiny["load"]["users"], tiny["reward"] = 2, "p50"
    result = run(tiny, adapter="la-mas[tau=6;m=2;noise=2]", steps=80, seed=1, out=tmp_path, report=False)

    assert dict(result.learned[["content", "settled_on"]].to_numpy()) == {"pages": "mru", "video": "fs"}
    assert result.steps["changes"].iloc[-1] > result.steps["changes"].iloc[39]


def test_a_run_records_every_request_and_its_conditions(tiny, tmp_path):
    result = run(tiny, steps=40, seed=1, out=tmp_path)
    assert list(result.steps["step"]) == list(range(40))
    assert result.steps["failures"].sum() == 0

    by_step = result.requests.groupby("step")
    assert (by_step.size() == 8).all()
    assert list(by_step["latency_ms"].mean()) == pytest.approx(list(result.steps["latency_ms"]), abs=1e-5)
    assert list(by_step["wire_bytes"].sum()) == list(result.steps["wire_bytes"])
    assert [set(served) for _, served in by_step["served_by"]] == [{name} for name in result.steps["config"]]
    assert result.requests.loc[result.requests["hit"] == 0, "latency_ms"].median() > 12 + 2
    assert result.requests["latency_ms"].nunique() > 310

    manifest = json.loads((tmp_path / "run.json").read_text())
    assert (manifest["format"], manifest["status"], manifest["settings"]["seed"]) == (1, "complete", 1)
    assert manifest["packages"]["locust"] and manifest["hardware"]["cores"]
    assert load_scenario(tmp_path / "run.json") == load_scenario(tiny)
    assert "data:image/png" in (tmp_path / "report.html").read_text()
    assert result.steps["regret_ms"].isna().all()
    assert "another scenario" in manifest["settings"]["scoring"]


@pytest.mark.parametrize("workers", [0, 2])
def test_the_first_window_pays_for_no_connection(tiny, workers):
    with LiveEnvironment(tiny, deployment=Deployment(workers=workers)) as live:
        server, port = psutil.Process(live.testbed.server.pid), urlsplit(live.testbed.url).port

        def clients():
            return {each.raddr for each in server.net_connections() if each.raddr and each.laddr.port == port}

        before = clients()
        first = live.step(0).details["measurement"]
        assert clients() == before
    assert len(before) == tiny["load"]["users"]
    assert (first.server.requests, first.server.hits) == (8, 8)


def test_adapters_get_the_same_requests_even_inside_a_running_event_loop(tiny, tmp_path):
    async def as_in_a_notebook(adapter, name):
        return run(tiny | {"reward": "p75"}, adapter=adapter, seed=3, out=tmp_path / name, report=False)

    plain, other = (
        asyncio.run(as_in_a_notebook("fixed:plain", "a")),
        asyncio.run(as_in_a_notebook("random", "b")),
    )
    assert list(plain.requests["path"]) == list(other.requests["path"])
    assert set(plain.steps["config"]) == {"plain"}
    assert set(plain.requests.loc[plain.requests["step"] >= 10, "wire_bytes"]) == {10_000}
    quartiles = other.requests.groupby("step")["latency_ms"].quantile(0.75)
    assert list(other.steps["latency_ms"]) == pytest.approx(list(quartiles), abs=1e-5)


def test_damas_is_pretrained_on_a_short_measurement(tiny, tmp_path):
    result = run(tiny, adapter="damas", steps=4, out=tmp_path, report=False)
    assert len(result.folder.read("pretraining.csv")) == 3 * 3 * 2
    assert "zstd" not in set(result.steps["config"])


def test_a_users_stages_work_and_a_broken_one_never_looks_fast(tiny, tmp_path):
    (tmp_path / "stages.py").write_text(PLUGIN)
    tiny |= {"plugins": [str(tmp_path / "stages.py")], "arms": ["bzip+largest", "lossy+lru"]}
    with LiveEnvironment(tiny) as environment:
        good, broken = environment.step(0), environment.step(1)
    assert {(each.error, each.hit) for each in good.details["measurement"].outcome.samples} == {("", True)}
    assert {each.error for each in broken.details["measurement"].outcome.samples} == {"wrong body"}
    assert broken.latency_ms == 5000

    assert len(load_scenario().arm_names) == 38
    with pytest.raises(ValueError, match="name that in plugins"):
        load_scenario({"arms": ["bzip"]})
    before = load_scenario(tiny).conditions()
    (tmp_path / "stages.py").write_text(PLUGIN.replace("max(", "min("))
    assert load_scenario(tiny).conditions() != before


def test_a_request_that_takes_too_long_is_charged_the_timeout(tiny, tmp_path):
    tiny["origin"]["latency_ms"] = 3000
    tiny["load"]["timeout_s"] = 0.05
    result = run(tiny, adapter="fixed:zstd", steps=2, out=tmp_path, report=False)
    assert list(result.steps["latency_ms"]) == [50, 50]
    assert set(result.requests["error"]) == {"timed out"}
    assert "16 of 16 requests failed" in result.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapter": "la-mass"}, "la-mas"),
        ({"steps": 0}, "steps must be"),
        ({"table": "default"}, "another scenario"),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(tiny, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        run(tiny, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
