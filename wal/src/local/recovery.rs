//! The recovery table: what lies past HEAD, and what to do about it.
//!
//! | Found | Action |
//! |---|---|
//! | Whole frames past HEAD | Write them again, sync, advance HEAD |
//! | A broken last frame past HEAD | Cut it, and report that |
//! | Damage at or before HEAD, a short log, a whole frame after damage | `Corrupt` |
//! | In a relaxed log, anything broken past HEAD in the last segment | Cut it with all that follows |
//! | A log that ends before its tip | Raise the generation, and report that |
//! | HEAD missing, or both slots bad | Rebuild it from the log, and report that |
//! | An odd generation | A rewrite was cut short: find HEAD's offset anew |

use std::io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};

use super::log::Log;
use crate::error::At;
use crate::frame::{self, Damage};
use crate::fs::Access;
use crate::head::Stored;
use crate::segment::{self, Header};
use crate::source::SegmentSource;
use crate::{Finding, Head, Result, head};

/// What the files hold, found without changing them.
pub(super) struct RecoveryScan {
    /// The end of the log according to HEAD.
    known: Head,
    /// After the last whole frame.
    pub end: Head,
    /// The segment and offset from which a broken frame runs to the end of the log.
    torn: Option<(u32, u32)>,
    /// The last relaxed commit, if it is past HEAD.
    tip: Option<Head>,
}

