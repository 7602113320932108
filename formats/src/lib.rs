//! Internal to mnemolog: importers, exporters and the audit page.
