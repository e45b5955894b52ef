"""Text as vectors, by all-MiniLM-L6-v2 on ONNX."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...adapter.policy import Floats
from ...server.disk import cache_folder

#: An ONNX export of sentence-transformers/all-MiniLM-L6-v2.
MODEL = "Xenova/all-MiniLM-L6-v2"
#: Where sentence-transformers cuts a text for this model.
MAX_TOKENS = 256
_FILES = ("onnx/model.onnx", "tokenizer.json")
#: No more than this can matter before the cut, and tokenising a whole book would be slow.
_MAX_CHARACTERS = 100 * MAX_TOKENS
#: Small batches of like length waste little on padding, and stay in the processor's cache.
_BATCH = 8


def optional(module: str) -> Any:
    """Import a package of the `routing` extra."""
    try:
        return import_module(module)
    except ImportError:
        raise ValueError(
            f"text embeddings and Parquet files need {module.partition('.')[0]}: install the `routing` extra, "
            "as in pip install '.[routing]'"
        ) from None


@cache
def _load(model: str) -> tuple[Any, Any]:
    # ONNX Runtime reports to its maker unless this is set before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime, tokenizers, hub = map(optional, ("onnxruntime", "tokenizers", "huggingface_hub"))
    try:
        network, vocabulary = (
            str(Path(model, name)) if Path(model).is_dir() else hub.hf_hub_download(model, name)
            for name in _FILES
        )
        options = runtime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = runtime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
    except Exception as error:  # The three libraries share no narrower class.
        raise OSError(
            f"cannot load the model {model} ({str(error).strip().partition(chr(10))[0]}); give --model a "
            f"folder with {' and '.join(_FILES)}, or give ready vectors"
        ) from error
    tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(MAX_TOKENS), tokenizers.Padding()
    return session, tokenizer.compile()


def embed(texts: Sequence[str], model: str = MODEL) -> Floats:
    """A row for each text: the mean of its tokens' vectors. `model` is a name on Hugging Face, or a folder."""
    session, tokenizer = _load(model)
    encoded = tokenizer.encode_batch([text[:_MAX_CHARACTERS] for text in texts])
    ids, mask = np.array([[each.ids, each.attention_mask] for each in encoded], dtype=np.int64).swapaxes(0, 1)
    offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    tokens = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})[0]
    return np.asarray((tokens * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True))


def _batches(texts: list[str], model: str) -> Iterator[list[str]]:
    tokenizer = _load(model)[1]
    texts = sorted(texts, key=lambda text: len(tokenizer.encode(text[:_MAX_CHARACTERS])))
    return (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))


def _identity(model: str) -> bytes:
    """A folder is known by its content, since that may change under one name."""
    network = Path(model, _FILES[0])
    return hashlib.sha256(network.read_bytes() if network.is_file() else model.encode()).digest()


def embed_cached(
    texts: Sequence[str], model: str = MODEL, progress: Callable[[int, int, str], None] = lambda *_: None
) -> Floats:
    """As `embed`, but a text is embedded once: its vector stays in the user's cache folder, under its hash."""
    path = cache_folder("embeddings") / "vectors-1.sqlite"
    identity = _identity(model)
    keys = {text: hashlib.sha256(identity + text.encode()).digest() for text in texts}
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            found = {
                text: vector
                for text, key in keys.items()
                for (vector,) in store.execute("SELECT vector FROM vectors WHERE key = ?", (key,))
            }
            missing = [text for text in keys if text not in found]
            for batch in _batches(missing, model) if missing else ():
                progress(len(found), len(keys), "embedding texts")
                found.update(zip(batch, map(bytes, embed(batch, model).astype("<f4").view("B")), strict=True))
                with store:
                    rows = [(keys[text], found[text]) for text in batch]
                    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    except sqlite3.Error as error:
        raise OSError(f"cannot use the cache of embeddings {path} ({error}); it is safe to delete") from None
    return np.array([np.frombuffer(found[text], "<f4") for text in texts], dtype=float)
