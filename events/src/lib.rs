//! Internal to mnemolog: the vocabulary of memories, with its validation and encoding.
