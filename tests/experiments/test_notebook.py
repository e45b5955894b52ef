"""The docs' examples, as cells in a real notebook kernel."""

import ast
import random
import re
from pathlib import Path

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

DOCS = Path(__file__).parents[2] / "docs"
SMALLER = {
    r"steps=\d+": "steps=5",
    r"rounds=\d+": "rounds=2",
    r"seeds=\d+": "seeds=2, steps=600",
    r'"stretches": \d+': '"stretches": 1',
}


def examples(page, heading):
    section = (DOCS / page).read_text(encoding="utf-8").split(f"# {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


class Notebook:
    def __init__(self, folder):
        self.folder = folder
        self.manager, self.client = start_new_kernel(cwd=folder)

    def value(self, expression, after=""):
        reply = self.client.execute_interactive(
            after, user_expressions={"it": f"repr({expression})"}, timeout=120
        )["content"]
        found = reply["user_expressions"].get("it", reply)
        assert found["status"] == "ok", f"{found['ename']}: {found['evalue']}"
        return ast.literal_eval(ast.literal_eval(found["data"]["text/plain"]))

    def run_section(self, page, heading):
        """A block that opens with a file's name is saved, and the others are run."""
        for code in examples(page, heading):
            if file := re.match(r"# (\w+\.py)\n", code):
                (self.folder / file[1]).write_text(code)
                continue
            for pattern, smaller in SMALLER.items():
                code = re.sub(pattern, smaller, code)
            self.value("None", after=code)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    notebook = Notebook(tmp_path_factory.mktemp("notebook"))
    try:
        notebook.run_section("python.md", "Python")
        yield notebook
    finally:
        notebook.client.stop_channels()
        notebook.manager.shutdown_kernel()


def test_a_run_gives_frames_while_an_event_loop_is_running(notebook):
    assert notebook.value("asyncio.get_running_loop().is_running()", after="import asyncio")
    assert notebook.value("result.steps['failures'].tolist()") == [0] * 5


def test_your_own_adapter(notebook):
    notebook.value("None", after=examples("adapters.md", "Your own adapter")[0])
    notebook.run_section("python.md", "Write your own adapter")
    regrets = notebook.value("rivals.summary.set_index('adapter')['mean_regret_ms'].to_dict()")
    assert regrets["MyPolicy"] < regrets["random"] / 2
    assert notebook.value("live.steps['config'].nunique()") == 5


def test_your_own_cache_and_codec(notebook):
    notebook.run_section("python.md", "Add your own cache policy or codec")
    assert notebook.value("sorted(stages.table['config'])") == [
        "bzip+lru",
        "plain",
        "zstd+largest",
        "zstd+lru",
    ]
    assert notebook.value("stages.windows['failures'].max().item()") == 0


def test_your_own_site_and_log(notebook):
    rng = random.Random(0)
    (notebook.folder / "public").mkdir()
    for page in range(5):
        (notebook.folder / "public" / f"{page}.html").write_text("<p>some words</p>" * 3000)
    line = '192.0.2.1 - - [01/Jan/2026:00:{:02}:{:02} +0000] "GET /{}.html HTTP/1.1" 200 51000\n'
    lines = (line.format(*divmod(second, 60), rng.randrange(5)) for second in range(600))
    (notebook.folder / "access.log").write_text("".join(lines))
    notebook.run_section("python.md", "Find the best configuration for your own site and log")
    # Sending these pages raw takes 20 ms, and a miss takes 5.
    assert "+" in notebook.value("best.winners['fastest'].item()")


def test_the_loop_and_gymnasium(notebook):
    notebook.run_section("python.md", "One loop")
    assert notebook.value("seen.content") == "html"
    notebook.run_section("interfaces.md", "Gymnasium")
    assert notebook.value("(truncated, reward < 0)") == (True, True)


def test_a_dashboard_in_your_own_loop(notebook):
    notebook.run_section("dashboard.md", "In your own loop")
    assert notebook.value("board.url").startswith("http://127.0.0.1:")


def test_an_interrupted_cell_stops_its_processes_and_keeps_its_steps(notebook, eventually):
    kernel, steps = psutil.Process(notebook.manager.provisioner.pid), notebook.folder / "cut" / "steps.csv"
    before = set(kernel.children())
    notebook.client.execute("run('demo', out='cut')", stop_on_error=False)
    eventually(lambda: steps.exists() and steps.read_text().count("\n") > 3)
    notebook.manager.interrupt_kernel()
    assert (
        3
        <= notebook.value("len(Run('cut').steps)", after="from driftbed.analysis.run_report import Run")
        < 1400
    )
    assert set(kernel.children()) <= before
