//! A view, and the means to fetch the records that it points to.

use std::borrow::Cow;
use std::cell::OnceCell;

use mnemolog_events::{Entry, Event, Fact, Id, Kind, Labels, Memory, RecordKind, Seq, Timestamp};
use mnemolog_index::{Bytes, View};
use mnemolog_wal::{self as wal, Head, Record, Segment};
use roaring::RoaringBitmap;

use super::mask::Mask;
use super::replay::{entry, published};
use super::state::State;
use super::status::fill_status;
use crate::base::{Error, Result};
use crate::storage::Storage;

pub(crate) struct Reader<'a> {
    pub storage: &'a Storage,
    /// The user's id.
    pub user: &'a str,
    pub view: &'a View,
    /// The time of the call, read once so that all its parts agree.
    pub now: Timestamp,
    unpublished: &'a [(Segment, Bytes)],
    head: Option<Head>,
    /// The records past `head`, which are in the view but not yet in the log.
    staged: &'a [Record],
    expired: OnceCell<RoaringBitmap>,
    /// Set by a masked handle, before it asks anything.
    pub(super) mask: OnceCell<Mask>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(storage: &'a Storage, user: &'a str, state: &'a State) -> Self {
        let (unpublished, staged) = (state.unpublished(), &state.staged[..]);
        Self { head: Some(state.head), staged, unpublished, ..Self::of(storage, user, &state.view) }
    }

    fn of(storage: &'a Storage, user: &'a str, view: &'a View) -> Self {
        let (now, expired, mask) = (storage.now(), OnceCell::new(), OnceCell::new());
        Self { storage, user, view, now, unpublished: &[], head: None, staged: &[], expired, mask }
    }

    /// Answers for a user who has no log.
    pub fn empty<T>(
        storage: &Storage,
        user: &str,
        answer: impl FnOnce(&Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        answer(&Reader::of(storage, user, &View::new(Vec::new())))
    }

    /// The same log, seen through a view of how it stood at another time.
    pub fn through<'b>(&'b self, view: &'b View, now: Timestamp) -> Reader<'b> {
        Reader {
            head: self.head,
            staged: self.staged,
            now,
            ..Reader::of(self.storage, self.user, view)
        }
    }

    /// How many sealed segments have no index file yet.
    pub fn unindexed(&self) -> usize {
        let Some(head) = &self.head else { return 0 };
        let lacks_file =
            |it: &&(Segment, _)| published(self.storage.backend(), head, &it.0).is_none();
        self.unpublished.iter().filter(lacks_file).count()
    }

    /// The log's head, unless the user has no log.
    pub fn head(&self) -> Result<&Head> {
        self.head.as_ref().ok_or_else(Error::no_memories)
    }

    pub fn id(&self, seq: Seq) -> Id {
        Id::new(self.head.map_or(0, |head| (head.partition.0 >> 64) as u64), seq)
    }

    /// A caller's scope, as memories and tables have it: the name of its project.
    pub fn scope<'s>(&self, scope: Option<&'s str>) -> Option<&'s str>
    where
        'a: 's,
    {
        self.view.scopes().resolve(scope)
    }

    /// What a tombstone may keep of a name: 16 bits, which many other names share.
    pub fn short_hash(&self, name: &str) -> u16 {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.id(Seq(0)).log().to_le_bytes()).update(name.as_bytes());
        let hash = hasher.finalize();
        u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])
    }

    /// Prepares a stored memory to be compared with a retry, which may name its project by an alias.
    pub fn spell_scope_as(&self, stored: &mut Event, retry: &Labels) {
        if let Some(stored) = stored.labels_mut()
            && self.scope(stored.scope.as_deref()) == self.scope(retry.scope.as_deref())
        {
            stored.scope.clone_from(&retry.scope);
        }
    }

    /// The record of one of this user's memories, which may since have ended.
    pub fn seq(&self, id: Id) -> Result<Seq> {
        let is_memory = self.view.kind(id.seq()).and_then(RecordKind::memory).is_some();
        if is_memory && self.id(id.seq()) == id { Ok(id.seq()) } else { Err(no_memory(id)) }
    }

    /// The record of a memory that is neither ended nor expired.
    pub fn live(&self, id: Id) -> Result<Seq> {
        let seq = self.seq(id)?;
        if self.view.is_live(seq) && !self.is_expired(seq) { Ok(seq) } else { Err(no_memory(id)) }
    }

    /// Whether a memory's time has run out, though no tombstone says so yet.
    pub fn is_expired(&self, seq: Seq) -> bool {
        self.expired().contains(seq.0)
    }

    pub fn expired(&self) -> &RoaringBitmap {
        self.expired.get_or_init(|| self.view.expired(self.now).iter().map(|seq| seq.0).collect())
    }

    /// The records of one kind that are neither ended nor expired.
    pub fn unexpired(&self, kind: impl Into<RecordKind>) -> RoaringBitmap {
        self.view.live(kind.into()) - self.expired()
    }

    /// Every live memory, by kind. Sources come before the kinds that cite them.
    pub fn live_memories(&self) -> Vec<(Kind, RoaringBitmap)> {
        let kinds = RecordKind::ALL.into_iter();
        kinds.filter_map(|kind| Some((kind.memory()?, self.view.live(kind)))).collect()
    }

    /// Records as the log holds them, in the order asked.
    pub fn records(&self, seqs: &[Seq]) -> Result<Vec<Record>> {
        let Some(first) = self.staged.first() else { return self.fetch(seqs) };
        let staged = |seq: &Seq| self.staged.get(seq.0.checked_sub(first.seq.0)? as usize);
        let logged: Vec<Seq> = seqs.iter().filter(|seq| staged(seq).is_none()).copied().collect();
        let mut fetched = self.fetch(&logged)?.into_iter();
        Ok(seqs.iter().filter_map(|seq| staged(seq).cloned().or_else(|| fetched.next())).collect())
    }

    fn fetch(&self, seqs: &[Seq]) -> Result<Vec<Record>> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let locate = |&seq: &Seq| {
            let place = self.view.place(seq).ok_or_else(|| no_memory(self.id(seq)))?;
            let (segment, offset, len) = (place.segment, place.offset, place.len);
            Ok((wal::Seq(seq.0), wal::Location { segment, offset, len }))
        };
        let wanted = seqs.iter().map(locate).collect::<Result<Vec<_>>>()?;
        Ok(self.storage.backend().fetch(self.head()?, &wanted)?)
    }

    /// Records decoded, without their embeddings, in the order asked. A live one has its event.
    pub fn entries(&self, seqs: &[Seq]) -> Result<Vec<Entry>> {
        self.decode(seqs, false)
    }

    /// Like [`Self::entries`], less what this reader's mask hides.
    pub fn masked_entries(&self, seqs: &[Seq]) -> Result<Vec<Entry>> {
        let mut entries = self.entries(seqs)?;
        for Entry { seq, event, .. } in &mut entries {
            event.iter_mut().try_for_each(|event| self.conceal(*seq, event))?;
        }
        Ok(entries)
    }

    pub fn entries_with_embeddings(&self, seqs: &[Seq]) -> Result<Vec<Entry>> {
        self.decode(seqs, true)
    }

    /// Live memories as they now stand, in the order asked.
    pub fn memories(&self, seqs: &[Seq]) -> Result<Vec<Memory>> {
        self.entries(seqs)?.into_iter().map(|entry| self.memory_of(entry)).collect()
    }

    pub fn memory(&self, seq: Seq) -> Result<Memory> {
        self.memories(&[seq])?.pop().ok_or_else(|| no_memory(self.id(seq)))
    }

    /// Hides what this reader's mask hides, if it has one. Entries come unmasked.
    pub fn conceal(&self, seq: Seq, event: &mut Event) -> Result<()> {
        self.mask.get().map_or(Ok(()), |mask| mask.apply(self, seq, event))
    }

    /// The same for a text that is no memory, such as a reason.
    pub fn conceal_text(&self, text: &mut String) {
        if let Some(mut masker) = self.mask.get().and_then(|mask| mask.privacy.masker()) {
            masker.text(text);
        }
    }

    /// A fact from the table, less what this reader's mask hides.
    pub fn concealed_fact<'f>(&self, seq: Seq, fact: &'f Fact) -> Result<Cow<'f, Fact>> {
        let Some(mask) = self.mask.get() else { return Ok(Cow::Borrowed(fact)) };
        let mut event = Event::Fact(fact.clone());
        mask.apply(self, seq, &mut event)?;
        let Event::Fact(masked) = event else { return Err(no_memory(self.id(seq))) };
        Ok(Cow::Owned(masked))
    }

    /// The memory that a live entry holds, as it now stands.
    pub fn memory_of(&self, mut entry: Entry) -> Result<Memory> {
        let (seq, id) = (entry.seq, self.id(entry.seq));
        entry.event.iter_mut().try_for_each(|event| self.conceal(seq, event))?;
        let memory = entry.event.and_then(|event| Memory::from_event(id, entry.recorded, event));
        let mut memory = memory.ok_or_else(|| no_memory(id))?;
        let is_memory = |&seq: &Seq| self.view.kind(seq).and_then(RecordKind::memory).is_some();
        memory.sources = entry.cites.into_iter().filter(is_memory).map(|it| self.id(it)).collect();
        fill_status(self, seq, &mut memory);
        Ok(memory)
    }

    fn decode(&self, seqs: &[Seq], with_embeddings: bool) -> Result<Vec<Entry>> {
        let decode = |mut record: Record| {
            let partition = self.head()?.partition;
            let seq = Seq(record.seq.0);
            if !self.view.is_live(seq) {
                // It vanished at its tombstone, whether or not it is purged yet.
                record.payload = None;
            } else if record.payload.is_none() {
                return Err(self.missing_body(seq));
            }
            let mut entry = entry(partition, record, with_embeddings)?;
            entry.event.iter_mut().for_each(|event| self.view.scopes().relabel_event(event));
            Ok(entry)
        };
        self.records(seqs)?.into_iter().map(decode).collect()
    }

    /// The error for a live record with no body: a purge overtook this call, or the log is damaged.
    fn missing_body(&self, seq: Seq) -> Error {
        let newest = self.head.map(|head| self.storage.backend().head(head.partition));
        match newest.transpose() {
            Err(error) => error.into(),
            Ok(newest) if newest.map(|it| it.generation) > self.head.map(|it| it.generation) => {
                wal::Error::Stale.into()
            }
            Ok(_) => Error::corrupt(format!("{} has no body and no tombstone", self.id(seq))),
        }
    }
}

fn no_memory(id: Id) -> Error {
    Error::not_found(format!("the user has no memory {id}"))
}
