"""The local model, run by ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from backstory.core.embedding import model_files
from backstory.core.embedding.tokeniser import Tokeniser
from backstory.core.embedding.vectors import Vectors, normalised
from backstory.core.embedding.weights import Weights

MAX_TOKENS = 512
_MAX_CHARS = 8 * MAX_TOKENS
# XLM-RoBERTa numbers its tokens one above SentencePiece, apart from these, and its positions from 2.
_START, _END, _UNKNOWN, _FIRST_POSITION = 0, 2, 3, 2


class LocalModel:
    name = model_files.NAME
    related_cosine = 0.69
    is_calibrated = True

    def __init__(self, folder: Path, graph: Path) -> None:
        self._tokeniser = Tokeniser(folder / model_files.VOCABULARY, graph.with_suffix(".tokens"))
        self._weights = Weights(folder / model_files.WEIGHTS)
        self._positions = self._weights.get("embeddings.position_embeddings.weight")[_FIRST_POSITION:]
        self._session = _session(graph)

    def embed(self, texts: Sequence[str], *, threads: int = 0, is_query: bool = False) -> Vectors:
        if not texts:
            return np.empty((0, self._positions.shape[1]), np.float32)
        encoded = self._tokeniser.encode([text[:_MAX_CHARS] for text in texts])
        threads = min(threads or os.cpu_count() or 1, len(texts))
        if threads == 1:
            vectors = [self._vector(pieces) for pieces in encoded]
        else:
            with ThreadPoolExecutor(threads) as pool:
                vectors = list(pool.map(self._vector, encoded))
        self._weights.release()
        return normalised(vectors)

    def _vector(self, pieces: list[int]) -> Any:
        ids = [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces[: MAX_TOKENS - 2]), _END]
        tokens = self._weights.get("embeddings.word_embeddings.weight", ids) + self._positions[: len(ids)]
        return self._session.run(None, {"tokens": tokens[None]})[0][0, 0]


def _session(graph: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds report to Microsoft unless this is set first
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The graph is built as it should run. Optimising it doubles the time to load, and the fused layers are slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1  # a text to each thread is faster than all threads on one text
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    options.enable_cpu_mem_arena = False  # it would keep 20 MB that only loading and the longest text need
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
