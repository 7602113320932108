//! The model: one user's memories as a plain list, and what each write does to it.
//!
//! It knows nothing of logs, segments or indexes, and does not predict what consolidation learns.
//! Where the store has a free choice, as in when it ends what has expired, the model allows both.

use mnemolog::{ErrorKind, Id, Timestamp};

use crate::{Draft, Target, Word, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Episode,
    Fact { attribute: u8, current: bool },
    Note { name: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Reads return it, until it expires.
    Stored,
    /// An erasure was free to take it or not. The next read settles which.
    Unsure,
    /// It was overwritten or deleted. What derives from it stays.
    Ended,
    Erased,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub draft: Draft,
    pub form: Form,
    /// Unknown until an answer or a read gives it.
    pub id: Option<Id>,
    pub state: State,
    /// Whether no file may hold a trace of it.
    pub purged: bool,
    /// Whether the ledger may or may not name it, so that a restore can go either way.
    pub loosely_erased: bool,
}

impl Entry {
    pub fn is_visible(&self, now: Timestamp) -> bool {
        self.state == State::Stored && !self.is_expired(now)
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.draft.expires.is_some_and(|at| at <= now)
    }

    fn shares_slot(&self, other: Form) -> bool {
        match (self.form, other) {
            (Form::Fact { attribute: a, .. }, Form::Fact { attribute: b, .. })
            | (Form::Note { name: a }, Form::Note { name: b }) => a == b,
            _ => false,
        }
    }
}

/// An erasure, as it stood when it was asked for.
#[derive(Clone, Debug, PartialEq)]
enum Erasure {
    Words(Vec<Word>),
    Session(Word),
    User,
}

/// What a caller is told.
pub type Answer = Result<(), ErrorKind>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub entries: Vec<Entry>,
    /// Erasures that failed part way, and that anyone may finish at any time.
    unfinished: Vec<Erasure>,
}

