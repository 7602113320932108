"""The built-in model under onnxruntime: the source of every vector, and a peer for our runtime."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

WIDTH = 384
MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class Encoder:
    def __init__(self, threads: int = 0) -> None:
        """With no `threads`, onnxruntime uses every core."""
        self._tokenizer = Tokenizer.from_file(
            hf_hub_download(MODEL, "tokenizer.json", revision=REVISION)
        )
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        graph = hf_hub_download(MODEL, "onnx/model.onnx", revision=REVISION)
        self._session = onnxruntime.InferenceSession(graph, options)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Runs texts of one length together, so that no time goes on padding."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        by_length = defaultdict(list)
        for place, ids in enumerate(tokens):
            by_length[len(ids)].append(place)
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for length, places in by_length.items():
            step = max(1, 512 // length)
            for run in (places[at : at + step] for at in range(0, len(places), step)):
                batch = np.array([tokens[place] for place in run])
                inputs = {
                    "input_ids": batch,
                    "attention_mask": np.ones_like(batch),
                    "token_type_ids": np.zeros_like(batch),
                }
                vectors[run] = self._session.run(None, inputs)[0].mean(axis=1)
        return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def cached_vectors(texts: Sequence[str], work: Path) -> Vectors:
    """Embeds in pieces that are kept, so that an interrupted run goes on where it stopped."""
    (work / "vectors").mkdir(parents=True, exist_ok=True)
    encoder = None
    pieces = []
    for start in range(0, len(texts), 2500):
        piece = texts[start : start + 2500]
        path = work / "vectors" / f"{hashlib.sha256(repr(piece).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            encoder = encoder or Encoder(threads=1)
            np.save(path.with_suffix(".partial.npy"), encoder.embed(piece))
            path.with_suffix(".partial.npy").rename(path)
        pieces.append(np.load(path))
    return np.concatenate(pieces)