impl Log<'_> {
    /// The head, if the log is whole and durable up to it and ends there.
    pub fn settled(&self, stored: Option<Stored>) -> Result<Option<Head>> {
        match stored {
            Some(Stored { synced, unsynced: None, .. }) if self.ends_at(&synced)? => {
                Ok(Some(synced))
            }
            _ => Ok(None),
        }
    }

    pub fn scan(&self, stored: Option<Stored>) -> Result<RecoveryScan> {
        let (known, tip, is_relaxed) = match stored {
            Some(stored) => (self.locate(&stored.synced)?, stored.unsynced, stored.is_relaxed),
            None => (self.start_of_last_commit()?, None, false),
        };
        let mut end = known;
        loop {
            let bytes = self.range(end.segment, end.offset..u32::MAX)?;
            let start = end;
            let damage = advance(&mut end, &bytes);
            let more = self.has_segment(end.segment + 1)?;
            if let Some(damage) = damage {
                let rest = &bytes[(end.offset - start.offset) as usize..];
                if more || !is_relaxed && holds_frame(&end, rest) {
                    return Err(damage.in_file(self.file(end.segment)));
                }
                return Ok(RecoveryScan { known, end, torn: Some((end.segment, end.offset)), tip });
            }
            if !more {
                return Ok(RecoveryScan { known, end, torn: None, tip });
            }
            let next = segment::after(&end);
            if self.is_torn_from_its_start(&next)? {
                return Ok(RecoveryScan { known, end, torn: Some((next.segment, 0)), tip });
            }
            end = next;
        }
    }

    /// A segment's header and first frame are one write, and tear together.
    fn is_torn_from_its_start(&self, start: &Head) -> Result<bool> {
        let bytes = self.range(start.segment, 0..u32::MAX)?;
        let header = Header::parse(self.partition, start.segment, &bytes);
        if header
            .is_ok_and(|header| (header.start.seq, header.start.chain) != (start.seq, start.chain))
        {
            return Err(self.corrupt(start.segment, 0, "the segment does not continue the log"));
        }
        let frames = bytes.get(segment::HEADER as usize..).unwrap_or_default();
        let first = frame::parse(start, frames);
        let later = first
            .as_ref()
            .map_or(frames, |first| &frames[(first.end.offset - start.offset) as usize..]);
        let followed = self.has_segment(start.segment + 1)? || holds_frame(start, later);
        match header.and_then(|header| first.map(|_| header)) {
            Ok(header) => Ok(!header.version_intact && !followed),
            Err(damage) if followed => Err(damage.in_file(self.file(start.segment))),
            Err(_) => Ok(true),
        }
    }

    fn has_segment(&self, number: u32) -> Result<bool> {
        Ok(self.size(&self.segment_path(number))?.is_some())
    }

    /// Checks that the log reaches a stored head, and finds the offset at which it does.
    fn locate(&self, head: &Head) -> Result<Head> {
        self.with_segment(head, head.segment, |_, _, bytes| {
            Ok(Head { offset: bytes.len() as u32, ..*head })
        })
    }

    /// Where to start a scan when HEAD is lost: the segment before the last. Only the last commit
    /// can be torn, and it comes after that point.
    fn start_of_last_commit(&self) -> Result<Head> {
        let last = self.numbers(".log")?.last().copied().unwrap_or(1);
        let start = self.header(last.saturating_sub(1).max(1))?.start;
        Ok(Head { generation: head::UNSTORED, ..start })
    }

    /// Reports what a scan found. The wording also fits a read-only open, which repairs nothing.
    pub fn findings(&self, stored: Option<Stored>, scan: &RecoveryScan) -> Vec<Finding> {
        let rebuilt = stored.is_none().then(|| {
            format!(
                "{} was missing or damaged, and is rebuilt from the log",
                self.head_path().display()
            )
        });
        let cut = scan.torn.map(|(number, offset)| {
            format!(
                "{} ended in an unfinished commit, which is cut at byte {offset}",
                self.file(number)
            )
        });
        let lost = scan.tip.filter(|tip| tip.seq > scan.end.seq).map(|tip| {
            format!(
                "{} lost records {} to {}, which were written with relaxed durability",
                self.file(scan.end.segment),
                scan.end.seq.0 + 1,
                tip.seq.0
            )
        });
        rebuilt
            .into_iter()
            .chain(lost.or(cut))
            .map(|message| Finding::note(self.partition, message))
            .collect()
    }

    /// Makes the files and HEAD agree with a scan.
    pub fn repair(&self, scan: &RecoveryScan) -> Result<Head> {
        let RecoveryScan { known, end, torn, tip } = *scan;
        // A first try that ran out of space may have removed the segment already.
        if let Some((number, offset)) = torn
            && self.has_segment(number)?
        {
            // Truncated first, so that after a crash none of it can reappear behind a later commit.
            let (path, file) =
                (self.segment_path(number), self.open_segment(number, Access::Write)?);
            file.truncate(offset.into()).and_then(|()| file.sync()).at(&path)?;
            // Windows removes a file only once it is closed.
            drop(file);
            if offset == 0 {
                self.remove(&path)?;
            }
        }
        // With a tip, an earlier recovery may have cut the log and died before syncing that.
        let needs_sync = end.seq > known.seq || tip.is_some();
        for number in (known.segment..=end.segment).filter(|_| needs_sync) {
            let offset = if number == known.segment { known.offset } else { 0 };
            let (path, bytes) = (self.segment_path(number), self.range(number, offset..u32::MAX)?);
            let file = self.open_segment(number, Access::Write)?;
            file.write_at(&bytes, offset.into()).and_then(|()| file.sync()).at(&path)?;
        }
        // Whoever made or renamed a segment may have died before syncing the folder.
        let only_appended = tip == Some(end) && torn.is_none() && end.segment == known.segment;
        if !only_appended {
            self.sync_dir()?;
        }
        let Some(mut file) = self.open_head(Access::Write)? else {
            return self.store_new_head(&end);
        };
        let mut head = Head { generation: file.head.generation.next_multiple_of(2), ..end };
        if let Some(tip) = file.tip().filter(|tip| head::order(tip) > head::order(&head)) {
            // Other records will get the lost ones' numbers. This voids the tip, and every view.
            head.generation = (tip.generation | 1) + 1;
        }
        file.advance_synced(head, true).map(|()| head)
    }

    /// Syncs the commits past HEAD without changing a byte, for a read-only open.
    pub fn sync_in_place(&self, scan: &RecoveryScan) -> Result<()> {
        let path = self.segment_path(scan.end.segment);
        let sync = |access| self.fs().open(&path, access).and_then(|file| file.sync());
        let synced = match sync(Access::Read) {
            // Windows syncs only a file that is open for writing.
            Err(error) if error.kind() == PermissionDenied => sync(Access::Write),
            synced => synced,
        };
        match synced {
            // Some read-only file systems have no sync.
            Err(error)
                if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput) =>
            {
                Ok(())
            }
            synced => synced.at(&path),
        }
    }

    /// Writes a new HEAD. The old generation is lost, so the new one comes from the clock, which
    /// makes it higher than any before.
    pub fn store_new_head(&self, end: &Head) -> Result<Head> {
        let generation = head::FIRST + 2 * self.options.clock.now().clamp(1, 1 << 60) as u64;
        let head = Head { generation, ..*end };
        self.replace(&self.head_path(), &[&head::encode(&head)])?;
        self.sync_dir()?;
        Ok(head)
    }
}

/// Moves `head` over the whole frames in `bytes`, and returns the damage that stopped it.
fn advance(head: &mut Head, bytes: &[u8]) -> Option<Damage> {
    segment::frames(*head, bytes).find_map(|frame| frame.map(|frame| *head = frame.end).err())
}

/// Whether a whole frame of records past `head` starts anywhere in `bytes`.
fn holds_frame(head: &Head, bytes: &[u8]) -> bool {
    (0..bytes.len()).any(|skip| {
        frame::parse_any(head, &bytes[skip..]).is_some_and(|frame| frame.end.seq > head.seq)
    })
}
