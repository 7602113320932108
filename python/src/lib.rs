//! Python bindings for mnemolog.
