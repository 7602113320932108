//! `mnemolog note`

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use mnemolog::{Memory, Name, NoteFormat, Timestamp};
use mnemolog_calls::{
    Bytes, DeleteDocument, DeleteNote, GetNote, Labels, ListNotes, NoteContent, SetDocument,
    SetNote,
};
use mnemolog_events::limits;
use serde_json::{Value, json};

use crate::app::{App, tidy_up};
use crate::arguments;
use crate::failure::{Failure, Result};
use crate::output::{bytes, count, time};

const EXAMPLES: &str = "\
Examples:
  mnemolog note set plan \"1. Reproduce the bug\" --pin
  mnemolog note get plan
  mnemolog note document handbook handbook.md --user team:web";

const SET_EXAMPLES: &str = "\
Examples:
  mnemolog note set tasks/7 '{\"done\": true}' --format json --if-version 3
  mnemolog note set state --file state.bin --format bytes --session monday";

/// Keep named documents: scratchpads, task lists, state and manuals
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a note, in place of any with its name
    #[command(after_help = SET_EXAMPLES)]
    Set(NewNote),
    /// Print a note
    #[command(after_help = "Example:\n  mnemolog note get state > state.bin")]
    Get { name: String },
    /// List notes by name, without their content
    #[command(after_help = "Example:\n  mnemolog note list tasks/")]
    List {
        /// Only those whose names start with this
        prefix: Option<String>,
    },
    /// Delete a note, or a document's passages
    #[command(after_help = "Example:\n  mnemolog note delete plan")]
    Delete {
        name: String,
        /// Fail unless the note is at this version
        #[arg(long, value_name = "N")]
        if_version: Option<u64>,
    },
    /// Store a long text so that recall finds it by passage, in place of any with its name
    #[command(after_help = "Example:\n  mnemolog note document handbook handbook.md")]
    Document {
        name: String,
        /// Plain text or Markdown; `-` is standard input
        file: PathBuf,
    },
}

#[derive(clap::Args)]
struct NewNote {
    name: String,
    /// What it holds; `-` reads it from standard input
    #[arg(required_unless_present = "file")]
    content: Option<String>,
    /// Read what it holds from a file
    #[arg(long, conflicts_with = "content")]
    file: Option<PathBuf>,
    /// text, json or bytes
    #[arg(long, default_value = "text")]
    format: NoteFormat,
    /// Fail unless the note is at this version; 0 stands for no note
    #[arg(long, value_name = "N")]
    if_version: Option<u64>,
    /// Put it into every context, or with --session, into that session's
    #[arg(long)]
    pin: bool,
    /// Let recall find it
    #[arg(long)]
    searchable: bool,
    /// Forget it when this session, or an episode of it, is forgotten
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// A field that `recall --where` can filter on; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = arguments::field)]
    metadata: Vec<(String, Value)>,
    /// When it stops being returned, and is then purged
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    expires: Option<Timestamp>,
}

pub fn run(args: Args, app: &App) -> Result {
    match args.action {
        Action::Set(new) => set(new, app),
        Action::Get { name } => get(name, app),
        Action::List { prefix } => list(prefix.unwrap_or_default(), app),
        Action::Delete { name, if_version } => delete(name, if_version, app),
        Action::Document { name, file } => set_document(name, &file, app),
    }
}

fn set_document(name: String, file: &Path, app: &App) -> Result {
    let content = content(read(file)?, NoteFormat::Text)?;
    if matches!(&content, NoteContent::Text(text) if text.trim().is_empty()) {
        return Err(Failure::wrong_input("the document is empty"));
    }
    let document = SetNote { name: name.clone(), content: Some(content), ..SetNote::default() };
    let (user, passages) = app.write(SetDocument(document))?;
    tidy_up(&[user]);
    let passages = passages.len() as u64;
    let stored = json!({"document": name, "passages": passages});
    app.out.one(&stored, |_| format!("Stored {name} as {}", count(passages, "passage")))
}

