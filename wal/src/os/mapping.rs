//! Maps index files into memory.
#![expect(unsafe_code, reason = "mapping a file cannot be done without it")]

use std::sync::Arc;
use std::{fs, io};

use crate::{Bytes, Contents};

/// Maps a whole file. The mapping outlives the descriptor.
pub(crate) fn map(file: &fs::File) -> io::Result<Bytes> {
    // SAFETY: an index file is written whole under another name and renamed into place. From then
    // on the store only unlinks it, which leaves a mapping as it was.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(file) }?))
}

impl Contents for memmap2::Mmap {
    #[cfg(unix)]
    fn release_pages(&self) {
        // SAFETY: the mapping is shared and read-only, so its pages come back as they were.
        // If the system declines, they only stay resident.
        let _ = unsafe { self.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}
