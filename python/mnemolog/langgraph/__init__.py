"""mnemolog as LangGraph's store, its checkpointer, and its agents' memory."""

from ._hooks import Hooks
from ._saver import Saver
from ._store import Store

__all__ = ["Hooks", "Saver", "Store"]
