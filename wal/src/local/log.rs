//! One partition's folder: its HEAD, and commits.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::cipher::Cipher;
use crate::error::At;
use crate::fs::{Access, File, Fs, if_present};
use crate::source::{SegmentSource, clip};
use crate::{
    Error, Head, Options, PartitionId, PendingRecord, Record, Result, frame, head, segment,
};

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
        let mut bytes = [0; head::FILE];
        // A read that overlaps two writes can find both slots torn.
        for _ in 0..3 {
            let len = file.read_at(&mut bytes, 0).at(&path)?;
            if let Some((head, spare)) = head::parse(self.partition, &bytes[..len]) {
                return Ok(Some(HeadFile { file, path, head, spare }));
            }
        }
        Ok(None)
    }

    pub fn stored_head(&self) -> Result<Option<Head>> {
        Ok(self.open_head(Access::Read)?.map(|file| file.head))
    }

    /// Whether the files end where `head` says, so that there is nothing to recover.
    pub fn ends_at(&self, head: &Head) -> Result<bool> {
        Ok(!head.is_rewriting()
            && self.size(&self.segment_path(head.segment))? == Some(head.offset.into())
            && self.size(&self.segment_path(head.segment + 1))?.is_none())
    }

    /// HEAD, open for writing, if the log is exactly as expected.
    pub fn open_head_at(&self, expected: &Head) -> Result<HeadFile> {
        match self.open_head(Access::Write)? {
            Some(file) if file.head == *expected && self.ends_at(expected)? => Ok(file),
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

    pub fn append(
        &self,
        expected: &Head,
        pending: Vec<PendingRecord>,
        cipher: &Cipher,
    ) -> Result<(Head, Vec<Record>)> {
        let mut head_file = self.open_head_at(expected)?;
        if pending.is_empty() {
            return Ok((*expected, Vec::new()));
        }
        let seals = segment::is_full(expected.offset, self.options);
        let start = if seals { segment::after(expected) } else { *expected };
        let mut bytes = if seals { segment::begin(&start, self.options)? } else { Vec::new() };
        let (head, records) = frame::encode(&mut bytes, &start, pending, cipher, self.options)?;

        let path = self.segment_path(head.segment);
        let (access, offset) =
            if seals { (Access::Create, 0) } else { (Access::Write, start.offset.into()) };
        let file = self.open_segment(head.segment, access)?;
        if let Err(error) = file.write_at(&bytes, offset).at(&path) {
            let undone = file
                .truncate(offset)
                .and_then(|()| file.sync())
                .and_then(|()| if seals { self.fs().remove_file(&path) } else { Ok(()) });
            return Err(if undone.is_ok() { error } else { error.outcome_unknown() });
        }
        // After a failed sync the kernel may call the pages clean, so syncing again proves
        // nothing. Recovery writes the frame anew.
        file.sync().at(&path).map_err(Error::outcome_unknown)?;
        if seals {
            self.sync_dir().map_err(Error::outcome_unknown)?;
        }
        head_file.advance(head).map_err(Error::outcome_unknown)?;
        Ok((head, records))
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

/// An open HEAD.
pub(super) struct HeadFile {
    file: Box<dyn File>,
    path: PathBuf,
    pub head: Head,
    /// Where the older slot lies.
    spare: u64,
}

impl HeadFile {
    /// Overwrites the older slot, without a sync.
    pub fn advance(&mut self, head: Head) -> Result<()> {
        self.file.write_at(&head::encode_slot(&head), self.spare).at(&self.path)?;
        self.spare = head::OFFSETS[1] as u64 - self.spare;
        self.head = head;
        Ok(())
    }

    /// Overwrites both slots, durably.
    pub fn store(&mut self, head: Head) -> Result<()> {
        for _ in head::OFFSETS {
            self.advance(head)?;
            self.file.sync().at(&self.path)?;
        }
        Ok(())
    }

    /// Raises the generation to an odd one, which says that the offset cannot be trusted.
    pub fn begin_rewrite(&mut self) -> Result<()> {
        self.store(Head { generation: self.head.generation | 1, ..self.head })
    }

    /// Makes the generation even again, so that reads made during the rewrite are seen to be stale.
    pub fn end_rewrite(&mut self, end: &Head) -> Result<Head> {
        self.advance(Head { generation: self.head.generation + 1, ..*end })?;
        Ok(self.head)
    }
}
