"""The systems under test. Each is imported only when it is asked for."""

import importlib

from .base import TOP, Hits, System, files

__all__ = ["TOP", "Hits", "System", "files", "system"]

CLASSES = {
    "mnemolog": "ours.Mnemolog",
    "sqlite": "sqlite.Sqlite",
    "lance": "lance.Lance",
    "lance-ivf": "lance.IndexedLance",
    "chroma": "chroma.Chroma",
    "mem0": "mem0.Mem0",
}


def system(kind: str) -> type[System]:
    module, name = CLASSES[kind].split(".")
    found: type[System] = getattr(importlib.import_module(f".{module}", __name__), name)
    return found
