//! `mnemolog stats`

use mnemolog::{Pending, Stats};
use mnemolog_calls::GetStats;

use crate::app::App;
use crate::failure::Result;
use crate::output::{bytes, count, counts, time};

/// Show sizes, pending work and the last failure, of the whole store unless a user is named
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mnemolog stats\n  mnemolog stats --user ana --json")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result {
    let stats = app.user_or_store(app.store_to_read()?)?.call(GetStats {})?;
    if app.out.json { app.out.json_line(&stats) } else { show(&stats, app) }
}

fn show(stats: &Stats, app: &App) -> Result {
    let damaged = (stats.damaged_users > 0)
        .then(|| format!(", and {} damaged; run `mnemolog verify`", stats.damaged_users));
    let failure = stats
        .last_failure
        .as_ref()
        .map(|it| format!("{} at {}: {}", it.job, time(it.at), it.message));
    let rows = [
        ("store", app.options.store_path()?.display().to_string()),
        ("users", format!("{}{}", stats.users, damaged.unwrap_or_default())),
        ("memories", counts(&stats.memories)),
        ("log", format!("{} in {}", count(stats.records, "record"), bytes(stats.log_bytes))),
        ("index files", bytes(stats.index_bytes)),
        ("embedder", super::embedder::describe(stats.embedder.as_ref())),
        ("pending", pending(&stats.pending)),
        ("last failure", failure.unwrap_or("none".into())),
    ];
    app.out.table(&[], rows.map(|(name, value)| vec![name.into(), value]).into())
}

fn pending(pending: &Pending) -> String {
    let jobs = [
        (pending.consolidate, "consolidate"),
        (pending.embed, "embed"),
        (pending.purge, "purge"),
        (pending.index, "index"),
    ];
    let jobs: Vec<_> = jobs
        .iter()
        .filter(|job| job.0 > 0)
        .map(|(number, job)| format!("{number} to {job}"))
        .collect();
    if jobs.is_empty() { "nothing".into() } else { jobs.join(", ") }
}
