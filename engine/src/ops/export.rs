//! Reading out all of a user's memories.

use mnemolog_events::{Entry, Event, Kind, Memory, Seq};

use crate::base::Result;
use crate::partition::{Reader, UserLog};

/// A page ends after this many bytes of log, so that large notes do not add up.
const PAGE_BYTES: u64 = 1 << 20;

/// How far an export has come.
#[derive(Default)]
pub(crate) struct ExportCursor {
    /// The memories still to read, the next one last.
    remaining: Option<Vec<Seq>>,
}

impl ExportCursor {
    pub fn next_page(&mut self, user: &UserLog<'_>) -> Result<Option<Vec<Memory>>> {
        let remaining = match &mut self.remaining {
            Some(remaining) => remaining,
            unstarted => unstarted.insert(user.read(|reader| Ok(last_first(reader)))?),
        };
        if remaining.is_empty() {
            return Ok(None);
        }
        let (taken, page) = user.read(|reader| page(reader, remaining))?;
        remaining.truncate(remaining.len() - taken);
        Ok(Some(page))
    }
}

fn last_first(reader: &Reader<'_>) -> Vec<Seq> {
    let mut all: Vec<(bool, u32)> = reader
        .live_memories()
        .into_iter()
        .flat_map(|(kind, live)| live.into_iter().map(move |seq| (kind != Kind::Episode, seq)))
        .collect();
    all.sort_unstable();
    all.into_iter().rev().map(|(_, seq)| Seq(seq)).collect()
}

/// The next page, and how many of `remaining` it used up.
fn page(reader: &Reader<'_>, remaining: &[Seq]) -> Result<(usize, Vec<Memory>)> {
    let (mut taken, mut bytes, mut wanted) = (0, 0, Vec::new());
    for &seq in remaining.iter().rev() {
        if bytes >= PAGE_BYTES {
            break;
        }
        taken += 1;
        if reader.view.is_live(seq) && !reader.is_expired(seq) {
            bytes += reader.view.place(seq).map_or(0, |place| u64::from(place.len));
            wanted.push(seq);
        }
    }
    let with_own_vector = |entry: Entry| {
        let is_own = matches!(&entry.event, Some(Event::Episode(it)) if it.own_vector.is_some());
        let vector = entry.embedding.as_ref().filter(|_| is_own).and_then(|it| it.vectors().next());
        let mut memory = reader.memory_of(entry)?;
        memory.vector = vector;
        Ok(memory)
    };
    let entries = reader.entries_with_embeddings(&wanted)?;
    Ok((taken, entries.into_iter().map(with_own_vector).collect::<Result<_>>()?))
}
