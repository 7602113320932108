//! What a simulated process has open: files, mappings and locks.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::{SimFs, State};
use crate::sim::disk::Inode;
use crate::sim::sharing::Holder;
use crate::{Access, Contents, File};

/// A process's use of a file, which ends when this is dropped.
pub(super) struct Held {
    pub fs: SimFs,
    pub inode: Inode,
    pub holder: Holder,
}

impl Drop for Held {
    fn drop(&mut self) {
        let State { disk, sharing, .. } = &mut *self.fs.machine.state.lock();
        sharing.release(disk, self.inode, self.holder);
    }
}

pub(super) struct SimMapping {
    pub bytes: Vec<u8>,
    pub _held: Held,
}

impl AsRef<[u8]> for SimMapping {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Contents for SimMapping {}

pub(super) struct SimLock(pub Held);

impl Drop for SimLock {
    fn drop(&mut self) {
        let Held { fs, inode, .. } = &self.0;
        let mut state = fs.machine.state.lock();
        if state.locks.get(inode) == Some(&fs.process) {
            state.locks.remove(inode);
            fs.machine.unlocked.notify_all();
        }
    }
}

pub(super) struct SimFile {
    pub held: Held,
    pub path: PathBuf,
    pub access: Access,
}

impl SimFile {
    fn check_writable(&self) -> io::Result<()> {
        if self.access == Access::Read { Err(ErrorKind::PermissionDenied.into()) } else { Ok(()) }
    }
}

impl File for SimFile {
    fn size(&self) -> io::Result<u64> {
        self.held.fs.call(|state| Ok(state.disk.bytes(self.held.inode)?.len() as u64))
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.held.fs.call(|state| {
            io::Read::read(
                &mut state.disk.bytes(self.held.inode)?.get(offset as usize..).unwrap_or_default(),
                buffer,
            )
        })
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.check_writable()?;
        let cut_short = |state: &mut State| {
            let len = state.rng.usize(..=bytes.len());
            let _ = state.write(self.held.inode, offset as usize, &bytes[..len]);
        };
        self.held
            .fs
            .call_or(|state| state.write(self.held.inode, offset as usize, bytes), cut_short)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.check_writable()?;
        self.held.fs.call(|state| {
            state.sharing.check_unmapped(self.held.inode)?;
            state.disk.truncate(self.held.inode, len as usize);
            Ok(())
        })
    }

    fn sync(&self) -> io::Result<()> {
        self.held.fs.call(|state| {
            if state.sharing.is_windows {
                self.check_writable()?;
            }
            state.sync(self.held.inode, &self.path)
        })
    }
}
