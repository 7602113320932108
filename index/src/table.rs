//! Tables: small folds over the outlines of a few kinds of record.

use mnemolog_events::{Entry, RecordKind, Seq};

/// A fold over the live records of some kinds, made on first use and then kept up to date.
///
/// It is given each record's outline, in the log's order. It must end up the same whether a
/// record was applied and then ended, or never applied at all.
pub trait Table: Default + Clone + Send + Sync + 'static {
    /// The kinds of record that it is folded from.
    const KINDS: &'static [RecordKind];

    /// Takes in the next record.
    fn apply(&mut self, entry: &Entry);

    /// Takes out a record that has ended. A table that cannot returns `false`, and is then
    /// folded anew on its next use.
    fn end(&mut self, _seq: Seq) -> bool {
        false
    }
}
