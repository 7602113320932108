//! Recognizing a record that was erased, so that importing or recording it again does not bring
//! it back.
//!
//! A tombstone keeps a fingerprint of each memory that it ends: a keyed hash of where the memory
//! came from. No part of it depends on what the memory said, so it confirms no guess at that.

use mnemolog_events::{Episode, Event, FactChange, Fingerprint, Item, Kind, Role, Timestamp};
use mnemolog_index::tables::{ErasureTable, Facts};

use super::listing::by_key;
use crate::base::Result;
use crate::partition::{Reader, UserLog};

/// Where a record came from.
#[derive(serde::Serialize)]
enum Source<'a> {
    /// The id that its source gave it.
    Id(&'a str),
    /// Its place in an imported file that gives it neither id nor time.
    Place(u64),
    Time(Kind, Option<&'a str>, Timestamp, Option<Role>),
}

impl<'a> Source<'a> {
    fn of_episode(episode: &'a Episode, recorded: Option<Timestamp>) -> Option<Self> {
        let id = episode.labels.key.as_deref().and_then(|key| Self::of_key(key, &episode.text));
        let (session, role) = (episode.session.as_deref(), episode.role.unwrap_or_default());
        let at = episode.at.or(recorded);
        id.or(episode.place.map(Self::Place))
            .or(at.map(|at| Self::Time(Kind::Episode, session, at, Some(role))))
    }

    /// The part of a key that is not made from the text, if there is one. Release 0.1.0 put a hash
    /// of the text in some keys with no mark, and stores hold those.
    fn of_key(key: &'a str, text: &str) -> Option<Self> {
        if let Some((place, _)) = key.split_once(TEXT_MARK) {
            return (!place.is_empty()).then_some(Self::Id(place));
        }
        let (start, last) = key.rsplit_once(':').unwrap_or(("", key));
        // The mem0 adapter numbers a text's copies, after a slash.
        let last = last.split('/').next().unwrap_or(last);
        let is_hash =
            |digits| last.len() == digits && last.bytes().all(|it| it.is_ascii_hexdigit());
        let is_numbered = || start.rsplit(':').next().is_some_and(|it| it.parse::<u64>().is_ok());
        match start.split(':').next() {
            Some("import") if is_hash(24) => None,
            Some("mem0") if is_hash(32) => None,
            Some("mem0") if is_hash(8) => Some(Self::Id(start)),
            Some("langgraph") if is_hash(16) && is_numbered() => Some(Self::Id(start)),
            Some("langgraph") => Some(Self::Id(key)),
            _ if text.len() >= SHORTEST_TEXT_IN_KEY && key.contains(text) => None,
            _ => Some(Self::Id(key)),
        }
    }

    fn fingerprint(&self, reader: &Reader<'_>) -> Option<Fingerprint> {
        let log = reader.head().ok()?.partition.0.to_le_bytes();
        // Stores hold hashes of this JSON, so its shape must never change.
        let source = serde_json::to_vec(self).ok()?;
        let hash = blake3::keyed_hash(&blake3::derive_key("mnemolog erased", &log), &source);
        hash.as_bytes().first_chunk().copied().map(Fingerprint::from)
    }

    fn was_erased(&self, reader: &Reader<'_>) -> bool {
        self.fingerprint(reader).is_some_and(|it| reader.view.table::<ErasureTable>().contains(&it))
    }
}

/// What follows this in a key is made from the text.
const TEXT_MARK: &str = "#text:";

/// A shorter text, such as "ok", may be in a key by chance.
const SHORTEST_TEXT_IN_KEY: usize = 6;

/// What a tombstone keeps of a record that it ends.
pub(crate) fn fingerprints(
    reader: &Reader<'_>,
    event: &Event,
    recorded: Timestamp,
) -> Vec<Fingerprint> {
    let at = event.at().unwrap_or(recorded);
    let sources = match (event, event.kind().memory()) {
        (Event::Episode(episode), _) => {
            // An export has the time of an episode that was placed, but not its place.
            let role = Some(episode.role.unwrap_or_default());
            let exported =
                episode.place.map(|_| Source::Time(Kind::Episode, event.session(), at, role));
            [Source::of_episode(episode, Some(recorded)), exported]
        }
        (Event::FactChange(FactChange::Repeated { key: Some(key), .. }), _) => {
            [Source::of_key(key, ""), None]
        }
        (_, Some(kind)) => {
            let text = match event {
                Event::Fact(fact) => fact.value.as_str(),
                _ => "",
            };
            let key = event.labels().and_then(|it| Source::of_key(it.key.as_deref()?, text));
            [key.or(Some(Source::Time(kind, event.session(), at, None))), None]
        }
        _ => [None, None],
    };
    sources.iter().flatten().filter_map(|source| source.fingerprint(reader)).collect()
}

/// Whether this episode was erased, or one that it quotes. The caller has found that it is not
/// stored.
pub(crate) fn is_erased_episode(reader: &Reader<'_>, episode: &Episode) -> bool {
    let quoted = episode.labels.metadata.get("mnemolog:quotes").and_then(|it| it.as_array());
    let quoted = quoted.into_iter().flatten().filter_map(|key| Source::of_key(key.as_str()?, ""));
    count(reader) > 0
        && Source::of_episode(episode, None)
            .into_iter()
            .chain(quoted)
            .any(|it| it.was_erased(reader))
}

/// Whether this fact, rule or exported memory was erased, and has not been stored again.
pub(crate) fn is_erased_item(reader: &Reader<'_>, item: &Item) -> bool {
    let (kind, labels, session, at, value) = match item {
        Item::Fact(it) => (Kind::Fact, &it.labels, None, it.valid_from, Some(&it.value)),
        Item::Rule(it) => (Kind::Rule, &it.labels, None, it.at, None),
        Item::Exported(it) if reader.live(it.id).is_err() => {
            let value = it.fact().map(|fact| &fact.value);
            (it.kind(), &it.labels, it.session.as_deref(), Some(it.at), value)
        }
        _ => return false,
    };
    let key = labels.key.as_deref();
    let source = key.and_then(|key| Source::of_key(key, value.map_or("", String::as_str)));
    let source = source.or(at.map(|at| Source::Time(kind, session, at, None)));
    // The facts of one turn share their time, so an erased one's fingerprint fits the others too.
    let is_stored = |value: &String| {
        reader.view.table::<Facts>().with_value(value).any(|row| row.fact.valid_from == at)
    };
    source.is_some_and(|it| it.was_erased(reader))
        && key.is_none_or(|key| by_key(reader, key).is_none())
        && !value.is_some_and(is_stored)
}

/// Those of these keys whose memory was erased, and that none has now.
pub(crate) fn keys(user: &UserLog<'_>, keys: Vec<String>) -> Result<Vec<String>> {
    user.read(|reader| {
        let is_erased = |key: &&String| {
            Source::of_key(key, "").is_some_and(|it| it.was_erased(reader))
                && by_key(reader, key).is_none()
        };
        Ok(keys.iter().filter(is_erased).cloned().collect())
    })
}

/// How many erasures the user's log has had.
pub(crate) fn count(reader: &Reader<'_>) -> u64 {
    reader.view.table::<ErasureTable>().count()
}
