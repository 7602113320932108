//! Internal to mnemolog: packs memories into a token budget.
