//! `mnemolog backup`

use std::path::PathBuf;

use mnemolog_calls::{Backup, FilePath};

use crate::app::App;
use crate::failure::Result;
use crate::output::count;
use crate::progress;

/// Copy the store to a new place, checking every record, while others go on writing
///
/// A backup keeps what is erased after it was made. Copy the `ledger` often, so that `restore`
/// can erase that again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mnemolog backup backups/2026-04-15")]
pub struct Args {
    /// A folder or s3://bucket/prefix that is empty, or does not exist yet
    #[arg(value_name = "DIR")]
    to: PathBuf,
}

pub fn run(args: Args, app: &App) -> Result {
    let spinner = progress::spinner("Copying");
    let copied = app.store_to_audit()?.call(Backup { to: FilePath(args.to.clone()) })?;
    drop(spinner);
    app.out.one(&copied, |copied| {
        let (records, users) = (count(copied.records, "record"), count(copied.users, "user"));
        format!("Copied {records} of {users} to {}", args.to.display())
    })
}
