"""Chroma, embedded. It ranks by vector alone, on an HNSW graph."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chromadb

from ..datasets import Turn
from ..encoder import Vectors
from .base import TOP, Hits, System, fields


class Chroma(System):
    package = "chromadb"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        settings = chromadb.Settings(anonymized_telemetry=False)
        self._client: Any = chromadb.PersistentClient(folder, settings)
        self._turns = self._client.get_or_create_collection("turns", embedding_function=None)

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        step = self._client.get_max_batch_size()
        for at in range(0, len(turns), step):
            self._add(turns[at : at + step], vectors[at : at + step])

    def add(self, turn: Turn, vector: Vectors) -> None:
        self._add([turn], vector[None])

    def search(self, query: str, vector: Vectors) -> Hits:
        found = self._turns.query(vector[None], n_results=TOP, include=["documents"])
        return list(zip(found["ids"][0], found["documents"][0], strict=True))

    def erase(self, key: str) -> None:
        self._turns.delete([key])

    def close(self) -> None:
        self._client.close()

    def _add(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        self._turns.add(
            ids=[turn.key for turn in turns],
            embeddings=vectors,
            metadatas=[fields(turn) for turn in turns],
            documents=[turn.spoken for turn in turns],
        )
