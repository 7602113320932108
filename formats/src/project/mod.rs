//! The project that a folder belongs to: its git repository, or else the folder itself.
//!
//! It reads a few of git's files and starts no process, since a hook asks at every prompt.

mod remote;

use std::fs;
use std::path::{Path, PathBuf};

use mnemolog_events::limits::NAME_BYTES;

use remote::Remote;

/// The file in git's folder that lists where a repository with no remote has been.
const PATHS_FILE: &str = "mnemolog-paths";

/// How many clones of clones are followed. Two repositories may name each other.
const LOCAL_CLONES: usize = 8;

/// The scope for a folder, which need not exist any more.
///
/// | The folder is in | The scope |
/// |---|---|
/// | A repository or submodule with a remote | Its address, as in `github.com/acme/shop` |
/// | A clone of a repository on this machine | That repository's scope |
/// | A repository with no remote | The path of its main worktree |
/// | No repository | Its own path |
pub fn of_folder(folder: &Path) -> String {
    let folder = resolved(folder);
    shortened(Repository::around(&folder).map_or_else(|| path_name(&folder), Repository::name))
}

/// The scope for a folder that a transcript names. Another system's path, such as `C:\shop` on
/// Linux, is its own scope: it would otherwise be looked for below the working folder.
pub(crate) fn of_recorded_folder(path: &str) -> String {
    if Path::new(path).is_absolute() { of_folder(Path::new(path)) } else { shortened(path.into()) }
}

/// The name of the folder that holds a folder's repository, if it is in one.
pub fn repository_name(folder: &Path) -> Option<String> {
    Some(Repository::around(&resolved(folder))?.root.file_name()?.to_string_lossy().into())
}

/// Whether a scope is spelled as a remote's address is.
pub fn is_address(scope: &str) -> bool {
    // A Windows path may have both kinds of slash.
    let is_host = |it: &str| it.contains('.') && !it.starts_with('.') && !it.contains('\\');
    scope.split_once('/').is_some_and(|(host, _)| is_host(host))
}

/// The scopes that a folder's repository had before it was moved.
///
/// A repository with no remote is known by its path alone. So this also notes today's path in
/// git's own folder, which moves with it.
pub fn track_moves(folder: &Path) -> Vec<String> {
    let Some(repository) = Repository::around(&resolved(folder)) else { return Vec::new() };
    let file = repository.git.join(PATHS_FILE);
    let noted = read(&file).unwrap_or_default();
    // If a path is still there, this repository is a copy, and may have become something else.
    let is_gone = |path: &&str| Path::new(path).is_absolute() && !Path::new(path).exists();
    let former: Vec<String> = noted.lines().filter(is_gone).map(Into::into).collect();
    if repository.remote().is_none() {
        let paths = former.iter().cloned().chain([path_name(&repository.root)]);
        let paths: String = paths.map(|path| path + "\n").collect();
        if paths != noted {
            // A repository that cannot be written to still has its project.
            let _ = fs::write(file, paths);
        }
    }
    former
}

struct Repository {
    /// Its main worktree, or git's folder if it has none.
    root: PathBuf,
    /// Git's folder that all its worktrees share.
    git: PathBuf,
}

impl Repository {
    fn around(folder: &Path) -> Option<Self> {
        // Some people keep their settings in a repository at home. What lies below is not of it.
        let home = std::env::home_dir().map(|home| resolved(&home));
        let is_too_wide = |above: &Path| above.parent().is_none() || home.as_deref() == Some(above);
        let candidates = folder.ancestors().take_while(|&it| it == folder || !is_too_wide(it));
        candidates.into_iter().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let mut git = root.join(".git");
        // In a linked worktree or a submodule, it is a file that says where the folder is.
        if let Some(link) = read(&git) {
            git = resolved(&root.join(link.strip_prefix("gitdir:")?.trim()));
        }
        if let Some(common) = read(&git.join("commondir")) {
            let git = resolved(&git.join(common.trim()));
            let main = git.parent().filter(|_| git.ends_with(".git")).unwrap_or(&git);
            return Some(Self { root: main.into(), git });
        }
        git.join("HEAD").exists().then(|| Self { root: root.into(), git })
    }

    fn bare(git: &Path) -> Option<Self> {
        let root = git.parent().filter(|_| git.ends_with(".git")).unwrap_or(git);
        git.join("HEAD").exists().then(|| Self { root: root.into(), git: git.into() })
    }

    fn remote(&self) -> Option<Remote> {
        Remote::of_config(&read(&self.git.join("config"))?)
    }

    fn name(mut self) -> String {
        let mut followed = Vec::new();
        while followed.len() < LOCAL_CLONES && !followed.contains(&self.root) {
            let source = match self.remote() {
                None => return path_name(&self.root),
                Some(Remote::Address(address)) => return address,
                Some(Remote::Path(path)) => resolved(&self.root.join(path)),
            };
            let Some(next) = Self::at(&source).or_else(|| Self::bare(&source)) else {
                return path_name(&source);
            };
            followed.push(std::mem::replace(&mut self, next).root);
        }
        path_name(followed.iter().min().unwrap_or(&self.root))
    }
}

/// The text of a regular file.
fn read(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

/// The absolute path, with the links followed in the part of it that still exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let found = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    found.unwrap_or(path)
}

fn path_name(path: &Path) -> String {
    // Windows puts these before a canonical path, and no shell shows them.
    path.to_string_lossy().replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").into()
}

/// A name that is too long for a scope keeps its start, and a hash of the whole.
fn shortened(name: String) -> String {
    if name.len() <= NAME_BYTES {
        return name;
    }
    let hash = blake3::hash(name.as_bytes()).to_hex();
    format!("{}~{}", &name[..name.floor_char_boundary(NAME_BYTES - 17)], &hash[..16])
}

/// Reads any text as git's config.
pub(crate) fn fuzz(config: &str) {
    std::hint::black_box(Remote::of_config(config));
}
