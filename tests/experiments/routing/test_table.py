import csv
import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftbed.experiments.routing.table import read_table

PLAIN = "id,topic,prompt,small,large\n1,art,Why?,0.25,1\n2,law,How?,0,0.5\n"
SCORES = [[0.25, 1], [0, 0.5]]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="tasks.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table([tmp_path / name], **options)

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-16"),
        f"```csv\n{PLAIN}```\n".replace("0.5", "\uff10\uff0e\uff15"),
        "My tasks\n\n Question ;small;large\r\nWhy?;0,25;1,000\r\n# checked\r\nHow?;0;,5\r\nMean;0,1;0,7\r\n",
        "query\tsmall\tlarge\nWhy?\t25%\tTRUE\nHow?\tfalse\t50 %\n",
        ",prompt,small,large,\n0,Why?,0.25,1,\n1,How?,0,5e-1,\n",
        "prompt,small.score,small.num_tokens,large.score,x\nWhy?,0.25,9,1,1\nHow?,0,8,0.5,1\n",
        "prompt,small,large\nWhy?,\"{\"\"score\"\": 0.25}\",{'score': 1}\nHow?,{'score': 0},{'score': 0.5}\n",
    ],
)
def test_the_same_table_in_other_spellings(read, content):
    table = read(content)
    assert (table.agents, table.texts, table.scores.tolist()) == (
        ["small", "large"],
        ["Why?", "How?"],
        SCORES,
    )


def test_gzip_long_prompts_and_markdown_headings(read):
    table = read(
        gzip.compress(f"prompt,a,b\n# Title,TRUE,no\n{'x' * 200_000},0,1\n".encode()), "tasks.csv.gz"
    )
    assert (table.texts[0], len(table.texts[1])) == ("# Title", 200_000)
    with pytest.raises(ValueError, match="not a readable table"):
        read(gzip.compress(PLAIN.encode())[:-12], "cut.csv.gz")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(st.text('ab ,;"\n#\u00e9', min_size=1), st.floats(0, 1), st.floats(0, 1)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, separator):
    rows, path = (
        [(f"{text}.".strip(), *scores) for text, *scores in rows],
        tmp_path_factory.mktemp("t") / "t.csv",
    )
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("prompt", "a", "b"), *rows])
    table = read_table([path])
    assert [(text, *scores) for text, scores in zip(table.texts, table.scores, strict=True)] == rows


def test_sprouts_layout_in_parquet_shards(tmp_path):
    pytest.importorskip("pyarrow", reason="Parquet needs the routing extra")
    for shard, scores in enumerate([(0.25, 1.0), (None, 0.5)]):
        answers = [{"judge_response": "fine", "num_input_tokens": 7, "score": score} for score in scores]
        row = {"key": "k", "dataset": "d", "dataset_idx": 1, "prompt": f"Task {shard}", "golden_answer": "1"}
        row |= dict(zip(["llama-3.1", "gpt"], answers, strict=True))
        pd.DataFrame([row]).to_parquet(tmp_path / f"{shard}.parquet")
    table = read_table(paths := sorted(tmp_path.iterdir()))
    assert (table.agents, table.texts, table.scores.tolist()) == (
        ["llama-3.1", "gpt"],
        ["Task 0", "Task 1"],
        SCORES,
    )
    with pytest.raises(ValueError, match=r"1\.parquet, row 1: llama-3\.1 has no score"):
        read_table(paths, missing="error")

    pd.DataFrame({"embedding": [[0.5, -1], [0, 1]], "a": [True, False], "b": [0, 1]}).to_parquet(paths[0])
    assert read_table(paths[:1]).vectors.tolist() == [[0.5, -1], [0, 1]]
    with pytest.raises(ValueError, match=r"only one of .* has the column"):
        read_table(paths)
    paths[0].write_text(PLAIN)
    with pytest.raises(ValueError, match="not a readable Parquet file"):
        read_table(paths)


def test_parquet_without_the_extra_names_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[routing\]'"):
        read("", "tasks.parquet")


@pytest.mark.parametrize(
    "content", ['embedding,a,b\n"[0.5, -1]",1,0\n[0 1],0,1\n', "emb_10,emb_2,a,b\n-1,0.5,1,0\n1,0,0,1\n"]
)
def test_ready_vectors_in_the_table(read, content):
    table = read(content)
    assert (table.agents, table.texts, table.vectors.tolist()) == (["a", "b"], None, [[0.5, -1], [0, 1]])


def test_a_missing_score_is_zero_or_an_absence_and_is_always_told(read):
    content = PLAIN.replace("0.25", "N/A")
    zero, absent = read(content), read(content, missing="absent")
    assert zero.scores[0, 0] == 0 and np.isnan(absent.scores[0, 0])
    assert "1 of 4" in zero.notes[-1] and "line 2: small" in absent.notes[-1]


def test_columns_can_be_named(read):
    table = read("ask,a,b,seconds\nWhy?,1,0,12\n", text="ask", agents=["b", "a"])
    assert (table.agents, table.scores.tolist()) == (["b", "a"], [[0, 1]])


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (PLAIN.replace("0.5", "1.5"), {}, r"tasks\.csv, line 3: large has '1\.5', and a score must be"),
        (PLAIN.replace("0.5", "-inf"), {}, "line 3: large has '-inf'"),
        (PLAIN.replace("0.25", "good"), {}, "line 2: small has 'good'"),
        (PLAIN.replace("0.25", ""), {"missing": "error"}, "line 2: small has no score"),
        (PLAIN.replace("0.25,1", ","), {"missing": "absent"}, "line 2: no agent has a score"),
        (PLAIN.replace("Why?", ""), {}, "line 2: the task has no text"),
        (PLAIN.replace("Why?", "Why, then?"), {}, "line 2: there are more cells"),
        (PLAIN.replace(",0.5", ""), {}, "line 3: there are 4 cells for 5 columns"),
        (PLAIN.replace("large", "small"), {}, "two columns called 'small'"),
        (PLAIN.replace("prompt", "ask"), {}, "name it with --text"),
        (PLAIN, {"agents": ["smal", "large"]}, "did you mean 'small'"),
        (PLAIN.splitlines()[0], {}, "has 0 tasks"),
        ("prompt,model,score\nWhy?,a,1\n", {}, "two or more agents"),
        ("vector,a,b\n[1 0],1,0\n[1],0,1\n", {}, "line 3: the vector has 1 values"),
        ("vector,a,b\n[1 x],1,0\n", {}, "line 2: the task's vector has a value that is no number"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        read(content, **options)
