"""The systems under test. Each is imported only when it is asked for."""

import importlib

from .base import TOP, Hits, System, files

__all__ = ["HYBRID_PEERS", "TOP", "Hits", "System", "files", "system"]

CLASSES = {
    "mnemolog": "ours.Mnemolog",
    "mnemolog-text": "ours.TextIn",
    "mnemolog-sharded": "ours.Sharded",
    "sqlite": "sqlite.Sqlite",
    "lance": "lance.Lance",
    "lance-ivf": "lance.IndexedLance",
    "zvec": "zvec.Zvec",
    "faiss": "faiss.Faiss",
    "chroma": "chroma.Chroma",
    "mem0": "mem0.Mem0",
}
HYBRID_PEERS = ["sqlite", "lance", "lance-ivf", "zvec"]
"""Those that search by words and by vectors."""


def system(kind: str) -> type[System]:
    module, name = CLASSES[kind].split(".")
    found: type[System] = getattr(importlib.import_module(f".{module}", __name__), name)
    return found
