//! A transaction: the records that one commit will append.

use std::collections::HashMap;
use std::ops::Deref;

use mnemolog_events::{
    self as events, Annotation, Embedding, Ending, Event, Id, Labels, Note, RecordKind, Seq, Shown,
    Tombstone,
};
use mnemolog_wal::{self as wal, Links, PendingRecord};
use roaring::RoaringBitmap;

use super::{Author, Reader, cascade, note_versions};
use crate::base::{Error, Result};

/// An event with its links and vectors.
pub(crate) struct NewRecord<'a> {
    event: std::borrow::Cow<'a, Event>,
    cites: Vec<Seq>,
    saw: Vec<Seq>,
    ends: Vec<Seq>,
    embedding: Option<&'a Embedding>,
    annotation: Annotation,
}

impl<'a> NewRecord<'a> {
    pub fn new(event: Event) -> Self {
        Self::of(std::borrow::Cow::Owned(event))
    }

    pub fn borrowed(event: &'a Event) -> Self {
        Self::of(std::borrow::Cow::Borrowed(event))
    }

    fn of(event: std::borrow::Cow<'a, Event>) -> Self {
        let (cites, saw, ends) = Default::default();
        Self { event, cites, saw, ends, embedding: None, annotation: Annotation::default() }
    }

    /// A record that is only its annotation. To release 0.1.0 it is a use of no memories.
    fn annotation(annotation: Annotation) -> Self {
        Self { annotation, ..Self::new(Event::Used(Vec::new())) }
    }

    /// What it derives from. Erasing any of them erases it.
    pub fn cites(mut self, sources: impl IntoIterator<Item = Seq>) -> Self {
        self.cites.extend(sources);
        self
    }

    /// What its writer was shown besides. Erasing any of them erases it too.
    pub fn saw(mut self, shown: impl IntoIterator<Item = Seq>) -> Self {
        self.saw.extend(shown);
        self
    }

    /// What it takes the place of. That is purged later, and what derives from it stays.
    pub fn ends(mut self, ended: impl IntoIterator<Item = Seq>) -> Self {
        self.ends.extend(ended);
        self
    }

    pub fn embedding(self, embedding: Option<&'a Embedding>) -> Self {
        Self { embedding, ..self }
    }
}

impl From<Event> for NewRecord<'_> {
    fn from(event: Event) -> Self {
        Self::new(event)
    }
}

/// The id of a write, and whether this call stored it. If not, an earlier call did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stored {
    pub id: Id,
    pub fresh: bool,
}

/// What a transaction asks to have committed.
pub(super) struct Changes {
    pub records: Vec<PendingRecord>,
    /// The markers in `due/` that must be set first.
    pub due: Vec<String>,
}

/// Reads see the log as it was before the transaction, not what has been pushed.
pub(crate) struct Txn<'a> {
    reader: &'a Reader<'a>,
    /// Whose the records are that are pushed from now on.
    pub author: Author,
    pending: Vec<PendingRecord>,
    due: Vec<String>,
    /// The records of the sessions that pushed events belong to.
    sessions: HashMap<String, Seq>,
    /// Where in `pending` each pushed key is.
    keys: HashMap<String, usize>,
    ended: RoaringBitmap,
}

impl<'a> Deref for Txn<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        self.reader
    }
}

