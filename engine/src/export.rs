//! Reading out all of a user's memories.

use mnemolog_events::{Entry, Event, Kind, Memory, Seq};

use crate::erasure::live_memories;
use crate::partition::Reader;
use crate::{Result, User};

/// A page ends after this many bytes of log, so that large notes do not add up.
const PAGE_BYTES: u64 = 1 << 20;

impl User {
    /// Every memory of every kind and scope, in a form that an [`Importer`](crate::Importer)
    /// takes back: episodes first, and then the rest in the order of their writing.
    ///
    /// It reads a page at a time. A memory that is erased meanwhile is left out, and one that is
    /// written meanwhile may be.
    pub fn export(&self) -> impl Iterator<Item = Result<Memory>> + Send + use<> {
        let user = self.clone();
        let mut remaining: Option<Vec<Seq>> = None;
        paged(move || {
            let remaining = match &mut remaining {
                Some(remaining) => remaining,
                None => remaining.insert(user.read(|reader| Ok(last_first(reader)))?),
            };
            if remaining.is_empty() {
                return Ok(None);
            }
            let (taken, page) = user.read(|reader| page(reader, remaining))?;
            remaining.truncate(remaining.len() - taken);
            Ok(Some(page))
        })
    }
}

/// The items of each page in turn. It ends at the first `None`, or after the first error.
pub(crate) fn paged<T>(
    mut next_page: impl FnMut() -> Result<Option<Vec<T>>>,
) -> impl Iterator<Item = Result<T>> {
    let mut failed = false;
    let pages = std::iter::from_fn(move || {
        let page = if failed { None } else { next_page().transpose() }?;
        failed = page.is_err();
        Some(page)
    });
    pages.fuse().flat_map(|page| match page {
        Ok(items) => items.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

fn last_first(reader: &Reader<'_>) -> Vec<Seq> {
    let mut all: Vec<(bool, u32)> = live_memories(reader)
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
