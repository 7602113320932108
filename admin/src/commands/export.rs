//! `mnemolog export`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use mnemolog::{Memory, Project, Timestamp};
use mnemolog_calls::{Export, ListReceipts, ListUsers, Session};
use mnemolog_formats::export::{Line, MarkdownFolder, Page};

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::output::{count, write_json};
use crate::terminal::tell;

const EXAMPLES: &str = "\
Examples:
  mnemolog export --user ana > ana.jsonl
  mnemolog export --user ana -o ana.html
  mnemolog export --format markdown -o notes";

/// Write out a user's memories: for `import`, for a person to read, or as Markdown files
///
/// It covers every scope, unless --scope is given.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// By default, html if the output's name ends in .html, and else jsonl
    #[arg(long)]
    format: Option<Format>,
    /// The file to write, or for Markdown a new folder; by default, standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Every user, as JSON Lines
    #[arg(long)]
    all_users: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// JSON Lines, which `import` reads back without loss
    Jsonl,
    /// One self-contained page, for an audit
    Html,
    /// Daily logs, MEMORY.md and AGENTS.md
    Markdown,
}

pub fn run(args: Args, app: &App) -> Result {
    let output = args.output.as_deref().filter(|path| *path != "-");
    let is_page =
        output.and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("html"));
    let format = args.format.unwrap_or(if is_page { Format::Html } else { Format::Jsonl });
    if args.all_users && format != Format::Jsonl {
        return Err(Failure::wrong_input("--all-users exports JSON Lines only"));
    }
    let store = app.store_to_read()?;
    let user = app.user(&store)?;
    let write = |out: &mut dyn Write| match format {
        Format::Html => page(&user, out, app),
        _ if args.all_users => store
            .call(ListUsers::default())?
            .iter()
            .map(|id| lines(&store.for_user(id)?, out, app))
            .sum(),
        _ => lines(&user, out, app),
    };
    let (written, path) = match (format, output) {
        (Format::Markdown, None) => {
            return Err(Failure::wrong_input(
                "Markdown is several files, so name a folder with --output",
            ));
        }
        (Format::Markdown, Some(folder)) => (markdown(&user, folder, app)?, folder),
        (_, Some(file)) => (to_file(file, write)?, file),
        (_, None) => return write(&mut *app.out.raw()).map(drop),
    };
    tell(format!("Exported {} to {}", count(written, "memory"), path.display()));
    Ok(())
}

/// Hands over each memory that `--scope` sees, and counts them.
fn each(
    user: &Session,
    app: &App,
    mut write: impl FnMut(&Memory) -> io::Result<()>,
) -> Result<u64> {
    let project =
        app.options.scope.as_ref().map(|it| crate::project::find(user, it)).transpose()?;
    let mut written = 0;
    for memory in user.call(Export {})? {
        let memory = memory?;
        let scopes = project.as_ref().zip(memory.labels.scope.as_ref());
        if scopes
            .is_none_or(|(asked, own)| asked.iter().flat_map(Project::scopes).any(|it| it == own))
        {
            write(&memory)?;
            written += 1;
        }
    }
    Ok(written)
}

fn lines(user: &Session, out: &mut dyn Write, app: &App) -> Result<u64> {
    let id = user.user()?.id();
    each(user, app, |memory| write_json(out, &Line { user: id, memory }))
}

fn page(user: &Session, out: &mut dyn Write, app: &App) -> Result<u64> {
    let mut page = Page::begin(out, user.user()?.id(), Timestamp::now())?;
    let written = each(user, app, |memory| page.add(memory))?;
    page.finish(&user.call(ListReceipts {})?)?;
    Ok(written)
}

fn markdown(user: &Session, path: &Path, app: &App) -> Result<u64> {
    let mut folder =
        MarkdownFolder::create(path, user.user()?.id()).map_err(|it| Failure::of_file(path, it))?;
    let mut written = each(user, app, |memory| folder.add(memory))?;
    for (what, number) in folder.finish()? {
        tell(format!("note: left out {what}: {number}"));
        written -= number;
    }
    Ok(written)
}

/// A file is private to its owner, and takes an earlier one's place only once it is whole.
pub fn to_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let failure = |error| Failure::of_file(path, error);
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        let written = write(&mut out)?;
        out.flush().map(|()| written).map_err(failure)
    };
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        // A pipe, a device or a link is written through, and not replaced.
        return fill(&File::create(path).map_err(failure)?);
    }
    let folder = path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    let file = tempfile::Builder::new().make_in(folder, mnemolog_wal::create_private_file);
    let file = file.map_err(|error| failure(error.kind().into()))?;
    let written = fill(file.as_file())?;
    file.as_file().sync_all().map_err(failure)?;
    file.persist(path).map_err(|refused| failure(refused.error))?;
    Ok(written)
}
