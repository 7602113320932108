//! Files in, records out; and memories out, as files.

#![allow(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests use real files")]

mod archives;
mod browser;
mod chats;
mod exports;
mod lines;
mod markdown;
mod mem0;
mod products;
mod repositories;
mod saved;
mod transcripts;

use mnemolog_events::{Episode, Fact, Item};
use mnemolog_formats::{Input, Options, Record, Report};

struct Imported {
    records: Vec<Record>,
    report: Report,
}

impl Imported {
    fn episodes(&self) -> Vec<&Episode> {
        let items = self.records.iter().map(|record| &record.item);
        items
            .filter_map(|item| if let Item::Episode(it) = item { Some(it) } else { None })
            .collect()
    }

    fn facts(&self) -> Vec<&Fact> {
        let items = self.records.iter().map(|record| &record.item);
        items.filter_map(|item| if let Item::Fact(it) = item { Some(it) } else { None }).collect()
    }

    /// Each episode as `role: text`.
    fn turns(&self) -> Vec<String> {
        let turn = |it: &&Episode| format!("{}: {}", it.role.unwrap_or_default(), it.text);
        self.episodes().iter().map(turn).collect()
    }

    /// Each fact as `subject|attribute|value`.
    fn triples(&self) -> Vec<String> {
        let triple = |it: &&Fact| {
            format!("{}|{}|{}", it.subject.as_deref().unwrap_or_default(), it.attribute, it.value)
        };
        self.facts().iter().map(triple).collect()
    }

    fn keys(&self) -> Vec<String> {
        self.episodes().iter().map(|it| it.labels.key.clone().unwrap()).collect()
    }

    fn skipped(&self, word: &str) -> u64 {
        self.report.skipped.iter().filter(|(what, _)| what.contains(word)).map(|it| it.1).sum()
    }
}

fn read_with(input: &Input, options: &Options) -> Result<Imported, String> {
    let mut records = Vec::new();
    let report = input.read(options, &mut |record| {
        records.push(record);
        Ok(())
    });
    Ok(Imported { report: report.map_err(|error| error.to_string())?, records })
}

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Imported {
    read_with(&Input::bytes(name, bytes), &Options::default()).unwrap()
}

fn read_path(path: &std::path::Path) -> Imported {
    read_with(&Input::path(path).unwrap(), &Options::default()).unwrap()
}

fn refusal(name: &str, bytes: impl Into<Vec<u8>>) -> String {
    read_with(&Input::bytes(name, bytes), &Options::default()).err().expect("it was accepted")
}

/// A path with its links followed, and without the prefix that Windows then gives it.
fn real_path(path: &std::path::Path) -> std::path::PathBuf {
    path.canonicalize().unwrap().to_str().unwrap().trim_start_matches(r"\\?\").into()
}
