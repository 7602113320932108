//! One partition's folder: its HEAD, and commits.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::head_file::HeadFile;
use crate::error::At;
use crate::fs::{Access, File, Fs, if_present};
use crate::head::Stored;
use crate::source::{SegmentSource, clip};
use crate::{Draft, Durability, Error, Head, Options, PartitionId, Result, head};

/// A partition's folder. It lives for one call and keeps nothing open, so there is no descriptor
/// to run out of, to go stale after a purge, or to share with a child of `fork`.
pub(super) struct Log<'a> {
    pub options: &'a Options,
    pub partition: PartitionId,
    pub dir: PathBuf,
}

impl Log<'_> {
    pub fn fs(&self) -> &dyn Fs {
        &*self.options.fs
    }

    pub fn head_path(&self) -> PathBuf {
        self.dir.join("HEAD")
    }

    pub fn segment_path(&self, number: u32) -> PathBuf {
        self.dir.join(format!("{number:06}.log"))
    }

    pub fn index_path(&self, number: u32) -> PathBuf {
        self.dir.join(format!("{number:06}.idx"))
    }

    /// The one temporary file, which only the lock's holder uses.
    pub fn temporary_path(&self) -> PathBuf {
        self.dir.join("TEMPORARY")
    }

    pub fn size(&self, path: &Path) -> Result<Option<u64>> {
        self.fs().size(path).at(path)
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(self.size(&self.dir)?.is_some())
    }

    pub fn sync_dir(&self) -> Result<()> {
        self.fs().sync_dir(&self.dir).at(&self.dir)
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        self.fs().remove_file(path).at(path)
    }

    /// Replaces a file whole. The caller syncs the folder.
    pub fn replace(&self, path: &Path, parts: &[&[u8]]) -> Result<()> {
        self.fs().replace(path, &self.temporary_path(), parts).at(path)
    }

    /// The numbers of the files with this extension, in ascending order.
    pub fn numbers(&self, extension: &str) -> Result<Vec<u32>> {
        let names = if_present(self.fs().list(&self.dir)).at(&self.dir)?.ok_or(Error::Gone)?;
        let mut numbers: Vec<u32> =
            names.iter().filter_map(|name| name.strip_suffix(extension)?.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The error for a file that should be there.
    fn missing(&self, path: &Path) -> Error {
        match self.exists() {
            Ok(false) if self.partition.is_named() => Error::Gone,
            Ok(_) => Error::Corrupt {
                file: path.display().to_string(),
                offset: 0,
                cause: "the file is missing".into(),
            },
            Err(error) => error,
        }
    }

    pub fn open_segment(&self, number: u32, access: Access) -> Result<Box<dyn File>> {
        let path = self.segment_path(number);
        if_present(self.fs().open(&path, access)).at(&path)?.ok_or_else(|| self.missing(&path))
    }

    /// HEAD, unless it is missing or both slots are bad.
    pub fn open_head(&self, access: Access) -> Result<Option<HeadFile>> {
        let path = self.head_path();
        let Some(file) = if_present(self.fs().open(&path, access)).at(&path)? else {
            return if self.exists()? { Ok(None) } else { Err(self.missing(&path)) };
        };
        HeadFile::read(file, path, self.partition)
    }

    pub fn stored_head(&self) -> Result<Option<Stored>> {
        Ok(self.open_head(Access::Read)?.map(|file| file.stored()))
    }

    /// Whether the files end where `head` says, so that there is nothing to recover.
    pub fn ends_at(&self, head: &Head) -> Result<bool> {
        Ok(!head.is_rewriting()
            && self.size(&self.segment_path(head.segment))? == Some(head.offset.into())
            && self.size(&self.segment_path(head.segment + 1))?.is_none())
    }

    /// HEAD, open for writing, if the log is exactly as expected. All of it is then durable.
    pub fn open_head_at(&self, expected: &Head) -> Result<HeadFile> {
        let file = self.open_head_after(expected)?;
        if file.head == *expected {
            return Ok(file);
        }
        let stored = file.stored();
        drop(file);
        self.repair(&self.scan(Some(stored))?)?;
        self.open_head_after(expected)
    }

    /// The same, but the log may end in relaxed commits that are not synced.
    fn open_head_after(&self, expected: &Head) -> Result<HeadFile> {
        match self.open_head(Access::Write)? {
            Some(file)
                if file.stored().unsynced.unwrap_or(file.head) == *expected
                    && self.ends_at(expected)? =>
            {
                Ok(file)
            }
            _ => Err(Error::Stale),
        }
    }

    /// Writes a whole log into an empty folder, durably.
    pub fn write_log(
        &self,
        head: &Head,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()> {
        self.fs().create_dir(&self.dir).at(&self.dir)?;
        let mut head = Head { generation: head::FIRST, ..*head };
        for number in 1..=head.segment {
            let (path, bytes) = (self.segment_path(number), segments(number)?);
            self.fs().write_synced(&path, &[&bytes]).at(&path)?;
            head.offset = bytes.len() as u32;
        }
        let path = self.head_path();
        self.fs().write_synced(&path, &[&head::encode(&head)]).at(&path)?;
        self.sync_dir()?;
        self.sync_parent()
    }

    pub fn sync_parent(&self) -> Result<()> {
        self.dir.parent().map_or(Ok(()), |parent| self.fs().sync_dir(parent).at(parent))
    }

    pub fn append(&self, draft: &Draft, durability: Durability) -> Result<()> {
        let (expected, head, seals) = (&draft.expected, draft.end, draft.seals());
        // Only the last segment may hold unsynced frames, and never as its first.
        let syncs = durability == Durability::Strict || seals;
        let mut head_file =
            if syncs { self.open_head_at(expected)? } else { self.open_head_after(expected)? };
        if draft.bytes.is_empty() {
            return Ok(());
        }
        if !syncs {
            head_file.relax()?;
        }

        let path = self.segment_path(head.segment);
        let (access, offset) =
            if seals { (Access::Create, 0) } else { (Access::Write, expected.offset.into()) };
        let file = self.open_segment(head.segment, access)?;
        if let Err(error) = file.write_at(&draft.bytes, offset).at(&path) {
            let cut = file.truncate(offset).and_then(|()| file.sync());
            // Windows removes a file only once it is closed.
            drop(file);
            let undone =
                cut.and_then(|()| if seals { self.fs().remove_file(&path) } else { Ok(()) });
            return Err(if undone.is_ok() { error } else { error.outcome_unknown() });
        }
        if !syncs {
            return head_file.advance_tip(head).map_err(Error::outcome_unknown);
        }
        // After a failed sync the kernel may call the pages clean, so syncing again proves
        // nothing. Recovery writes the frame anew.
        file.sync().at(&path).map_err(Error::outcome_unknown)?;
        if seals {
            self.sync_dir().map_err(Error::outcome_unknown)?;
        }
        // Two strict commits in a row suggest that the relaxed writer has left.
        let stays_relaxed = durability == Durability::Relaxed || head_file.tip() == Some(*expected);
        head_file.advance_synced(head, stays_relaxed).map_err(Error::outcome_unknown)
    }
}

impl SegmentSource for Log<'_> {
    fn partition(&self) -> PartitionId {
        self.partition
    }

    fn file(&self, segment: u32) -> String {
        self.segment_path(segment).display().to_string()
    }

    fn ranges(&self, segment: u32, ranges: &[Range<u32>]) -> Result<Vec<Vec<u8>>> {
        /// Up to this length, a buffer costs less than asking how long the file is.
        const SMALL: usize = 64 << 10;
        let file = self.open_segment(segment, Access::Read)?;
        let read = |range: &Range<u32>| {
            let len =
                if range.len() <= SMALL { range.len() } else { clip(range, file.size()?).len() };
            let mut bytes = vec![0; len];
            let len = file.read_at(&mut bytes, range.start.into())?;
            bytes.truncate(len);
            Ok(bytes)
        };
        let parts: std::io::Result<_> = ranges.iter().map(read).collect();
        parts.or_else(|error| Err(error).at(&self.segment_path(segment)))
    }
}
