"""all-MiniLM-L6-v2's vectors, which the table learns to imitate."""

import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

WIDTH = 384
CLS, SEP = 101, 102
MAX_TOKENS = 254


def download(name: str) -> str:
    revision = "751bff37182d3f1213fa05d7196b954e230abad9"
    return str(hf_hub_download("Xenova/all-MiniLM-L6-v2", name, revision=revision))


def load_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.post_processor = None
    return tokenizer


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def embed(texts: list[list[int]], cache: Path) -> Floats:
    """Unit vectors for lists of at most MAX_TOKENS ids, kept in `cache` for the next run."""
    path = cache / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The quantized graph is twice as fast, and its errors are far below the table's own.
        session = onnxruntime.InferenceSession(download("onnx/model_quantized.onnx"), options)
        by_length = defaultdict(list)
        for place, text in enumerate(texts):
            by_length[len(text)].append(place)
        vectors = np.zeros((len(texts), WIDTH), np.float32)
        for length, places in by_length.items():
            step = 1 + 256 // (length + 2)
            for start in range(0, len(places), step):
                batch = places[start : start + step]
                ids = np.array([[CLS, *texts[place], SEP] for place in batch])
                inputs = {
                    "input_ids": ids,
                    "attention_mask": ids * 0 + 1,
                    "token_type_ids": ids * 0,
                }
                vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
        np.save(path, unit(vectors).astype(np.float16))
    return np.asarray(np.load(path), np.float32)
