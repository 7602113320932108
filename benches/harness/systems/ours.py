"""mnemolog through its Python package, with its default settings."""

from collections.abc import Sequence
from pathlib import Path

import mnemolog
from mnemolog import _native
from mnemolog.results import Memory
from mnemolog.types import Filters, NewEpisode

from ..datasets import Turn
from ..encoder import Vectors
from .base import TOP, Hits, System

BATCH = 1000
SHARDS = 100
"""In a load of a million, each memory is labelled with one of these, for a 1% filter."""


class Mnemolog(System):
    package = "mnemolog"

    @classmethod
    def build(cls) -> str:
        return str(Path(_native.__file__).stat().st_mtime_ns)

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._store = mnemolog.Store(folder)
        self.user = self._store.user("ana")

    def load(self, turns: Sequence[Turn], vectors: Vectors | None) -> None:
        for start in range(0, len(turns), BATCH):
            episodes = [_episode(turn) for turn in turns[start : start + BATCH]]
            if len(turns) >= 1_000_000:
                for row, episode in enumerate(episodes, start):
                    episode["metadata"] = {"shard": row % SHARDS}
            supplied = None if vectors is None else vectors[start : start + BATCH]
            self.user.remember_many(episodes, vectors=supplied)

    def load_only(self, turns: Sequence[Turn], vectors: Vectors | None) -> None:
        self._store.set_policy(automatic=False)
        self.load(turns, vectors)
        self.user.upkeep()

    def settle(self) -> None:
        self.user.upkeep()

    def add(self, turn: Turn, vector: Vectors) -> None:
        episode = _episode(turn)
        episode["vector"] = vector
        self.user.remember(**episode)

    def search(self, query: str, vector: Vectors | None, shard: int | None = None) -> Hits:
        return _hits(self.user.recall(query, vector=vector, limit=TOP, **_only(shard)))

    def episodes(self, query: str, vector: Vectors) -> Hits:
        """Leaves out the facts that were learned, since only turns count as evidence."""
        return _hits(self.user.recall(query, vector=vector, limit=TOP, kind="episode"))

    def nearest(self, vector: Vectors, exact: bool = False, shard: int | None = None) -> Hits:
        filters = _only(shard)
        filters["kind"] = "episode"
        return _hits(
            self.user.recall(
                "", vector=vector, limit=TOP, ranking="vectors_only", exact=exact, **filters
            )
        )

    def erase(self, key: str) -> None:
        self.user.forget(key=key)

    def close(self) -> None:
        self._store.close()


def _episode(turn: Turn) -> NewEpisode:
    episode: NewEpisode = {"key": turn.key, "session": turn.session, "at": turn.at}
    episode["role"] = "user" if turn.role == "user" else "assistant"
    episode["text"] = turn.text
    if turn.speaker:
        episode["speaker"] = turn.speaker
    return episode


def _only(shard: int | None) -> Filters:
    return {} if shard is None else {"metadata": {"shard": shard}}


def _hits(found: Sequence[Memory]) -> Hits:
    return [(hit.key or "", hit.text) for hit in found]
