//! An open HEAD, and the order in which its slots are written and synced.

use std::path::PathBuf;

use crate::error::At;
use crate::fs::File;
use crate::head::{self, Stored};
use crate::{Head, PartitionId, Result};

pub(super) struct HeadFile {
    file: Box<dyn File>,
    path: PathBuf,
    /// The last record known to be durable.
    pub head: Head,
    /// Where the older slot lies.
    spare: u64,
    is_relaxed: bool,
    /// The last relaxed commit, and where the older of its slots lies, counted from the first.
    tip: Option<(Head, u64)>,
}

impl HeadFile {
    /// `None` if both of the first two slots are bad.
    pub fn read(file: Box<dyn File>, path: PathBuf, id: PartitionId) -> Result<Option<Self>> {
        let (mut buffer, mut retries) = ([0; head::TIP + head::FILE], 2);
        loop {
            let len = file.read_at(&mut buffer, 0).at(&path)?;
            let (bytes, is_relaxed) = (&buffer[..len], len > head::FILE);
            let synced = head::parse(id, bytes);
            let tip = bytes.get(head::TIP..).and_then(|bytes| head::parse(id, bytes));
            // A read that overlaps two writes can find both slots of a pair torn.
            if retries == 0 || synced.is_some() && tip.is_some() == is_relaxed {
                return Ok(synced.map(|(head, spare)| Self {
                    file,
                    path,
                    head,
                    spare,
                    is_relaxed,
                    tip,
                }));
            }
            retries -= 1;
        }
    }

    pub fn stored(&self) -> Stored {
        let unsynced = self.tip().filter(|tip| head::order(tip) > head::order(&self.head));
        Stored { synced: self.head, unsynced, is_relaxed: self.is_relaxed }
    }

    pub fn tip(&self) -> Option<Head> {
        self.tip.map(|(tip, _)| tip)
    }

    /// Overwrites the older slot, without a sync.
    fn advance(&mut self, head: Head) -> Result<()> {
        self.file.write_at(&head::encode_slot(&head), self.spare).at(&self.path)?;
        self.spare = head::OFFSETS[1] as u64 - self.spare;
        self.head = head;
        Ok(())
    }

    /// Notes that the log is durable up to `head`.
    ///
    /// In a relaxed log, recovery cuts whatever is broken past HEAD. So there HEAD is synced too,
    /// or damage to durable frames could pass for the work of a power cut.
    pub fn advance_synced(&mut self, head: Head, stays_relaxed: bool) -> Result<()> {
        self.advance(head)?;
        if !self.is_relaxed {
            return Ok(());
        }
        if !stays_relaxed {
            self.file.truncate(head::FILE as u64).at(&self.path)?;
            (self.is_relaxed, self.tip) = (false, None);
        }
        self.file.sync().at(&self.path)
    }

    /// Makes room for a tip, durably, so that recovery will expect unsynced frames. A tip is written
    /// only after this sync, and so shows that it is done.
    pub fn relax(&mut self) -> Result<()> {
        if self.tip.is_none() {
            self.file.write_at(&[0; head::FILE], head::TIP as u64).at(&self.path)?;
            self.file.sync().at(&self.path)?;
            self.is_relaxed = true;
        }
        Ok(())
    }

    /// Overwrites the tip's older slot, without a sync.
    pub fn advance_tip(self, tip: Head) -> Result<()> {
        let offset = head::TIP as u64 + self.tip.map_or(0, |(_, spare)| spare);
        self.file.write_at(&head::encode_slot(&tip), offset).at(&self.path)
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
