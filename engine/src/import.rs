//! Loading many memories, for any number of users, in large commits.

use std::collections::hash_map::Entry as MapEntry;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use mnemolog_events::{Episode, Event, Id, Item, Kind, Memory, Role, Seq, limits};
use serde::Serialize;

use crate::partition::{Reader, Stored};
use crate::vectors::Space;
use crate::{Error, Result, Store, User, consolidate, facts, notes, reminders, rules};

/// How much is held back to share commits. It keeps a frame well under a segment's size.
const BATCH_BYTES: usize = 1 << 20;
/// With a model to wait for, smaller batches show progress and lose less to an interruption.
const EMBEDDED_BATCH: usize = 256;

/// From the ids that exported memories had to the ones that they have here.
pub(crate) type NewIds = HashMap<Id, Id>;

/// How an import went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Memories that were stored.
    pub imported: u64,
    /// Memories that were already there.
    pub duplicates: u64,
}

/// An import under way.
///
/// To store all of an input or none of it, [`check`](Self::check) every item, and then
/// [`add`](Self::add) them. Items with keys land once, so running it again finishes an import
/// that was interrupted. Nothing is certain to be stored before [`finish`](Self::finish).
#[must_use]
pub struct Importer {
    store: Store,
    users: BTreeMap<String, User>,
    /// Episodes that wait for a commit, each with the id that it was exported with.
    waiting: BTreeMap<String, Vec<(Episode, Option<Id>)>>,
    waiting_bytes: usize,
    waiting_for_model: usize,
    new_ids: HashMap<String, NewIds>,
    links: HashMap<String, facts::Links>,
    /// Each user's earlier episodes that have no key, by content, for exported ones to match.
    unkeyed: HashMap<String, HashMap<[u8; 16], Vec<Id>>>,
    /// What each key was checked with, by a hash of the user and the key.
    checked: HashMap<[u8; 12], Digest>,
    space: Option<Space>,
    totals: Imported,
}

/// Enough of an episode to tell whether another repeats it. One is held for each key, so it is
/// short: a conflict that slips through by chance is still refused when it is added.
struct Digest {
    content: [u8; 4],
    at: Option<[u8; 4]>,
    role: Option<Role>,
    importance: Option<u8>,
}

impl Store {
    /// Starts an import.
    pub fn importer(&self) -> Importer {
        Importer {
            store: self.clone(),
            users: BTreeMap::new(),
            waiting: BTreeMap::new(),
            waiting_bytes: 0,
            waiting_for_model: 0,
            new_ids: HashMap::new(),
            links: HashMap::new(),
            unkeyed: HashMap::new(),
            checked: HashMap::new(),
            space: None,
            totals: Imported::default(),
        }
    }
}

