//! Room kept aside, so that a full disk cannot stop an erasure.

use std::cell::Cell;

use super::Folder;
use crate::error::At;
use crate::fs::{Access, if_present};
use crate::{Error, Result};

thread_local! {
    static ERASING: Cell<bool> = const { Cell::new(false) };
}

/// Lets this thread's calls use the reserve while `erase` runs.
pub(super) fn entitled<T>(erase: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            ERASING.set(self.0);
        }
    }
    let _restore = Restore(ERASING.replace(true));
    erase()
}

pub(super) fn is_entitled() -> bool {
    ERASING.get()
}

impl Folder {
    /// Fills the reserve if it has been drawn on, ahead of any write that is not an erasure.
    pub(super) fn keep_reserve(&self) -> Result<()> {
        let path = self.root.join("RESERVE");
        let len = (self.options.segment_bytes / 16).clamp(4 << 10, 256 << 10);
        if is_entitled() || self.fs().size(&path).at(&path)?.is_some_and(|held| held >= len.into())
        {
            return Ok(());
        }
        // Noise, since a file system that compresses would store zeros in no room at all.
        let mut noise = vec![0; len as usize];
        blake3::Hasher::new().finalize_xof().fill(&mut noise);
        self.fs().open(&path, Access::Create).and_then(|file| file.write_at(&noise, 0)).at(&path)
    }

    /// Runs a step that changes nothing when it fails. If an erasure finds the disk full, gives
    /// up the reserve and runs the step again.
    pub(super) fn with_room<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        // Another process may refill the reserve in between.
        for _ in 0..3 {
            match step() {
                Err(Error::StorageFull(_)) if is_entitled() => self.release_reserve()?,
                other => return other,
            }
        }
        step()
    }

    fn release_reserve(&self) -> Result<()> {
        let path = self.root.join("RESERVE");
        let Some(file) = if_present(self.fs().open(&path, Access::Write)).at(&path)? else {
            return Ok(());
        };
        // A journal frees blocks only once it has committed.
        file.truncate(0).and_then(|()| file.sync()).at(&path)
    }
}
