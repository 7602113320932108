//! Finds the turns around a turn, in its conversation.

use std::collections::HashMap;

use mnemolog_events::{Kind, RecordKind, Role, Seq};
use mnemolog_index::Filter;
use roaring::RoaringBitmap;

use crate::partition::Reader;

/// A scope and a session.
pub(crate) type ConversationKey<'k> = (Option<&'k str>, Option<&'k str>);

/// What the user and the assistant said in each conversation, looked up once for many turns.
pub(crate) struct Conversations<'a> {
    reader: &'a Reader<'a>,
    known: HashMap<ConversationKey<'a>, RoaringBitmap>,
}

impl<'a> Conversations<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, known: HashMap::new() }
    }

    /// The turns of a conversation. The index cannot select episodes that have no session, so for
    /// those it gives every turn of the scope, and the caller drops the others once fetched.
    pub fn turns(&mut self, key: ConversationKey<'a>) -> &RoaringBitmap {
        let Reader { view, now, .. } = self.reader;
        self.known.entry(key).or_insert_with(|| {
            let (scope, session) = key;
            let select = |scope: Option<&str>, role| {
                let (scope, session) = (scope.map(Into::into), session.map(Into::into));
                let kinds = vec![Kind::Episode];
                view.select(
                    &Filter { kinds, role: Some(role), scope, session, ..Filter::default() },
                    *now,
                )
            };
            let speech = |scope| select(scope, Role::User) | select(scope, Role::Assistant);
            // A filter with a scope also passes what has none.
            if scope.is_some() { speech(scope) - speech(None) } else { speech(None) }
        })
    }
}

/// Whether no turn of their session has gone from between two turns. If one has, the later one
/// may have answered that, and not the earlier one.
pub(crate) fn is_unbroken(reader: &Reader<'_>, earlier: Seq, later: Seq) -> bool {
    let view = reader.view;
    let mut gone = (earlier.0 + 1..later.0).map(Seq).filter(|&seq| !view.is_live(seq));
    // An episode cites only its session.
    !gone.any(|seq| {
        view.kind(seq) == Some(RecordKind::Episode) && view.cites(seq) == view.cites(later)
    })
}
