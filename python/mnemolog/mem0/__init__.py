"""mem0's `Memory`, kept in mnemolog: `from mnemolog.mem0 import Memory`."""

from ._memory import AsyncMemory, Memory

__all__ = ["AsyncMemory", "Memory"]
