//! The files that clients keep beside their transcripts. Tools and agents wrote them, though
//! their content may look like a user's.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf, absolute};

use crate::project;

/// Who wrote a file, going by where it lies.
#[derive(Debug, Default, PartialEq)]
pub(crate) enum Origin {
    /// Whoever its content says.
    #[default]
    Caller,
    /// An agent's notes, with the project of the transcripts beside them.
    AgentNotes(Option<String>),
    /// It is in a client's own folder, where only transcripts say who spoke.
    Client,
    /// A tool's output, or a conversation between agents.
    Tool,
}

/// The transcripts of an input that have been read, by their paths without the extension, and the
/// project of each folder that had one.
#[derive(Default)]
pub(crate) struct Transcripts {
    files: HashSet<PathBuf>,
    projects: HashMap<PathBuf, Option<String>>,
}

impl Transcripts {
    pub fn note(&mut self, file: &str, project: Option<&str>) {
        let Ok(path) = absolute(file) else { return };
        let known = self.projects.entry(path.parent().unwrap_or(&path).into()).or_default();
        *known = known.take().or(project.map(Into::into));
        self.files.insert(path.with_extension(""));
    }

    pub fn origin_of(&self, file: &str) -> Origin {
        let path = absolute(file).unwrap_or_else(|_| file.into());
        // From the file's own folder upwards.
        let folders: Vec<&str> =
            path.ancestors().skip(1).filter_map(|it| it.file_name()?.to_str()).collect();
        let is_within = |outer, inner: &str| {
            folders.windows(2).any(|it| it[1] == outer && it[0].starts_with(inner))
        };
        let is_clients = is_within(".claude", "projects")
            || is_within(".cursor", "projects")
            || is_within(".codex", "sessions")
            || is_within(".codex", "archived_sessions");
        let is_side_file = folders
            .iter()
            .take(3)
            .any(|it| ["tool-results", "subagents", "agent-tools"].contains(it));
        let in_memory = path.ancestors().skip(1).take(2).find(|it| it.ends_with("memory"));
        let beside = in_memory.and_then(Path::parent);
        let project = beside.and_then(|folder| self.projects.get(folder));
        if is_side_file {
            Origin::Tool
        } else if project.is_some()
            || beside.is_some_and(|it| is_clients || is_named_for_a_path(it))
            || is_within(".claude", "agent-memory")
            || is_within(".codex", "memories")
        {
            Origin::AgentNotes(project.cloned().flatten())
        } else if is_clients || path.ancestors().skip(1).any(|it| self.files.contains(it)) {
            Origin::Client
        } else {
            Origin::Caller
        }
    }
}

/// Whether a file of an input is to be read after the transcripts beside it.
pub(crate) fn is_read_last(name: &str) -> bool {
    name.split(['/', '\\']).rev().skip(1).take(2).any(|folder| folder == "memory")
}

/// Claude Code calls the folder for `/home/ana` `-home-ana`, and that for `C:\code` `C--code`.
fn is_named_for_a_path(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('-') || name.get(1..3) == Some("--")
}

/// The project of a Cursor transcript, which names its working folder only in its own path, as in
/// `home-ana-shop/agent-transcripts`. If that folder is not on this machine, it is that name.
pub(super) fn cursor_project(file: &Path) -> Option<String> {
    let path = absolute(file).ok()?;
    let transcripts = path.ancestors().find(|it| it.ends_with("agent-transcripts"))?;
    let name = transcripts.parent()?.file_name()?.to_string_lossy();
    let found = match &words(&name)[..] {
        [drive, rest @ ..] if cfg!(windows) => find_folder(Path::new(&format!("{drive}:/")), rest),
        words => find_folder(Path::new("/"), words),
    };
    Some(found.map_or_else(|| name.to_string(), |folder| project::of_folder(&folder)))
}

/// The folder below `above` whose path has these words.
fn find_folder(above: &Path, wanted: &[String]) -> Option<PathBuf> {
    if wanted.is_empty() {
        return above.is_dir().then(|| above.into());
    }
    let mut paths: Vec<PathBuf> = fs::read_dir(above).ok()?.flatten().map(|it| it.path()).collect();
    paths.sort();
    paths.into_iter().find_map(|path| {
        let own = words(&path.file_name()?.to_string_lossy());
        find_folder(&path, wanted.strip_prefix(own.as_slice()).filter(|_| !own.is_empty())?)
    })
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(Into::into)
        .collect()
}
