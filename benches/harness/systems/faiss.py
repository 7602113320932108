"""Faiss's HNSW graph. It is an index in memory and not a database, so it is only searched."""

import json
from collections.abc import Sequence
from pathlib import Path

import faiss

from ..datasets import Turn
from ..encoder import WIDTH, Vectors
from .base import TOP, Hits, System

# Just enough for 0.98 of the exact top ten among 100,000.
LINKS, BUILD_CANDIDATES, SEARCH_CANDIDATES = 24, 200, 32


class Faiss(System):
    package = "faiss-cpu"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._graph, self._texts = folder / "graph", folder / "texts.json"
        self._hits: Hits = []
        if self._graph.exists():
            self._index = faiss.read_index(str(self._graph))
            self._hits = [(key, text) for key, text in json.loads(self._texts.read_text())]
        else:
            self._index = faiss.IndexHNSWFlat(WIDTH, LINKS, faiss.METRIC_INNER_PRODUCT)
        self._index.hnsw.efConstruction = BUILD_CANDIDATES
        self._index.hnsw.efSearch = SEARCH_CANDIDATES

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        self._index.add(vectors)
        self._hits += [(turn.key, turn.spoken) for turn in turns]
        faiss.write_index(self._index, str(self._graph))
        self._texts.write_text(json.dumps(self._hits))

    def add(self, turn: Turn, vector: Vectors) -> None:
        raise NotImplementedError("Faiss makes a write durable only by saving the whole index")

    def search(self, query: str, vector: Vectors) -> Hits:
        _, rows = self._index.search(vector[None], TOP)
        return [self._hits[row] for row in rows[0].tolist() if row >= 0]

    def erase(self, key: str) -> None:
        raise NotImplementedError("Faiss cannot delete from an HNSW graph")

    def close(self) -> None:
        del self._index
