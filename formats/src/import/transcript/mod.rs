//! The transcripts of coding agents, for `import` and for hooks.
//!
//! A reader for each client turns a line into entries. [`Transcript`] gathers those into turns,
//! and stores each turn's messages and work. Both callers give a record the same key, so that
//! neither doubles what the other stored, nor brings back what was erased.

mod claude_code;
mod codex;
mod cursor;
mod errors;
pub(super) mod folders;
pub(crate) mod follow;
mod shell;
pub(crate) mod typed;
pub(crate) mod work;

use std::path::Path;

use mnemolog_context::without_prompt;
use mnemolog_events::time::LocalTime;
use mnemolog_events::{Episode, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::text_in;
use super::json::{is_filler, parse_line};
use super::sink::{Format, Sink};
use super::text::Text;
use crate::error::{Cause, Result};
use crate::project;
use work::{Step, Work};

const BOOKKEEPING: &str = "a transcript's bookkeeping";
const INJECTED: &str = "text that the program added to the conversation";
const BETWEEN_AGENTS: &str = "messages between agents";

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the products' names")]
pub enum Client {
    ClaudeCode,
    Codex,
    Cursor,
}

impl Client {
    /// Its name on the command line, which its records' keys start with.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }

    /// The client that wrote this line of a transcript, if one did.
    pub(super) fn of_record(record: &Value) -> Option<Self> {
        let has = |name: &str| record.get(name).is_some();
        match text_in(record, "type") {
            _ if has("text") || has("messages") => None,
            Some("session_meta" | "response_item" | "event_msg" | "turn_context")
                if has("payload") =>
            {
                Some(Self::Codex)
            }
            Some(_) => ["sessionId", "leafUuid", "snapshot", "parentUuid"]
                .into_iter()
                .any(has)
                .then_some(Self::ClaudeCode),
            None => {
                (has("role") && record["message"]["content"].is_array()).then_some(Self::Cursor)
            }
        }
    }

    /// The client whose transcript starts so. The first line may be cut off, or longer than `head`.
    pub(super) fn of_start(head: &str) -> Option<Self> {
        let line = head.lines().find(|line| !is_filler(line))?.trim();
        if let Some(record) = parse_line(line) {
            return Self::of_record(&record);
        }
        // A whole export on one line has many names too, but starts with another.
        let first = line.strip_prefix('{')?.split('"').nth(1)?;
        let starts_well = ["type", "parentUuid", "timestamp"].contains(&first);
        let has = |name: &str| starts_well && line.contains(&format!("\"{name}\""));
        if has("session_meta") {
            Some(Self::Codex)
        } else if has("parentUuid") || has("queue-operation") || (has("type") && has("sessionId")) {
            Some(Self::ClaudeCode)
        } else {
            line.starts_with(r#"{"role":"user","message":{"content":["#).then_some(Self::Cursor)
        }
    }

    fn format(self) -> Format {
        match self {
            Self::ClaudeCode => Format::ClaudeCode,
            Self::Codex => Format::Codex,
            Self::Cursor => Format::Cursor,
        }
    }
}

/// Reads a whole transcript. A client may be killed in the middle of a line, and then go on after
/// it, so a line that cannot be read costs only itself.
pub(super) fn read(client: Client, mut text: Text, sink: &mut Sink) -> Result<()> {
    let mut transcript = Transcript::of_file(client, sink);
    loop {
        sink.place.line = Some(text.line);
        let record = match text.next_line() {
            Ok(None) => return transcript.finish(sink),
            Ok(Some(line)) if is_filler(&line) => continue,
            Ok(Some(line)) => parse_line(&line),
            Err(Cause::Malformed(_)) => None,
            Err(other) => return Err(other),
        };
        if record.is_none() {
            sink.skip_damaged_line();
        }
        transcript.read(&record.unwrap_or_default(), sink)?;
    }
}

/// One thing that a line holds.
struct Entry {
    /// What its key is made of. It does not depend on the text.
    id: Option<String>,
    at: Option<LocalTime>,
    content: Content,
}

enum Content {
    /// The user's own words.
    Typed(String),
    Answered(String),
    /// Another agent's words, which the client put in the user's turn.
    Relayed {
        speaker: String,
        text: String,
    },
    Did(Step),
}

/// How much of a transcript has been read. Clients that give no ids get keys from this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    lines: u64,
    prompts: u64,
    /// The assistant's messages since the last prompt.
    replies: u64,
}

/// What a reader knows of the conversation, and keeps up to date.
#[derive(Default)]
struct Conversation {
    session: Option<String>,
    /// The working folder as of this line.
    cwd: Option<String>,
    counts: Counts,
}

enum Reader {
    ClaudeCode(claude_code::Reader),
    Codex(codex::Reader),
    Cursor(cursor::Reader),
}

/// A transcript that is being read. It holds one turn at a time.
pub(super) struct Transcript {
    client: Client,
    reader: Reader,
    conversation: Conversation,
    /// The conversation's project, if records are to be scoped so. An agent changes folders as it
    /// works, so the first one counts.
    project: Option<String>,
    messages: Vec<Episode>,
    work: Work,
    /// Whether the agent had memories erased in this turn, which is then likely to quote them.
    has_erased: bool,
    turns: u64,
}

impl Transcript {
    fn new(client: Client, session: Option<String>) -> Self {
        let reader = match client {
            Client::ClaudeCode => Reader::ClaudeCode(Default::default()),
            Client::Codex => Reader::Codex(Default::default()),
            Client::Cursor => Reader::Cursor(Default::default()),
        };
        Self {
            client,
            reader,
            conversation: Conversation { session, ..Conversation::default() },
            project: None,
            messages: Vec::new(),
            work: Work::default(),
            has_erased: false,
            turns: 0,
        }
    }

    /// Starts on the file that `sink` is at.
    pub fn of_file(client: Client, sink: &mut Sink) -> Self {
        sink.recognize(client.format());
        let file = Path::new(&*sink.place.file);
        let stem = file.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        let mut transcript = Self::new(client, stem.filter(|_| client != Client::ClaudeCode));
        if client == Client::Cursor && sink.options.by_project {
            transcript.project = folders::cursor_project(file);
        }
        transcript
    }

    /// Reads the next line, which is null if it is damaged.
    pub fn read(&mut self, line: &Value, sink: &mut Sink) -> Result<()> {
        if let Some(session) = text_in(line, "sessionId")
            && self.conversation.session.as_deref() != Some(session)
        {
            self.end_turn(sink)?;
            (self.project, self.work) = (None, Work::default());
            (self.conversation.session, self.conversation.cwd) = (Some(session.into()), None);
        }
        self.conversation.counts.lines += 1;
        let conversation = &mut self.conversation;
        let entries = match &mut self.reader {
            _ if line.is_null() => Vec::new(),
            Reader::ClaudeCode(reader) => reader.read(line, conversation, sink)?,
            Reader::Codex(reader) => reader.read(line, conversation, sink)?,
            Reader::Cursor(reader) => reader.read(line, conversation, sink),
        };
        if sink.options.by_project && self.project.is_none() {
            self.project = conversation.cwd.as_deref().map(project::of_recorded_folder);
        }
        entries.into_iter().try_for_each(|entry| self.add(entry, sink))
    }

    /// Stores the last turn, as far as it has come.
    pub fn finish(&mut self, sink: &mut Sink) -> Result<()> {
        if let Reader::Codex(reader) = &mut self.reader {
            reader.unconfirmed().into_iter().try_for_each(|entry| self.add(entry, sink))?;
        }
        sink.transcripts.note(&sink.place.file, self.project.as_deref());
        self.end_turn(sink)
    }

    fn add(&mut self, Entry { id, at, content }: Entry, sink: &mut Sink) -> Result<()> {
        let key = id.map(|id| format!("{}:{id}", self.client.name()));
        let mut episode = match content {
            Content::Typed(text) => {
                self.end_turn(sink)?;
                self.work.start_turn();
                (self.has_erased, self.turns) = (false, self.turns + 1);
                Episode::user(text)
            }
            Content::Answered(text) => Episode::assistant(text),
            Content::Relayed { speaker, text } => Episode::assistant(text).speaker(speaker),
            Content::Did(step) => {
                self.has_erased |= step == Step::Erased;
                if sink.options.work
                    && let Some(key) = key
                {
                    self.work.add(step, key, at);
                }
                return Ok(());
            }
        };
        episode.text = without_prompt(&episode.text).trim().into();
        episode.set_time(at);
        episode.labels.key = key;
        if let Some(cwd) = &self.conversation.cwd {
            episode = episode.metadata("cwd", cwd.as_str());
        }
        self.messages.push(episode);
        Ok(())
    }

    fn end_turn(&mut self, sink: &mut Sink) -> Result<()> {
        let mut episodes = std::mem::take(&mut self.messages);
        if self.has_erased {
            self.work = Work::default();
            sink.skip_many("messages of turns that erased memories", episodes.len());
            return Ok(());
        }
        // The closing message stays last, since the user's next words may answer it.
        let closing = episodes.pop_if(|it| it.role == Some(Role::Assistant));
        episodes.extend(self.work.take_runs(closing.as_ref().map(|it| it.text.as_str())));
        for mut episode in episodes.into_iter().chain(closing) {
            episode.session.clone_from(&self.conversation.session);
            episode.labels.scope.clone_from(&self.project);
            let key = episode.labels.key.take();
            sink.add_external(None, key, episode)?;
        }
        Ok(())
    }
}
