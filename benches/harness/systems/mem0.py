"""mem0 on local Qdrant, with no chat model. Without its extras it ranks by vector alone."""

from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

from mem0 import Memory
from mem0.utils.factory import EmbedderFactory, LlmFactory

from ..datasets import Turn
from ..encoder import WIDTH, Vectors
from .base import TOP, Hits, System, fields


class Supplied:
    """mem0 takes no vector in a call, so its embedder hands over the one that was set last."""

    vector: Vectors

    def embed(self, text: str, action: str | None = None) -> list[float]:
        return list(self.vector.tolist())


class Mem0(System):
    package = "mem0ai"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._embedder = Supplied()
        qdrant = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": WIDTH}
        config = {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": str(folder / "history.db"),
        }
        # No client of a hosted model is ever made.
        with (
            patch.object(EmbedderFactory, "create", return_value=self._embedder),
            patch.object(LlmFactory, "create", return_value=None),
        ):
            self._memory = Memory.from_config(config)

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        for turn, vector in zip(turns, vectors, strict=True):
            self.add(turn, vector)

    def add(self, turn: Turn, vector: Vectors) -> None:
        self._embedder.vector = vector
        metadata = {"key": turn.key, **fields(turn)}
        self._memory.add(turn.spoken, user_id="ana", metadata=metadata, infer=False)

    def search(self, query: str, vector: Vectors) -> Hits:
        self._embedder.vector = vector
        found = self._memory.search(query, filters={"user_id": "ana"}, top_k=TOP)["results"]
        return [(hit["metadata"]["key"], hit["memory"]) for hit in found]

    def erase(self, key: str) -> None:
        (memory,) = self._memory.get_all(filters={"user_id": "ana", "key": key})["results"]
        self._memory.delete(memory["id"])

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.db.close()
