//! Windows' rules for files that are open or mapped.
//!
//! These are the strict ones, of FAT drives and of NTFS before Windows 10. Later NTFS allows more.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use fastrand::Rng;

use super::disk::{Disk, Inode};

/// Who keeps a file in use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    /// A process has it open.
    Handle(usize),
    /// A process has it mapped.
    Mapping(usize),
    /// A virus scanner, or a reader on another thread, has it open until so many calls are made.
    Scanner(u64),
}

/// The files that are in use. Under other systems' rules, none ever is.
#[derive(Default)]
pub(super) struct Sharing {
    pub is_windows: bool,
    calls: u64,
    holders: Vec<(Inode, Holder)>,
    /// The folder and name of each removed file that is still open.
    delete_pending: BTreeMap<Inode, (Inode, String)>,
}

fn denied(is_denied: bool) -> io::Result<()> {
    if is_denied { Err(ErrorKind::PermissionDenied.into()) } else { Ok(()) }
}

impl Sharing {
    pub fn hold(&mut self, inode: Inode, holder: Holder) -> io::Result<()> {
        denied(self.delete_pending.contains_key(&inode))?;
        if self.is_windows {
            self.holders.push((inode, holder));
        }
        Ok(())
    }

    pub fn release(&mut self, disk: &mut Disk, inode: Inode, holder: Holder) {
        if let Some(at) = self.holders.iter().position(|it| *it == (inode, holder)) {
            self.holders.swap_remove(at);
            self.finish_deletes(disk);
        }
    }

    pub fn end_process(&mut self, disk: &mut Disk, process: usize) {
        let own = [Holder::Handle(process), Holder::Mapping(process)];
        self.holders.retain(|(_, holder)| !own.contains(holder));
        self.finish_deletes(disk);
    }

    /// A delete that was pending never happens.
    pub fn power_cut(&mut self) {
        *self = Self { is_windows: self.is_windows, ..Self::default() };
    }

    pub fn count_call(&mut self, disk: &mut Disk) {
        self.calls += 1;
        self.holders.retain(|(_, holder)| *holder != Holder::Scanner(self.calls));
        self.finish_deletes(disk);
    }

    /// Sometimes has a scanner open a file at the worst moment, for a few calls.
    pub fn maybe_scan(&mut self, disk: &Disk, inode: Inode, rng: &mut Rng) {
        if self.is_windows && rng.u8(..4) == 0 {
            let files = disk.files_in(inode);
            if let Some(file) = rng.choice(files) {
                let _ = self.hold(file, Holder::Scanner(self.calls + rng.u64(1..5)));
            }
        }
    }

    pub fn check_unmapped(&self, inode: Inode) -> io::Result<()> {
        denied(self.holders.iter().any(|it| matches!(it, (at, Holder::Mapping(_)) if *at == inode)))
    }

    /// An open file can be renamed, but not replaced, and its folder cannot be renamed.
    pub fn check_rename(&self, disk: &Disk, from: Inode, to: Option<Inode>) -> io::Result<()> {
        if !self.is_windows {
            return Ok(());
        }
        let inside: BTreeSet<_> =
            disk.files_in(from).into_iter().filter(|it| *it != from).collect();
        let in_the_way =
            |(inode, _): &(Inode, Holder)| Some(*inode) == to || inside.contains(inode);
        denied(self.delete_pending.contains_key(&from) || self.holders.iter().any(in_the_way))
    }

    /// Removes a file or folder now, or when its last handle is closed.
    pub fn remove(
        &mut self,
        disk: &mut Disk,
        inode: Inode,
        place: (Inode, String),
    ) -> io::Result<()> {
        if self.is_windows && disk.entries(inode).is_ok_and(|entries| !entries.is_empty()) {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.check_unmapped(inode)?;
        denied(self.delete_pending.insert(inode, place).is_some())?;
        self.finish_deletes(disk);
        Ok(())
    }

    fn finish_deletes(&mut self, disk: &mut Disk) {
        self.delete_pending.retain(|inode, (dir, name)| {
            let is_open = self.holders.iter().any(|(held, _)| held == inode);
            if !is_open {
                disk.relink(*dir, vec![(name.clone(), None)]);
            }
            is_open
        });
    }
}
