//! Internal to mnemolog: embedders, rerankers, chat models and token counters.