impl<'a> Txn<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        let (sessions, keys) = (HashMap::new(), HashMap::new());
        let (author, ended) = (Author::default(), RoaringBitmap::new());
        Self { reader, author, pending: Vec::new(), due: Vec::new(), sessions, keys, ended }
    }

    /// The reader, for as long as the commit and not just this borrow of it.
    pub fn reader(&self) -> &'a Reader<'a> {
        self.reader
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn into_changes(self) -> Changes {
        Changes { records: self.pending, due: self.due }
    }

    /// Has a marker set in `due/` before the records are committed.
    pub fn mark_due(&mut self, label: String) {
        self.due.push(label);
    }

    /// Adds a record, which also cites its session's. The caller checks that its sources are
    /// still live, and that its key is free, with [`Self::repeat_of`].
    pub fn push<'r>(&mut self, record: impl Into<NewRecord<'r>>) -> Result<Seq> {
        let NewRecord { mut event, mut cites, saw, mut ends, embedding, mut annotation } =
            record.into();
        if let Some(session) = event.session() {
            cites.push(self.session_record(session)?);
        }
        ends.extend(cascade::attachments(self.view, &ends));
        ends.retain(|seq| !self.ended.contains(seq.0));
        if event.kind() == RecordKind::Tombstone
            && let Event::Tombstone(tombstone) = event.to_mut()
        {
            let notes = ends.iter().filter_map(|&seq| self.note(seq));
            tombstone.note_versions = note_versions::of(self, notes);
        }
        let seq = self.seq_at(self.pending.len())?;
        if !matches!(*event, Event::Session(_) | Event::Vectors(_) | Event::Progress(_)) {
            annotation.writer = self.author.writer.as_deref().map(Into::into);
        }
        let payload = events::encode_annotated(&event, &annotation, embedding)?;
        self.ended.extend(ends.iter().map(|seq| seq.0));
        if let Some(key) = event.labels().and_then(|labels| labels.key.clone()) {
            self.keys.insert(key, self.pending.len());
        }
        let links = Links { cites: ascending(cites), saw: ascending(saw), ends: ascending(ends) };
        self.pending.push(PendingRecord { kind: event.kind() as u8, links, payload });
        Ok(seq)
    }

    /// Adds the author's reason for the facts, verdicts and tombstones pushed so far, if there is
    /// one. It goes when any of them goes, or a fact that they judge.
    pub fn push_reason(&mut self) -> Result<()> {
        let Some(reason) = self.author.reason.as_deref().map(String::from) else { return Ok(()) };
        let (mut explained, mut judged) = (Vec::new(), Vec::new());
        for (place, record) in self.pending.iter().enumerate() {
            match RecordKind::from_code(record.kind) {
                Some(RecordKind::Fact | RecordKind::Tombstone) => {}
                Some(RecordKind::FactChange) => {
                    judged.extend(record.links.cites.iter().map(|seq| Seq(seq.0)));
                }
                _ => continue,
            }
            explained.push(self.seq_at(place)?);
        }
        if explained.is_empty() {
            return Ok(());
        }
        judged.retain(|seq| !explained.contains(seq));
        let annotation = Annotation { reason: Some(reason), ..Annotation::default() };
        self.push(NewRecord::annotation(annotation).cites(explained).saw(judged)).map(drop)
    }

    /// Adds the record of a prompt. It links to nothing, so that it outlives what it names.
    pub fn push_shown(&mut self, shown: Shown) -> Result<()> {
        let annotation = Annotation { shown: Some(shown), ..Annotation::default() };
        self.push(NewRecord::annotation(annotation)).map(drop)
    }

    /// Ends records with a tombstone that does not cascade.
    pub fn end(&mut self, records: &[Seq], ending: Ending) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut ended = self.ended.clone();
        ended
            .extend(records.iter().chain(&cascade::attachments(self.view, records)).map(|it| it.0));
        let mut emptied = cascade::emptied_sessions(self.view, &ended);
        emptied.retain(|session| !self.sessions.values().any(|used| used == session));
        let tombstone = NewRecord::new(Event::Tombstone(Tombstone::new(ending)));
        self.push(tombstone.ends(records.iter().copied()).ends(emptied)).map(drop)
    }

    /// The earlier write with these labels' key, if there is one. It is a `Conflict` unless
    /// `repeats` says that its content is the same.
    pub fn repeat_of(
        &mut self,
        labels: &Labels,
        repeats: impl FnOnce(&Event) -> bool,
    ) -> Result<Option<Stored>> {
        let Some(key) = &labels.key else { return Ok(None) };
        let (seq, mut stored) = if let Some(&place) = self.keys.get(key) {
            (self.seq_at(place)?, Some(events::decode_event(&self.pending[place].payload)?))
        } else {
            match self.view.by_key(key).filter(|seq| !self.ended.contains(seq.0)) {
                None => return Ok(None),
                Some(seq) if self.is_expired(seq) => {
                    return self.end(&[seq], Ending::Expired).map(|()| None);
                }
                Some(seq) => (seq, self.entries(&[seq])?.pop().and_then(|entry| entry.event)),
            }
        };
        stored.iter_mut().for_each(|it| self.spell_scope_as(it, labels));
        if stored.as_ref().is_some_and(repeats) {
            return Ok(Some(Stored { id: self.id(seq), fresh: false }));
        }
        Err(Error::key_conflict())
    }

    /// The result for a record that was just pushed.
    pub fn stored(&self, seq: Seq) -> Stored {
        Stored { id: self.id(seq), fresh: true }
    }

    /// Runs one part of a commit. If it fails, what it pushed is taken back and the rest stands.
    pub fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (len, ended) = (self.pending.len(), self.ended.clone());
        let first = self.seq_at(len)?;
        part(self).inspect_err(|_| {
            self.pending.truncate(len);
            self.sessions.retain(|_, seq| *seq < first);
            self.keys.retain(|_, place| *place < len);
            self.ended = ended;
        })
    }

    /// The number that the next record pushed will have.
    pub fn next_seq(&self) -> Result<Seq> {
        self.seq_at(self.pending.len())
    }

    /// The note in a record that is live, or was pushed.
    fn note(&self, seq: Seq) -> Option<Note> {
        let event = match seq.0.checked_sub(self.view.last_seq().0.saturating_add(1)) {
            Some(place) => events::decode_event(&self.pending.get(place as usize)?.payload).ok(),
            None if self.view.kind(seq) == Some(RecordKind::Note) => self.view.outline(seq)?.event,
            None => None,
        };
        if let Event::Note(note) = event? { Some(note) } else { None }
    }

    fn session_record(&mut self, session: &str) -> Result<Seq> {
        if let Some(&seq) = self.sessions.get(session) {
            return Ok(seq);
        }
        let seq = match self.view.session_record(session) {
            Some(seq) if !self.ended.contains(seq.0) => seq,
            _ => self.push(Event::Session(session.into()))?,
        };
        self.sessions.insert(session.into(), seq);
        Ok(seq)
    }

    fn seq_at(&self, place: usize) -> Result<Seq> {
        let seq =
            u32::try_from(place + 1).ok().and_then(|it| self.view.last_seq().0.checked_add(it));
        seq.map(Seq).ok_or_else(|| Error::invalid("the user's log is at its limit of 2^32 records"))
    }
}

fn ascending(mut seqs: Vec<Seq>) -> Vec<wal::Seq> {
    seqs.sort_unstable();
    seqs.dedup();
    seqs.into_iter().map(|seq| wal::Seq(seq.0)).collect()
}
