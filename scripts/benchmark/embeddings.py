"""Neighbours of real embeddings, beside faiss's flat search and its approximate HNSW.

A row whose data or model is not on this machine is left out: nothing is downloaded.
"""

import os
import re
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from scripts.benchmark import peers
from scripts.benchmark.harness import Case, Contender
from shiftod import kneighbors
from shiftod.core.arrays import Array

_MODEL, _MODEL_FILES = "Xenova/all-MiniLM-L6-v2", ("tokenizer.json", "onnx/model_quantized.onnx")
_MOST_TEXTS, _TEXTS_AT_ONCE, _MOST_TOKENS = 12_000, 64, 24


def _docstring_lines() -> list[str]:
    """The first lines of docstrings in the installed NumPy, SciPy, scikit-learn, pandas and Numba."""
    site = Path(sysconfig.get_path("purelib"))
    paths = [path for name in ("numpy", "scipy", "sklearn", "pandas", "numba") for path in (site / name).rglob("*.py")]
    lines = {line for path in paths for line in re.findall(r':\n +r?"""\s*(\w[^"\n]+)', path.read_text("utf-8"))}
    return [str(line) for line in np.random.default_rng(0).permutation(sorted(lines))[:_MOST_TEXTS]]


@cache
def _embed_texts(tokenizer_path: str, model_path: str) -> Array:
    """Embed each text as the mean of its tokens' vectors. Texts of one length go together, so none is padded."""
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer, Truncation

    settings = Tokenizer.from_file(tokenizer_path)
    settings.padding, settings.truncation = None, Truncation(max_length=_MOST_TOKENS)
    tokenizer, model = settings.compile(), InferenceSession(model_path)
    tokens, vectors = [tokenizer.encode(text).ids for text in _docstring_lines()], []
    for length in sorted(set(map(len, tokens))):
        alike = np.array([ids for ids in tokens if len(ids) == length])
        for ids in np.array_split(alike, -(-len(alike) // _TEXTS_AT_ONCE)):
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors.append(model.run(None, given)[0].mean(axis=1))
    return np.vstack(vectors)


def _inputs() -> Iterator[tuple[str, Callable[[], Array]]]:
    if paths := sorted(Path(os.environ.get("SHIFTOD_DATA", ""), "embeddings").glob("*.npz")):
        yield f"ResNet-18 vectors of {len(paths)} image sets", lambda: np.vstack([np.load(path)["X"] for path in paths])
    try:
        import onnxruntime  # noqa: F401
        from huggingface_hub import try_to_load_from_cache
        from tokenizers import Truncation  # noqa: F401
    except ImportError:
        return
    files = [try_to_load_from_cache(_MODEL, name) for name in _MODEL_FILES]
    if all(isinstance(file, str) for file in files):
        yield "MiniLM vectors of docstrings", partial(_embed_texts, *files)


def cases() -> Iterator[Case]:
    for source in _inputs():
        for metric in "euclidean", "cosine":
            ours = Contender(partial(kneighbors, k=30, metric=metric))
            for name, search, target in ("flat", peers.faiss_flat, 6), ("HNSW", peers.faiss_hnsw, 1):
                peer = {f"faiss {name}": Contender(partial(search, k=30, metric=metric))}
                yield Case(f"kneighbors, {metric}, beside {name}", *source, ours, peer, target, avx2_target=target)
