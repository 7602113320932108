//! Internal to mnemolog: decides what episodes teach, and never writes.
