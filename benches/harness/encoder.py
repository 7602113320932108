"""all-MiniLM-L6-v2 under onnxruntime: the peers' embedder, and the source of supplied vectors."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .timing import Call, race

Vectors = NDArray[np.float32]

WIDTH = 384
MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
PIECE = 2500


class Encoder:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._tokenizer = Tokenizer.from_file(
            hf_hub_download(MODEL, "tokenizer.json", revision=REVISION)
        )
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Its threads spin between operators. After a call, that would slow the search that follows.
        options.add_session_config_entry("session.force_spinning_stop", "1")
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
                vectors[run] = self._run([tokens[place] for place in run])
        return vectors

    def embed_one(self, text: str) -> Vectors:
        return self._run([self._tokenizer.encode(text).ids]).ravel()

    def _run(self, tokens: list[list[int]]) -> Vectors:
        batch = np.array(tokens)
        inputs = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.zeros_like(batch),
        }
        return unit(self._session.run(None, inputs)[0].mean(axis=1))


def fastest_encoder(texts: Sequence[str]) -> Encoder:
    """On one thread or on every core, whichever embeds single texts sooner here."""

    def embedding(encoder: Encoder) -> Call:
        return lambda nth: encoder.embed_one(texts[nth % len(texts)])

    encoders = [Encoder(threads) for threads in {1, os.cpu_count() or 1}]
    times = race({encoder: embedding(encoder) for encoder in encoders}, 60, warm_up=5)
    return min(encoders, key=lambda encoder: times[encoder]["median_ms"])


def unit(vectors: Vectors) -> Vectors:
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def cached_vectors(texts: Sequence[str], work: Path) -> Vectors:
    """Embeds in pieces that are kept, so that an interrupted run goes on where it stopped."""
    (work / "vectors").mkdir(parents=True, exist_ok=True)
    encoder = None
    pieces = []
    for start in range(0, len(texts), PIECE):
        piece = texts[start : start + PIECE]
        path = work / "vectors" / f"{hashlib.sha256(repr(piece).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            encoder = encoder or Encoder(threads=1)
            np.save(path.with_suffix(".partial.npy"), encoder.embed(piece))
            path.with_suffix(".partial.npy").rename(path)
        pieces.append(np.load(path))
    return np.concatenate(pieces)
