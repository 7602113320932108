//! Maps index files into memory.
#![expect(unsafe_code, reason = "mapping a file cannot be done without it")]

use std::sync::Arc;
use std::{fs, io};

use crate::Bytes;

/// Maps a whole file. The mapping outlives the descriptor.
pub(crate) fn map(file: &fs::File) -> io::Result<Bytes> {
    // SAFETY: an index file is written whole under another name and renamed into place. From then
    // on the store only unlinks it, which leaves a mapping as it was.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(file) }?))
}
