//! Internal to mnemolog: the views of a log, and ranking.
