//! A folder of Markdown: a log for each day, `MEMORY.md` and `AGENTS.md`.
//!
//! It holds what is in force, for people and file-based agents to read. History, sources and
//! metadata are left out: JSON Lines is the export that loses nothing.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::Offset;
use mnemolog_events::{
    Detail, EpisodeDetail, FactStatus, Memory, Role, RuleDetail, RuleStatus, Trust,
};

use crate::markup::{ATTRIBUTIONS, Fence, escape, escape_block};

/// Writes one user's memories into a folder.
pub struct MarkdownFolder {
    folder: PathBuf,
    user: String,
    /// The log that was last written to.
    log: Option<(Date, BufWriter<File>)>,
    /// For each day's log, the session of its last heading.
    sessions: HashMap<Date, Option<String>>,
    /// Lines by subject, with the user's first.
    facts: BTreeMap<Option<String>, String>,
    rules: String,
    left_out: BTreeMap<&'static str, u64>,
}

impl MarkdownFolder {
    /// Makes the folder. One that holds files is refused, as they may be a project's own.
    pub fn create(folder: &Path, user: &str) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        if fs::read_dir(folder)?.next().is_some() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the folder is not empty"));
        }
        fs::create_dir(folder.join("memory"))?;
        Ok(Self {
            folder: folder.into(),
            user: user.into(),
            log: None,
            sessions: HashMap::new(),
            facts: BTreeMap::new(),
            rules: String::new(),
            left_out: BTreeMap::new(),
        })
    }

    /// Adds a memory, or counts it as left out.
    pub fn add(&mut self, memory: &Memory) -> io::Result<()> {
        let left_out = match &memory.detail {
            Detail::Episode(episode) => return self.add_episode(memory, episode),
            Detail::Fact(fact) if fact.status == FactStatus::Current => {
                let subject = Some(fact.subject.clone()).filter(|subject| *subject != self.user);
                let scope =
                    memory.labels.scope.as_ref().map(|it| format!(" (in {})", one_line(it)));
                let (attribute, scope) = (one_line(&fact.attribute), scope.unwrap_or_default());
                let source =
                    ATTRIBUTIONS.iter().find(|it| it.0 == fact.trust).map_or("", |it| it.1);
                *self.facts.entry(subject).or_default() +=
                    &format!("- **{attribute}:** {}{scope}{source}\n", nested(&fact.value));
                return Ok(());
            }
            Detail::Rule(rule) if rule.status == RuleStatus::Approved => {
                self.rules += &section(memory, rule);
                return Ok(());
            }
            Detail::Fact(_) => "facts that are superseded or disputed",
            Detail::Rule(_) => "rules that are not in force",
            _ => "summaries, reminders and notes",
        };
        *self.left_out.entry(left_out).or_default() += 1;
        Ok(())
    }

    fn add_episode(&mut self, memory: &Memory, episode: &EpisodeDetail) -> io::Result<()> {
        let at = Offset::UTC.to_datetime(memory.at);
        let day = at.date();
        let mut log = match self.log.take() {
            Some((open, log)) if open == day => log,
            other => {
                other.map_or(Ok(()), |(_, mut log)| log.flush())?;
                BufWriter::new(self.append_to(&format!("memory/{day}.md"))?)
            }
        };
        let last = self.sessions.insert(day, memory.session.clone());
        if last.is_none() {
            write!(log, "# {day}\n\n")?;
        }
        if last.clone().flatten() != memory.session {
            let title = memory.session.as_ref().map(|name| format!("Session: {}", one_line(name)));
            let gap = if last.is_some() { "\n" } else { "" };
            write!(log, "{gap}## {}\n\n", title.as_deref().unwrap_or("No session"))?;
        }
        let speaker = episode.speaker.as_ref().map(|name| format!(" ({})", one_line(name)));
        let calls =
            episode.tool_calls.iter().map(|call| format!("\n{} {}", call.name, call.arguments));
        let text = nested(&calls.fold(memory.text.clone(), |text, call| text + &call));
        let (time, speaker) = (at.strftime("%H:%M:%S"), speaker.unwrap_or_default());
        // The role is all that a reader has to tell how far a line is to be believed.
        let role = match (episode.role, memory.trust()) {
            (_, Trust::Tool) => Role::Tool,
            (Role::User, Trust::Agent) => Role::Assistant,
            (role, _) => role,
        };
        writeln!(log, "- {time} **{role}{speaker}:** {text}")?;
        self.log = Some((day, log));
        Ok(())
    }

    /// Writes the facts and rules. Returns how many memories were left out, by reason.
    pub fn finish(mut self) -> io::Result<BTreeMap<&'static str, u64>> {
        self.log.take().map_or(Ok(()), |(_, mut log)| log.flush())?;
        let mut facts = String::from("# Memory\n");
        for (subject, lines) in &self.facts {
            let title =
                subject.as_ref().map(|subject| format!("\n## About {}\n", one_line(subject)));
            facts += &format!("{}\n{lines}", title.unwrap_or_default());
        }
        self.append_to("MEMORY.md")?.write_all(facts.as_bytes())?;
        self.append_to("AGENTS.md")?.write_all(format!("# Rules\n{}", self.rules).as_bytes())?;
        Ok(self.left_out)
    }

    fn append_to(&self, name: &str) -> io::Result<File> {
        let path = self.folder.join(name);
        OpenOptions::new().append(true).open(&path).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => mnemolog_wal::create_private_file(&path),
            _ => Err(error),
        })
    }
}

fn lines(text: &str) -> Vec<String> {
    text.trim().replace("\r\n", "\n").split(['\n', '\r']).map(Into::into).collect()
}

fn one_line(text: &str) -> String {
    escape(&lines(text).join(" "))
}

/// Indents and escapes a text's later lines, so that none of them starts an entry or a section.
fn nested(text: &str) -> String {
    let mut lines = lines(text);
    lines.iter_mut().skip(1).for_each(|line| *line = escape_block(line));
    escape(&lines.join("\n  "))
}

fn section(memory: &Memory, rule: &RuleDetail) -> String {
    let mut section = format!("\n## {}\n\n", one_line(&rule.name));
    if let Some(scope) = &memory.labels.scope {
        section += &format!("Only in {}:\n\n", one_line(scope));
    }
    let mut fence = Fence::default();
    for line in lines(&memory.text) {
        // Tags are escaped in code too, since viewers disagree on where a fence ends.
        section += &escape(&if fence.covers(&line) { line } else { escape_block(&line) });
        section.push('\n');
    }
    section.extend(fence.open().map(|mark| format!("{mark}\n")));
    for (index, step) in rule.steps.iter().enumerate() {
        let gap = if index == 0 { "\n" } else { "" };
        section += &format!("{gap}{}. {}\n", index + 1, escape_block(&one_line(step)));
    }
    section
}