fn set(new: NewNote, app: &App) -> Result {
    let given = match new.content.filter(|content| content != "-") {
        Some(content) => content.into_bytes(),
        None => read(new.file.as_deref().unwrap_or(Path::new("-")))?,
    };
    let metadata = new.metadata.into_iter().collect();
    let (user, memory) = app.write(SetNote {
        name: new.name.clone(),
        content: Some(content(given, new.format)?),
        session: new.session,
        pinned: new.pin,
        searchable: new.searchable,
        if_version: new.if_version,
        sources: Vec::new(),
        labels: Labels { metadata, expires: new.expires, ..Labels::default() },
    })?;
    let version = memory.note().map_or(0, |note| note.version);
    app.out.one(&memory, |_| format!("Stored version {version} of {}", new.name))?;
    tidy_up(&[user]);
    Ok(())
}

fn get(name: String, app: &App) -> Result {
    let memory =
        app.user(&app.store_to_read()?)?.call(GetNote { name: name.clone(), scope: None })?;
    let memory = memory.ok_or_else(|| no_note(&app.scoped_name(&name)))?;
    let stored = memory.note().filter(|note| note.format == NoteFormat::Bytes).map(|it| &it.bytes);
    match (stored, std::io::stdout().is_terminal()) {
        _ if app.out.json => app.out.json_line(&memory),
        (Some(_), true) => {
            Err(Failure::wrong_input("the note holds bytes; redirect it to a file, or pass --json"))
        }
        (Some(stored), false) => Ok(app.out.raw().write_all(stored)?),
        (None, _) => app.out.text(&memory.text),
    }
}

fn list(prefix: String, app: &App) -> Result {
    let user = app.user(&app.store_to_read()?)?;
    let listing = ListNotes {
        prefix,
        limit: Some(limits::HITS),
        without_content: true,
        ..ListNotes::default()
    };
    let mut notes: Vec<Memory> = Vec::new();
    loop {
        let after = notes.last().and_then(Memory::note).map(|note| note.name.clone());
        let page = user.call(ListNotes { after, ..listing.clone() })?;
        if page.is_empty() {
            break;
        }
        notes.extend(page);
    }
    app.out.list(&notes, &["VERSION", "UPDATED", "SIZE", "FORMAT", "NAME"], |memory| {
        let note = memory.note().cloned().unwrap_or_default();
        let format = format!("{}{}", note.format, if note.pinned { ", pinned" } else { "" });
        vec![note.version.to_string(), time(memory.at), bytes(note.size), format, note.name]
    })
}

fn delete(name: String, if_version: Option<u64>, app: &App) -> Result {
    let user = app.user(&app.existing_store()?)?;
    let mut found = user.call(DeleteNote { name: name.clone(), scope: None, if_version })?;
    if !found && if_version.is_none() {
        found = user.call(DeleteDocument { name: name.clone(), scope: None })?;
    }
    let name = app.scoped_name(&name);
    if !found {
        return Err(no_note(&name));
    }
    tidy_up(&[user]);
    app.out.one(&json!({"deleted": true}), |_| format!("Deleted {name}"))
}

fn no_note(name: &Name) -> Failure {
    Failure::failed(format!("there is no note {name}"))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut read = Vec::new();
    let mut limited = arguments::reader(path)?.take(limits::RECORD_BYTES as u64 + 1);
    limited.read_to_end(&mut read).map_err(|error| Failure::of_file(path, error))?;
    if read.len() > limits::RECORD_BYTES {
        return Err(Failure::wrong_input("the note is over the limit of 64 MiB"));
    }
    Ok(read)
}

fn content(given: Vec<u8>, format: NoteFormat) -> Result<NoteContent> {
    if format == NoteFormat::Bytes {
        return Ok(NoteContent::Bytes(Bytes(given)));
    }
    let text = str::from_utf8(&given).map_err(|_| Failure::wrong_input("the text is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    if format != NoteFormat::Json {
        return Ok(NoteContent::Text(text.into()));
    }
    serde_json::from_str(text).map(NoteContent::Json).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        Failure::wrong_input(format!("the note is not JSON, at line {line}, column {column}"))
    })
}