impl Model {
    pub fn entry(&self, word: Word) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.draft.word == word)
    }

    pub fn has_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Each answer that the store may give to a write, and what it then holds.
    pub fn outcomes(&self, write: &Write, now: Timestamp) -> Vec<(Answer, Self)> {
        let refused = |kind| vec![(Err(kind), self.clone())];
        let mut after = self.clone();
        let sources = write.drafts().iter().filter_map(|draft| draft.source);
        if sources.into_iter().any(|(it, _)| !self.entry(it).is_some_and(|it| it.is_visible(now))) {
            return refused(ErrorKind::NotFound);
        }
        match write {
            Write::Remember(drafts) => {
                for draft in drafts {
                    match draft.key.and_then(|key| after.by_key(key, now)) {
                        Some(earlier) if earlier.draft == *draft => {}
                        Some(_) => return refused(ErrorKind::Conflict),
                        None => after.add(draft, Form::Episode),
                    }
                }
            }
            Write::Fact(attribute, draft) => {
                let form = Form::Fact { attribute: *attribute, current: true };
                for earlier in after.entries.iter_mut().filter(|it| it.shares_slot(form)) {
                    earlier.form = Form::Fact { attribute: *attribute, current: false };
                }
                after.add(draft, form);
            }
            Write::Note(name, draft) => {
                after.end_note(*name);
                after.add(draft, Form::Note { name: *name });
            }
            Write::DeleteNote(name) => after.end_note(*name),
            Write::Forget(target) | Write::ForgetSoon(target) => {
                let Some(erasure) = self.erasure(*target, now) else {
                    return refused(ErrorKind::NotFound);
                };
                let is_sure = after.erase(&erasure, now);
                // With nothing visible to take, the answer depends on what the store has ended.
                let mut outcomes = if is_sure { vec![] } else { refused(ErrorKind::NotFound) };
                outcomes.push((Ok(()), after));
                return outcomes;
            }
        }
        vec![(Ok(()), after)]
    }

    /// What the store may hold after a write whose outcome is unknown.
    pub fn interrupted(&self, write: &Write, now: Timestamp) -> Vec<Self> {
        let (Write::Forget(target) | Write::ForgetSoon(target)) = write else {
            let landed = self.outcomes(write, now).into_iter().map(|(_, after)| after);
            return landed.chain([self.clone()]).collect();
        };
        let mut model = self.clone();
        if let Some(erasure) = self.erasure(*target, now) {
            let mut erased = self.clone();
            erased.erase(&erasure, now);
            for (entry, after) in model.entries.iter_mut().zip(erased.entries) {
                entry.loosely_erased |= *entry != after;
            }
            model.unfinished.push(erasure);
        }
        vec![model]
    }

    /// The model once any one of its unfinished erasures is finished.
    pub fn each_finished(&self, now: Timestamp) -> impl Iterator<Item = Self> {
        (0..self.unfinished.len()).map(move |place| {
            let mut model = self.clone();
            let erasure = model.unfinished.remove(place);
            model.erase(&erasure, now);
            // What was written after the ledger's record is not named in it.
            for (entry, before) in model.entries.iter_mut().zip(&self.entries) {
                entry.loosely_erased |= entry.state != before.state;
            }
            model
        })
    }

    /// The erasures that are still unfinished never reached the ledger.
    pub fn drop_unfinished(&mut self) {
        self.unfinished.clear();
    }

    pub fn mark_purged(&mut self, is_purged: impl Fn(&Entry) -> bool) {
        self.entries.iter_mut().for_each(|entry| entry.purged |= is_purged(entry));
    }

    /// This model, which is a backup's, less what has been erased from the `current` one since.
    pub fn restored(&self, current: &Self) -> Self {
        let mut model = self.clone();
        for entry in model.entries.iter_mut().filter(|entry| entry.state != State::Erased) {
            match current.entry(entry.draft.word) {
                Some(later) if later.loosely_erased => {
                    entry.loosely_erased = true;
                    if entry.state == State::Stored {
                        entry.state = State::Unsure;
                    }
                }
                Some(later) if later.state == State::Erased => {
                    (entry.state, entry.purged) = (State::Erased, true);
                }
                _ => {}
            }
        }
        model
    }

    fn by_key(&self, key: Word, now: Timestamp) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.draft.key == Some(key) && entry.is_visible(now))
    }

    fn add(&mut self, draft: &Draft, form: Form) {
        let (draft, state) = (draft.clone(), State::Stored);
        let entry = Entry { draft, form, id: None, state, purged: false, loosely_erased: false };
        self.entries.push(entry);
    }

    fn end_note(&mut self, name: u8) {
        for entry in self.entries.iter_mut().filter(|entry| entry.form == Form::Note { name }) {
            if entry.state != State::Erased {
                entry.state = State::Ended;
            }
        }
    }

    fn erasure(&self, target: Target, now: Timestamp) -> Option<Erasure> {
        let root = match target {
            Target::User => return Some(Erasure::User),
            Target::Session(session) => return Some(Erasure::Session(session)),
            Target::Memory(word, _) => self.entry(word),
            Target::Key(key) => self.by_key(key, now),
            Target::Matching(word) => self.entry(word).filter(|entry| entry.is_visible(now)),
        }?;
        // A fact goes with its history, and a note with its earlier versions.
        let history = self.entries.iter().filter(|entry| {
            entry.shares_slot(root.form)
                && root.is_visible(now)
                && (entry.is_visible(now) || matches!(root.form, Form::Note { .. }))
        });
        Some(Erasure::Words(history.chain([root]).map(|entry| entry.draft.word).collect()))
    }

    /// Says whether anything visible went.
    fn erase(&mut self, erasure: &Erasure, now: Timestamp) -> bool {
        let is_root = |entry: &Entry| match erasure {
            Erasure::Words(words) => words.contains(&entry.draft.word),
            Erasure::Session(session) => entry.draft.session == Some(*session),
            Erasure::User => true,
        };
        let roots: Vec<Entry> = self.entries.iter().filter(|it| is_root(it)).cloned().collect();
        let (mut took_any, mut reached) = (false, Vec::new());
        for entry in self.entries.iter_mut().filter(|entry| entry.state != State::Erased) {
            let cites = |root: &Entry| entry.draft.source.is_some_and(|it| it.0 == root.draft.word);
            let may_copy = |root: &&Entry| {
                matches!((root.form, entry.form), (Form::Episode, Form::Note { .. }))
                    && root.draft.session.is_some()
                    && root.draft.session == entry.draft.session
            };
            let mut copied = roots.iter().filter(may_copy).peekable();
            let may_be_reached = copied.peek().is_some();
            if is_root(entry) || roots.iter().any(cites) || copied.any(|it| it.is_visible(now)) {
                took_any |= entry.is_visible(now);
                entry.loosely_erased = !entry.is_visible(now) && *erasure != Erasure::User;
                entry.state = State::Erased;
            } else if may_be_reached {
                // The session may have emptied since that episode, and begun anew.
                entry.loosely_erased = true;
                if entry.state == State::Stored {
                    entry.state = State::Unsure;
                }
            } else {
                continue;
            }
            reached.push(entry.form);
        }
        // The ledger also names the versions that an erased note overwrote.
        for entry in self.entries.iter_mut().filter(|entry| entry.state == State::Ended) {
            entry.loosely_erased |= reached.contains(&entry.form);
        }
        took_any
    }
}