impl Importer {
    /// Fails as adding the item would, and stores nothing. It knows the items checked before.
    pub fn check(&mut self, user: &str, item: &Item) -> Result<()> {
        let user = self.user(user)?;
        item.validate()?;
        match item {
            Item::Episode(episode) => self.check_episode(&user, episode),
            Item::Exported(memory) => match Episode::from_exported(memory) {
                Some(episode) => self.check_episode(&user, &episode),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Stores the item, now or with later ones.
    pub fn add(&mut self, user: &str, item: Item) -> Result<()> {
        let user = self.user(user)?;
        item.validate()?;
        let stored = match item {
            Item::Episode(episode) => return self.hold(&user, episode, None),
            Item::Exported(memory) => match Episode::from_exported(&memory) {
                Some(episode) => match self.take_twin(&user, &episode)? {
                    Some(twin) => {
                        self.new_ids.entry(user.id().into()).or_default().insert(memory.id, twin);
                        Stored { id: twin, fresh: false }
                    }
                    None => return self.hold(&user, episode, Some(memory.id)),
                },
                None => self.flush(user.id()).and_then(|()| self.add_exported(&user, memory))?,
            },
            Item::Fact(fact) => self.flush(user.id()).and_then(|()| facts::import(&user, fact))?,
            Item::Rule(rule) => self.flush(user.id()).and_then(|()| rules::import(&user, rule))?,
            _ => return Err(Error::invalid("this kind of item cannot be imported")),
        };
        self.count(stored);
        Ok(())
    }

    /// The users that items were given for, in order.
    pub fn users(&self) -> Vec<User> {
        self.users.values().cloned().collect()
    }

    /// Stores what is still waiting, and writes the index files.
    pub fn finish(mut self) -> Result<Imported> {
        self.flush_all()?;
        for user in self.users.values() {
            if let Some((links, ids)) = self.links.get(user.id()).zip(self.new_ids.get(user.id())) {
                links.commit(user, ids)?;
            }
            user.locked(|locked| locked.index())?;
        }
        Ok(self.totals)
    }

    /// One handle for the whole import, so that it cannot bring back a user erased meanwhile.
    fn user(&mut self, id: &str) -> Result<User> {
        if let Some(user) = self.users.get(id) {
            return Ok(user.clone());
        }
        let user = self.store.user(id)?;
        self.users.insert(id.into(), user.clone());
        Ok(user)
    }

    fn check_episode(&mut self, user: &User, episode: &Episode) -> Result<()> {
        let shared = self.store.shared()?;
        match (&episode.vector, &self.space) {
            (Some(vector), Some(space)) => space.check_width(vector)?,
            (Some(vector), None) => self.space = Some(shared.space_for(vector)?),
            (None, None) if shared.options.embedder.is_some() => self.space = shared.space()?,
            (None, _) => {}
        }
        let Some(key) = &episode.labels.key else { return Ok(()) };
        let digest = Digest::of(episode);
        match self.checked.entry(hash(&(user.id(), key))) {
            MapEntry::Occupied(earlier) if !earlier.get().agrees_with(&digest) => {
                return Err(Error::conflict("the key comes earlier too, with other content"));
            }
            slot => drop(slot.or_insert(digest)),
        }
        user.read(|reader| {
            let stored = reader.view.by_key(key).filter(|&seq| !reader.is_expired(seq));
            match reader.entries(stored.as_slice())?.pop().and_then(|entry| entry.event) {
                Some(Event::Episode(stored)) if episode.repeats(&stored) => Ok(()),
                Some(_) => Err(Error::conflict("the key was already used, with other content")),
                None => Ok(()),
            }
        })
    }

    /// A stored episode that this exported one repeats, though it has no key. Each is matched
    /// once, so that two equal turns stay two.
    fn take_twin(&mut self, user: &User, episode: &Episode) -> Result<Option<Id>> {
        if episode.labels.key.is_some() {
            return Ok(None);
        }
        let identity =
            |it: &Episode| hash(&(content::<16>(it), it.at, it.role, it.labels.importance));
        if !self.unkeyed.contains_key(user.id()) {
            let mut stored: HashMap<_, Vec<Id>> = HashMap::new();
            for memory in user.export() {
                let memory = memory?;
                let Some(episode) = Episode::from_exported(&memory) else { break };
                if episode.labels.key.is_none() {
                    stored.entry(identity(&episode)).or_default().push(memory.id);
                }
            }
            stored.values_mut().for_each(|twins| twins.reverse());
            self.unkeyed.insert(user.id().into(), stored);
        }
        Ok(self.unkeyed.get_mut(user.id()).and_then(|it| it.get_mut(&identity(episode))?.pop()))
    }

    fn hold(&mut self, user: &User, episode: Episode, old_id: Option<Id>) -> Result<()> {
        let vector_bytes = episode.vector.as_ref().map_or(0, |vector| vector.len() * 2);
        self.waiting_bytes += 128 + episode.content().len() + vector_bytes;
        if !episode.labels.metadata.is_empty() {
            self.waiting_bytes += limits::json_len(&episode.labels.metadata);
        }
        if episode.vector.is_none() && self.store.shared()?.options.embedder.is_some() {
            self.waiting_for_model += 1 + episode.text.len() / 1024;
        }
        self.waiting.entry(user.id().into()).or_default().push((episode, old_id));
        if self.waiting_bytes >= BATCH_BYTES || self.waiting_for_model >= EMBEDDED_BATCH {
            self.flush_all()?;
        }
        Ok(())
    }

    fn flush_all(&mut self) -> Result<()> {
        (self.waiting_bytes, self.waiting_for_model) = (0, 0);
        while let Some(user) = self.waiting.keys().next().cloned() {
            self.flush(&user)?;
        }
        Ok(())
    }

    fn flush(&mut self, user: &str) -> Result<()> {
        let Some(waiting) = self.waiting.remove(user) else { return Ok(()) };
        let (episodes, old_ids): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        let mut exported = Vec::new();
        for (stored, old_id) in self.user(user)?.store_episodes(episodes)?.into_iter().zip(old_ids)
        {
            self.count(stored);
            if let Some(old_id) = old_id {
                self.new_ids.entry(user.into()).or_default().insert(old_id, stored.id);
                exported.extend(stored.fresh.then_some(stored.id));
            }
        }
        consolidate::skip(&self.user(user)?, &exported)
    }

    fn add_exported(&mut self, user: &User, memory: Memory) -> Result<Stored> {
        let new_ids = self.new_ids.entry(user.id().into()).or_default();
        let old_id = memory.id;
        let stored = match memory.kind() {
            Kind::Fact | Kind::Summary => {
                self.links.entry(user.id().into()).or_default().note(&memory);
                facts::import_exported(user, &memory, new_ids)?
            }
            Kind::Rule => rules::import_exported(user, memory, new_ids)?,
            Kind::Reminder => reminders::import_exported(user, memory, new_ids)?,
            Kind::Note => notes::import_exported(user, memory, new_ids)?,
            kind => return Err(Error::invalid(format!("an exported {kind} cannot be imported"))),
        };
        new_ids.insert(old_id, stored.id);
        Ok(stored)
    }

    fn count(&mut self, stored: Stored) {
        self.totals.imported += u64::from(stored.fresh);
        self.totals.duplicates += u64::from(!stored.fresh);
    }
}

impl fmt::Debug for Importer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Importer").field("totals", &self.totals).finish_non_exhaustive()
    }
}

impl Digest {
    fn of(episode: &Episode) -> Self {
        let (at, importance) = (episode.at.as_ref().map(hash), episode.labels.importance);
        Self { content: content(episode), at, role: episode.role, importance }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        self.content == other.content
            && agree(self.at, other.at)
            && agree(self.role, other.role)
            && agree(self.importance, other.importance)
    }
}

/// A hash of the fields that have no default.
fn content<const N: usize>(episode: &Episode) -> [u8; N] {
    let labels = &episode.labels;
    let mut metadata = serde_json::Value::Object(labels.metadata.clone());
    metadata.sort_all_objects();
    hash(&(
        (episode.shown_text(), &episode.session, &episode.speaker, &episode.run),
        (&episode.tool_calls, &episode.tool_call_id, &labels.scope, metadata),
    ))
}

fn hash<const N: usize>(value: &impl Serialize) -> [u8; N] {
    let mut bytes = [0; N];
    let json = serde_json::to_vec(value).unwrap_or_default();
    blake3::Hasher::new().update(&json).finalize_xof().fill(&mut bytes);
    bytes
}

/// The records here of an exported memory's sources. One that was not exported is passed over.
pub(crate) fn sources_here(reader: &Reader<'_>, memory: &Memory, ids: &NewIds) -> Vec<Seq> {
    memory.sources.iter().filter_map(|old| reader.live(*ids.get(old)?).ok()).collect()
}
