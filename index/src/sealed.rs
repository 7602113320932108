//! Index files: their header, and the checks that let them be read in place.

use std::sync::Arc;

use mnemolog_events::limits;
use rkyv::rancor::Failure;

use crate::dictionary::are_ends;
use crate::layout::{ArchivedColumns, ArchivedContents, ArchivedSpace, Contents, VERSION};
use crate::sets::Sets;
use crate::vectors;

const MAGIC: &[u8; 8] = b"mnemoidx";
const VERSION_AT: usize = 8;
const CHECKSUM_AT: usize = 12;
/// The checksum covers everything from here on.
const STAMP_AT: usize = 16;
const HEADER_BYTES: usize = 48;
/// A mapping costs a page table entry of 8 bytes for each 4 KiB.
const BYTES_PER_PAGE_TABLE_BYTE: usize = 512;

/// An index file's bytes, mapped or in memory. They must never change.
pub type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Says which state of which segment an index file was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub [u8; 32]);

/// Why an index file must be rebuilt from its segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// It fails its checksum, or is malformed.
    #[error("the index file is damaged")]
    Damaged,
    /// Its stamp is not the one expected.
    #[error("the index file was made from another state of the log")]
    Stale,
    /// Another release wrote it.
    #[error("the index file is of version {0}, and this release reads version {VERSION}")]
    OtherVersion(u32),
}

/// The views of one finished segment, read in place from its index file.
pub struct Sealed {
    bytes: Bytes,
    stamp: Stamp,
    sets: Sets,
    /// What it takes besides the file's own bytes.
    overhead: usize,
    is_mapped: bool,
}

impl Sealed {
    /// Checks an index file, all of it, so that no later read of it can fail.
    pub fn open(bytes: Bytes, stamp: Stamp) -> Result<Self, Unusable> {
        let file = (*bytes).as_ref();
        let body = check_header(file, stamp)?;
        let contents =
            rkyv::access::<ArchivedContents, Failure>(body).map_err(|_| Unusable::Damaged)?;
        let sets = Sets::read(&contents.sets).ok_or(Unusable::Damaged)?;
        if !is_sound(contents, &sets) {
            return Err(Unusable::Damaged);
        }
        let overhead = size_of::<Self>() + sets.bytes();
        Ok(Self { bytes, stamp, sets, overhead, is_mapped: false })
    }

    /// Says whether its bytes are a mapping, whose pages the operating system can take back.
    pub fn mapped(self, is_mapped: bool) -> Self {
        Self { is_mapped, ..self }
    }

    /// The stamp that it was opened with.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    #[expect(unsafe_code, reason = "checking a mapped file at each read would cost too much")]
    pub(crate) fn contents(&self) -> &ArchivedContents {
        // SAFETY: `open` validated these same bytes as this type, and they never change.
        unsafe { rkyv::access_unchecked(&(*self.bytes).as_ref()[HEADER_BYTES..]) }
    }

    pub(crate) fn sets(&self) -> &Sets {
        &self.sets
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.is_mapped
    }

    /// Roughly the memory that it holds on to.
    pub(crate) fn bytes(&self) -> usize {
        let file = (*self.bytes).as_ref().len();
        self.overhead + if self.is_mapped { file / BYTES_PER_PAGE_TABLE_BYTE } else { file }
    }
}

impl std::fmt::Debug for Sealed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sealed").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}

/// Makes an index file.
pub(crate) fn write(contents: &Contents, stamp: Stamp, room: usize) -> Vec<u8> {
    let mut file = Vec::with_capacity(HEADER_BYTES + room);
    file.resize(HEADER_BYTES, 0);
    let mut file = rkyv::api::high::to_bytes_in::<_, Failure>(contents, file)
        .expect("a segment is far smaller than rkyv's limit of 2 GiB");
    write_header(&mut file, stamp);
    file
}

/// Fills in the header of a file that has room for one.
pub(crate) fn write_header(file: &mut [u8], stamp: Stamp) {
    if file.len() < HEADER_BYTES {
        return;
    }
    file[..VERSION_AT].copy_from_slice(MAGIC);
    file[VERSION_AT..CHECKSUM_AT].copy_from_slice(&VERSION.to_le_bytes());
    file[STAMP_AT..HEADER_BYTES].copy_from_slice(&stamp.0);
    let checksum = crc32fast::hash(&file[STAMP_AT..]);
    file[CHECKSUM_AT..STAMP_AT].copy_from_slice(&checksum.to_le_bytes());
}

fn check_header(file: &[u8], stamp: Stamp) -> Result<&[u8], Unusable> {
    if file.len() < HEADER_BYTES || !file.starts_with(MAGIC) {
        return Err(Unusable::Damaged);
    }
    let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| file[at + byte]));
    if number(VERSION_AT) != VERSION {
        Err(Unusable::OtherVersion(number(VERSION_AT)))
    } else if number(CHECKSUM_AT) != crc32fast::hash(&file[STAMP_AT..]) {
        Err(Unusable::Damaged)
    } else if file[STAMP_AT..HEADER_BYTES] != stamp.0 {
        Err(Unusable::Stale)
    } else {
        Ok(&file[HEADER_BYTES..])
    }
}

/// Whether every position that a read follows without checking is in bounds.
fn is_sound(contents: &ArchivedContents, sets: &Sets) -> bool {
    let (first, rows) = (contents.columns.first.get(), contents.columns.rows.len());
    let Some(end) = first.checked_add(rows as u32) else { return false };
    let is_own = |seq: u32| (first..end).contains(&seq);
    sets.own().iter().all(|set| set.min().into_iter().chain(set.max()).all(is_own))
        && columns_are_sound(&contents.columns)
        && contents.words.is_sound(rows)
        && contents.facets.is_sound(rows)
}

fn columns_are_sound(columns: &ArchivedColumns) -> bool {
    let rows = columns.rows.len();
    columns.times.len() == rows
        && columns.lengths.len() == rows
        && are_ends(columns.rows.iter().map(|row| row.cites_end), columns.cites.len())
        && are_ends(columns.outlines.iter().map(|it| it.end), columns.outline_bytes.len())
        && columns.spaces.iter().all(space_is_sound)
}

fn space_is_sound(space: &ArchivedSpace) -> bool {
    let (width, slots) = (space.width.index(), space.subjects.len());
    (1..=limits::VECTOR_VALUES).contains(&width)
        && space.scales.len() == slots
        && Some(space.codes.len()) == slots.checked_mul(width)
        && space.signs.len() == slots.div_ceil(vectors::BLOCK) * vectors::block_bytes(width)
}
