import inspect
import json

import pytest
from click.testing import CliRunner

from driftbed import experiments
from driftbed.cli import main


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "name"), [("configs", "zstd+lru"), ("adapters", "la-mas"), ("scenarios", "mobile")]
)
def test_listings(command, name):
    names = [item["name"] for item in json.loads(invoke(command, "--json").stdout)]
    assert name in names
    assert [line.split()[0] for line in invoke(command).stdout.splitlines()] == names


def test_a_run_prints_what_was_learned_and_is_never_overwritten(tiny, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps({"settings": {"scenario": tiny}}))
    arguments = ("run", tmp_path / "old.json", "--adapter", "fixed:mru", "--out", tmp_path / "out")
    lines = invoke(*arguments).stdout.splitlines()
    assert [(line.split()[0], line.split()[3]) for line in lines[1:3]] == [("pages", "mru"), ("video", "mru")]
    assert lines[-1] == f"Report: {tmp_path / 'out' / 'report.html'}"
    steps = (tmp_path / "out" / "steps.csv").read_bytes()
    assert "never overwritten" in invoke(*arguments).stderr
    assert (tmp_path / "out" / "steps.csv").read_bytes() == steps


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "mobil"], "did you mean mobile?"),
        (["run", "--adapter", "fixed:lur"], "no configuration 'lur'"),
        (["profile", "--precision", "5"], "such as 0.05"),
        (["report", "."], "holds no driftbed results"),
        (["serve", "--root", "absent"], "the root absent is not a folder"),
        (["serve", "--root", ".", "--state", "kept"], "needs an adapter"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke(*arguments)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, message in line) == (1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["run", "profile", "compare", "reproduce", "route", "serve"])
def test_a_command_has_the_defaults_of_its_call(name):
    given = main.commands[name].make_context(name, [], resilient_parsing=True).params
    call = inspect.signature(getattr(experiments, name)).parameters
    shared = [key for key, value in given.items() if value and key in call and key != "adapters"]
    assert shared
    assert {key: given[key] for key in shared} == {key: call[key].default for key in shared}


POLICY = """
import numpy as np
from driftbed.adapter import Policy
class Mine(Policy):
    def select(self, context=None): return np.stack([np.ones(2), np.ones(3)])
    def update(self, arm, reward, context=None): pass
"""


@pytest.mark.parametrize(
    ("code", "arguments", "place"),
    [
        (POLICY, "run tiny.json --adapter mine.py:Mine", "same shape (mine.py, line 5)"),
        (POLICY, "compare --suite damas --seeds 1 --jobs 1 --adapters mine.py:Mine", "(mine.py, line 5)"),
        (POLICY.replace("np.stack", "stack"), "run tiny.json --adapter mine.py:Mine", "(mine.py, line 5)"),
        ("\nclass Mine(:", "run --adapter mine.py:Mine", "mine.py, line 2: SyntaxError"),
        ("\nimport absent", "run plugin.toml", "No module named 'absent' (mine.py, line 2)"),
        ("\nclass Mine(:", "run plugin.toml", "(mine.py, line 2)"),
    ],
)
def test_a_fault_in_a_users_code_names_its_line(code, arguments, place, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "plugin.toml").write_text("plugins = ['mine.py']")
    (tmp_path / "tiny.json").write_text(json.dumps({"settings": {"scenario": tiny}}))
    result = invoke(*arguments.split())
    assert (result.exit_code, place in result.stderr.splitlines()[-1]) == (1, True)
