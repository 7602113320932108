//! `mnemolog import`

use std::collections::HashSet;
use std::io::Read;
use std::path::PathBuf;

use mnemolog::{ErrorKind, Importer};
use mnemolog_formats::{DateOrder, Input, Options, Record, Report};
use serde_json::json;

use crate::app::{App, tidy_up};
use crate::failure::{Failure, Result};
use crate::output::{count, tell};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  echo '{\"text\": \"We use pnpm here\", \"session\": \"monday\"}' | mnemolog import -
  mnemolog import chatgpt-export.zip --user ana
  mnemolog import tickets.csv --day-first";

/// Load memories from files, and consolidate them
///
/// The format is told by content: JSON Lines, our own export, ChatGPT's and Claude's exports (zipped
/// or not), Claude Code transcripts, OpenAI-style message lists, mem0's `get_all`, the MCP reference
/// server's memory.jsonl, CSV, and folders of daily logs, MEMORY.md and AGENTS.md or CLAUDE.md.
///
/// Every file is checked before anything is stored. Importing again adds only what is new.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, zips or folders; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Read 03/04/2026 as 3 April
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,
    /// Read 03/04/2026 as March 4
    #[arg(long)]
    month_first: bool,
    /// The encoding of files that are neither UTF-8 nor UTF-16, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Give every memory to this user, whoever the files name
    #[arg(long, value_name = "ID")]
    into: Option<String>,
    /// Check the files and count their records, and store nothing
    #[arg(long)]
    dry_run: bool,
}

struct Job<'a> {
    inputs: Vec<Input>,
    options: Options,
    into: Option<&'a str>,
    default_user: &'a str,
}

/// What the first reading found.
#[derive(Default)]
struct Checked {
    reports: Vec<Report>,
    records: u64,
    /// Records, by number, that were imported before and have since changed in some detail.
    known: HashSet<u64>,
}

pub fn run(args: Args, app: &App) -> Result {
    let date_order = match (args.day_first, args.month_first) {
        (true, _) => Some(DateOrder::DayFirst),
        (_, true) => Some(DateOrder::MonthFirst),
        _ => None,
    };
    let open = |path: &PathBuf| match path == "-" {
        // A stream is otherwise spooled to a file, in plain text.
        _ if app.options.keyring.is_some() && !path.is_file() && !path.is_dir() => {
            let mut bytes = Vec::new();
            crate::arguments::reader(path)?
                .read_to_end(&mut bytes)
                .map_err(|error| Failure::of_file(path, error))?;
            Ok(Input::bytes(&path.to_string_lossy(), bytes))
        }
        true => Ok(Input::stream("-", std::io::stdin().lock())?),
        false => Ok(Input::path(path)?),
    };
    let job = Job {
        inputs: args.files.iter().map(open).collect::<Result<_>>()?,
        options: Options { date_order, encoding: args.encoding, scope: app.options.scope.clone() },
        into: args.into.as_deref(),
        default_user: app.options.user_id(),
    };

    // A refused import must not leave a new store behind.
    let existing = app.store_if_any()?;
    let judge = existing.clone().map_or_else(|| app.empty_store(|builder| builder), Ok)?;
    let checked = job.check(judge.importer()).map_err(|it| it.advise("nothing was imported"))?;
    let skipped = job.explain(&checked);
    if args.dry_run {
        let totals = json!({ "dry_run": true, "records": checked.records, "skipped": skipped });
        return app.out.one(&totals, |_| {
            format!("Found {} to import. Nothing was changed.", count(checked.records, "record"))
        });
    }

    let mut importer = existing.map_or_else(|| app.store_to_write(), Ok)?.importer();
    let unfinished =
        |failure: Failure| failure.advise("importing the same files again will finish the import");
    job.store(&mut importer, &checked).map_err(unfinished)?;
    let users = importer.users();
    let mut totals = importer.finish().map_err(|error| unfinished(error.into()))?;
    totals.duplicates += checked.known.len() as u64;
    tidy_up(&users);
    app.out.one(&totals, |totals| {
        let whose = match users.as_slice() {
            [] => String::new(),
            [user] => format!(" for {}", user.id()),
            _ => format!(" for {}", count(users.len() as u64, "user")),
        };
        let known = (totals.duplicates > 0)
            .then(|| format!("; {} already there", count(totals.duplicates, "memory")));
        format!("Imported {}{whose}{}", count(totals.imported, "memory"), known.unwrap_or_default())
    })
}

impl Job<'_> {
    fn user<'a>(&'a self, named: &'a Option<String>) -> &'a str {
        self.into.or(named.as_deref()).unwrap_or(self.default_user)
    }

    fn check(&self, mut importer: Importer) -> Result<Checked> {
        let bar = progress::counter("Checking");
        let mut checked = Checked::default();
        for input in &self.inputs {
            let report = input.read(&self.options, &mut |Record { user, item, made_key }| {
                checked.records += 1;
                bar.inc(1);
                match importer.check(self.user(&user), &item) {
                    Err(error) if made_key && error.kind() == ErrorKind::Conflict => {
                        checked.known.insert(checked.records);
                        Ok(())
                    }
                    other => Ok(other?),
                }
            })?;
            checked.reports.push(report);
        }
        Ok(checked)
    }

    /// Says what is left out, and returns how much.
    fn explain(&self, checked: &Checked) -> u64 {
        let mut total = 0;
        for (input, report) in self.inputs.iter().zip(&checked.reports) {
            if !report.skipped.is_empty() {
                let formats: Vec<_> = report.formats.iter().map(ToString::to_string).collect();
                tell(format!("{} ({}) skipped:", input.name(), formats.join(", ")));
            } else if report.records == 0 {
                tell(format!("warning: {} holds no records", input.name()));
            }
            for (what, &number) in &report.skipped {
                tell(format!("{:>9}  {what}", indicatif::HumanCount(number).to_string()));
                total += number;
            }
        }
        total
    }

    fn store(&self, importer: &mut Importer, checked: &Checked) -> Result {
        let bar = progress::bar("Importing", checked.records);
        let mut number = 0;
        for input in &self.inputs {
            input.read(&self.options, &mut |Record { user, item, .. }| {
                number += 1;
                bar.inc(1);
                if !checked.known.contains(&number) {
                    importer.add(self.user(&user), item)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
