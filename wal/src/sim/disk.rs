//! What a simulated disk holds, and what a power cut leaves of it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use fastrand::Rng;

/// A file's or folder's place in `Disk::nodes`. The root is 0.
pub(super) type Inode = usize;

#[derive(Clone)]
enum Change {
    Write(usize, Vec<u8>),
    Truncate(usize),
}

impl Change {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Write(offset, data) => {
                bytes.resize(bytes.len().max(offset + data.len()), 0);
                bytes[*offset..][..data.len()].copy_from_slice(data);
            }
            Self::Truncate(len) => bytes.resize(*len, 0),
        }
    }
}

/// One atomic change to a folder: names that now lead somewhere, or nowhere.
type Relink = Vec<(String, Option<Inode>)>;

fn relink(entries: &mut BTreeMap<String, Inode>, change: &Relink) {
    for (name, inode) in change {
        match inode {
            Some(inode) => entries.insert(name.clone(), *inode),
            None => entries.remove(name),
        };
    }
}

/// What programs see, what is safely stored, and the changes that lie between the two.
#[derive(Clone, Default)]
struct Cached<T, C> {
    seen: T,
    durable: T,
    pending: Vec<C>,
}

#[derive(Clone)]
enum Node {
    File(Cached<Vec<u8>, Change>),
    Dir(Cached<BTreeMap<String, Inode>, Relink>),
}

#[derive(Clone)]
pub(super) struct Disk {
    pub most_inodes: Option<usize>,
    nodes: Vec<Node>,
}

fn names(path: &Path) -> impl Iterator<Item = String> {
    path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy().into_owned()),
        _ => None,
    })
}

impl Disk {
    pub fn new() -> Self {
        Self { most_inodes: None, nodes: vec![Node::Dir(Cached::default())] }
    }

    pub fn find(&self, path: &Path) -> io::Result<Inode> {
        names(path).try_fold(0, |dir, name| {
            self.entries(dir)?.get(&name).copied().ok_or(ErrorKind::NotFound.into())
        })
    }

    /// The folder that a path is in, and its name there.
    pub fn place(&self, path: &Path) -> io::Result<(Inode, String)> {
        let name = names(path).last().ok_or(ErrorKind::InvalidInput)?;
        let dir = self.find(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
        self.entries(dir).map(|_| (dir, name))
    }

    pub fn entries(&self, inode: Inode) -> io::Result<&BTreeMap<String, Inode>> {
        match &self.nodes[inode] {
            Node::Dir(dir) => Ok(&dir.seen),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub fn bytes(&self, inode: Inode) -> io::Result<&[u8]> {
        match &self.nodes[inode] {
            Node::File(file) => Ok(&file.seen),
            Node::Dir(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    pub fn relink(&mut self, dir: Inode, change: Relink) {
        if let Node::Dir(dir) = &mut self.nodes[dir] {
            relink(&mut dir.seen, &change);
            dir.pending.push(change);
        }
    }

    pub fn create(&mut self, path: &Path, folder: bool) -> io::Result<Inode> {
        let (dir, name) = self.place(path)?;
        if self.most_inodes.is_some_and(|most| self.count(0) >= most) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let file = Cached { seen: Vec::new(), durable: Vec::new(), pending: Vec::new() };
        self.nodes.push(if folder { Node::Dir(Cached::default()) } else { Node::File(file) });
        self.relink(dir, vec![(name, Some(self.nodes.len() - 1))]);
        Ok(self.nodes.len() - 1)
    }

    pub fn write(&mut self, inode: Inode, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.change(inode, Change::Write(offset, bytes.to_vec()));
        }
    }

    pub fn truncate(&mut self, inode: Inode, len: usize) {
        self.change(inode, Change::Truncate(len));
    }

    fn change(&mut self, inode: Inode, change: Change) {
        if let Node::File(file) = &mut self.nodes[inode] {
            change.apply(&mut file.seen);
            file.pending.push(change);
        }
    }

    pub fn sync(&mut self, inode: Inode) {
        match &mut self.nodes[inode] {
            Node::File(file) => {
                file.pending.drain(..).for_each(|change| change.apply(&mut file.durable))
            }
            Node::Dir(dir) => {
                dir.pending.drain(..).for_each(|change| relink(&mut dir.durable, &change))
            }
        }
    }

    /// As on Linux, the writes that failed can still be read, and no later sync stores them.
    pub fn fail_sync(&mut self, inode: Inode, rng: &mut Rng) {
        if let Node::File(file) = &mut self.nodes[inode] {
            file.pending.retain(|change| matches!(change, Change::Truncate(_)) || rng.u8(..4) == 0);
        }
    }

    /// Each unsynced change survives or not by itself, and a write may survive in part.
    pub fn power_cut(&mut self, rng: &mut Rng) {
        for node in &mut self.nodes {
            // Losing everything and losing nothing are both common, and rarely come up by chance.
            let odds = [0, 2, 3, 4][rng.usize(..4)];
            match node {
                Node::File(file) => {
                    for change in file.pending.drain(..) {
                        if rng.u8(..4) < odds {
                            tear(change, rng).iter().for_each(|part| part.apply(&mut file.durable));
                        }
                    }
                    file.seen.clone_from(&file.durable);
                }
                Node::Dir(dir) => {
                    for change in dir.pending.drain(..).filter(|_| rng.u8(..4) < odds) {
                        relink(&mut dir.durable, &change);
                    }
                    dir.seen.clone_from(&dir.durable);
                }
            }
        }
    }

    /// Calls `visit` with every file that has a path.
    pub fn walk(&self, inode: Inode, path: PathBuf, visit: &mut dyn FnMut(PathBuf, &[u8])) {
        match &self.nodes[inode] {
            Node::File(file) => visit(path, &file.seen),
            Node::Dir(dir) => {
                dir.seen.iter().for_each(|(name, child)| self.walk(*child, path.join(name), visit))
            }
        }
    }

    /// This file, or all the files below this folder.
    pub fn files_in(&self, inode: Inode) -> Vec<Inode> {
        match &self.nodes[inode] {
            Node::File(_) => vec![inode],
            Node::Dir(dir) => dir.seen.values().flat_map(|it| self.files_in(*it)).collect(),
        }
    }

    /// How many files and folders this one is, with all below it.
    pub fn count(&self, inode: Inode) -> usize {
        match &self.nodes[inode] {
            Node::File(_) => 1,
            Node::Dir(dir) => 1 + dir.seen.values().map(|it| self.count(*it)).sum::<usize>(),
        }
    }

    pub fn used(&self, inode: Inode) -> u64 {
        match &self.nodes[inode] {
            Node::File(file) => file.seen.len() as u64,
            Node::Dir(dir) => dir.seen.values().map(|child| self.used(*child)).sum(),
        }
    }
}

/// A write whole, or only its start, or without a stretch in its middle.
fn tear(change: Change, rng: &mut Rng) -> Vec<Change> {
    let Change::Write(offset, data) = &change else { return vec![change] };
    let cut = rng.usize(..data.len());
    let resumed = rng.usize(cut..=data.len());
    let start = Change::Write(*offset, data[..cut].to_vec());
    match rng.u8(..4) {
        0 => vec![start],
        1 => vec![start, Change::Write(offset + resumed, data[resumed..].to_vec())],
        _ => vec![change],
    }
}
