//! Internal to mnemolog: durable, chained, erasable logs.
