//! Changing segments that are already written: purging and salvage.

use super::head_file::HeadFile;
use super::log::Log;
use crate::cipher::Cipher;
use crate::entry::{ERASED, Entry};
use crate::error::At;
use crate::fs::Access;
use crate::salvage::Salvager;
use crate::source::{SegmentSource, entries};
use crate::{Error, Head, Result, Salvage, Segment, Seq, segment};

impl Log<'_> {
    pub fn purge(&self, expected: &Head, records: &[Seq]) -> Result<Head> {
        let mut head_file = self.open_head_at(expected)?;
        let records = segment::purgeable(expected, records)?;
        self.remove(&self.temporary_path())?;
        let (mut end, mut rest) = (*expected, &records[..]);
        while let Some(&first) = rest.first() {
            let reached = self.purge_segment(
                &mut head_file,
                expected,
                self.segment_of(expected, first)?,
                rest,
            )?;
            rest = &rest[rest.partition_point(|seq| *seq <= reached.seq).max(1)..];
            if reached.segment == end.segment {
                end.offset = reached.offset;
            }
        }
        self.sync_dir()?;
        if head_file.head.is_rewriting() { head_file.end_rewrite(&end) } else { Ok(end) }
    }

    /// Returns the head at the segment's end.
    fn purge_segment(
        &self,
        head_file: &mut HeadFile,
        head: &Head,
        number: u32,
        records: &[Seq],
    ) -> Result<Head> {
        self.with_segment(head, number, |header, frames, _| {
            let unchanged = frames.last().map_or(header.start, |frame| frame.end);
            // A body that is already zeroed is erased again, since the zeros may not have been
            // synced.
            let to_erase: Vec<_> = entries(frames)
                .filter(|entry| {
                    !entry.body_area.is_empty() && records.binary_search(&entry.seq).is_ok()
                })
                .collect();
            // A purge that is repeated keeps an index file that was made since. A view that has
            // the file open would not know to write it again.
            if !to_erase.is_empty() || !self.has_index_of(&header.segment()) {
                self.remove(&self.index_path(number))?;
            }
            if to_erase.is_empty() {
                return Ok(unchanged);
            }
            let (end, bytes) =
                segment::without_bodies(&header.start, frames, records, self.options)?;
            if !head_file.head.is_rewriting() {
                head_file.begin_rewrite()?;
            }
            match self.replace(&self.segment_path(number), &[&bytes]) {
                Err(Error::StorageFull(_)) => {
                    self.erase_in_place(number, &to_erase).map(|()| unchanged)
                }
                other => other.map(|()| end),
            }
        })
    }

    fn has_index_of(&self, segment: &Segment) -> bool {
        let stored = self.fs().map(&self.index_path(segment.number));
        stored.is_ok_and(|bytes| (*bytes).as_ref().ends_with(&segment.version.to_le_bytes()))
    }

    /// Needs no free space. Bodies are marked as erased, durably, before any of them is touched, so
    /// a power cut leaves no record that looks damaged.
    fn erase_in_place(&self, number: u32, to_erase: &[&Entry]) -> Result<()> {
        let version = segment::new_version(self.partition, self.options)?;
        let file = self.open_segment(number, Access::Write)?;
        let erase = || {
            to_erase.iter().try_for_each(|entry| file.write_at(&[ERASED], entry.state_offset()))?;
            file.write_at(&version, segment::VERSION_OFFSET as u64)?;
            file.sync()?;
            to_erase.iter().try_for_each(|entry| {
                file.write_at(&vec![0; entry.body_area.len()], entry.state_offset() + 1)
            })?;
            file.sync()
        };
        erase().at(&self.segment_path(number))
    }

    pub fn salvage(&self, name: Option<&str>, cipher: &Cipher) -> Result<Salvage> {
        let mut head_file = self.open_head(Access::Write)?;
        let stored = head_file.as_ref().map(|file| file.head);
        let on_disk = self.numbers(".log")?.last().copied().unwrap_or(1);
        let last_segment = stored.map_or(on_disk, |head| head.segment.max(on_disk));
        let acknowledged = stored.map_or(Seq(0), |head| head.seq);
        let salvager =
            Salvager { log: self, acknowledged, last_segment, name, cipher, options: self.options };
        let salvage = salvager.run(|number, bytes| {
            if let Some(file) = head_file.as_mut().filter(|file| !file.head.is_rewriting()) {
                file.begin_rewrite()?;
            }
            self.remove(&self.index_path(number))?;
            self.replace(&self.segment_path(number), &[&bytes])
        })?;
        let (path, file) =
            (self.segment_path(last_segment), self.open_segment(last_segment, Access::Write)?);
        // It may hold frames past HEAD that were never synced.
        file.write_at(&self.range(last_segment, 0..u32::MAX)?, 0)
            .and_then(|()| file.sync())
            .at(&path)?;
        self.sync_dir()?;
        let head = match head_file {
            Some(file)
                if !file.head.is_rewriting()
                    && file.head == Head { generation: file.head.generation, ..salvage.head } =>
            {
                file.head
            }
            Some(mut file) => {
                // The chain may have changed, so no slot may keep the old one.
                let generation = (file.head.generation | 1) + 1;
                file.store(Head { generation, ..salvage.head })?;
                file.head
            }
            None => self.store_new_head(&salvage.head)?,
        };
        Ok(Salvage { head, ..salvage })
    }
}
