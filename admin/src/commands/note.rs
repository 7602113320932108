//! `mnemolog note`

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use mnemolog::{Content, Memory, Name, Note, NoteBatch, NoteFormat, Notes, Timestamp};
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
    let named = |name: String| app.scoped(Name::new(name), Name::scope);
    match args.action {
        Action::Set(new) => set(new, app),
        Action::Get { name } => get(named(name), app),
        Action::List { prefix } => list(prefix.unwrap_or_default(), app),
        Action::Delete { name, if_version } => delete(named(name), if_version, app),
        Action::Document { name, file } => {
            let document = Note::new(&name, content(read(&file)?, NoteFormat::Text)?);
            if document.shown_text().trim().is_empty() {
                return Err(Failure::wrong_input("the document is empty"));
            }
            document.validate().map_err(Failure::wrong_input)?;
            let user = app.user(&app.store_to_write()?)?;
            let passages = user.set_document(app.scoped(document, Note::scope))?.len() as u64;
            tidy_up(&[user]);
            let stored = json!({"document": name, "passages": passages});
            app.out.one(&stored, |_| format!("Stored {name} as {}", count(passages, "passage")))
        }
    }
}

fn set(new: NewNote, app: &App) -> Result {
    let given = match new.content.filter(|content| content != "-") {
        Some(content) => content.into_bytes(),
        None => read(new.file.as_deref().unwrap_or(Path::new("-")))?,
    };
    let mut note = app.scoped(Note::new(&new.name, content(given, new.format)?), Note::scope);
    (note.if_version, note.session) = (new.if_version, new.session);
    (note.pinned, note.searchable) = (new.pin, new.searchable);
    note.labels.metadata.extend(new.metadata);
    note.labels.expires = new.expires;
    note.validate().map_err(Failure::wrong_input)?;

    let user = app.user(&app.store_to_write()?)?;
    let memory = user.set_note(note)?;
    let version = memory.note().map_or(0, |note| note.version);
    app.out.one(&memory, |_| format!("Stored version {version} of {}", new.name))?;
    tidy_up(&[user]);
    Ok(())
}

fn get(name: Name, app: &App) -> Result {
    let memory = app.user(&app.store_to_read()?)?.note(name.clone())?;
    let memory = memory.ok_or_else(|| no_note(&name))?;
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
    let listing = Notes::prefix(prefix).without_content().limit(limits::HITS);
    let listing = app.scoped(listing, Notes::scope);
    let mut notes: Vec<Memory> = Vec::new();
    loop {
        let last = notes.last().and_then(Memory::note).map(|note| &note.name);
        let page = user.notes(last.into_iter().fold(listing.clone(), Notes::after))?;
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

fn delete(name: Name, if_version: Option<u64>, app: &App) -> Result {
    let user = app.user(&app.existing_store()?)?;
    let found = match if_version {
        Some(version) => {
            user.edit_notes(NoteBatch::new().delete_if(name.clone(), version))?;
            version > 0
        }
        None => user.delete_note(name.clone())? || user.delete_document(name.clone())?,
    };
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

fn content(given: Vec<u8>, format: NoteFormat) -> Result<Content> {
    if format == NoteFormat::Bytes {
        return Ok(Content::Bytes(given));
    }
    let text = str::from_utf8(&given).map_err(|_| Failure::wrong_input("the text is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    if format != NoteFormat::Json {
        return Ok(Content::Text(text.into()));
    }
    serde_json::from_str(text).map(Content::Json).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        Failure::wrong_input(format!("the note is not JSON, at line {line}, column {column}"))
    })
}
