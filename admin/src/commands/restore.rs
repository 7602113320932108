//! `mnemolog restore`

use std::path::{Path, PathBuf};

use mnemolog::Ledger;

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::output::count;
use crate::progress;

const EXAMPLES: &str = "\
Example:
  mnemolog restore backups/2026-04-15 --ledger backups/ledger.bin --store restored";

/// Make a new store from a backup, and erase from it what was erased since
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder or s3:// URL that `backup` wrote; the new store goes where --store says
    #[arg(value_name = "BACKUP")]
    backup: PathBuf,
    /// The current ledger: a file that `ledger` wrote, or the old store
    #[arg(long, value_name = "PATH")]
    ledger: Option<PathBuf>,
    /// Go without a ledger. What was erased after the backup was made comes back
    #[arg(long, conflicts_with = "ledger")]
    no_ledger: bool,
}

pub fn run(args: Args, app: &App) -> Result {
    if app.options.read_only {
        return Err(Failure::wrong_input("a restore makes a store, so it cannot be read-only"));
    }
    let ledger = match &args.ledger {
        Some(path) => read_ledger(path, app)?,
        None if args.no_ledger => Ledger::waived(),
        None => {
            let failure = Failure::wrong_input(
                "a restore needs the current ledger, so that the erased stay erased",
            );
            return Err(failure.advise("pass --ledger FILE, or --no-ledger to let them come back"));
        }
    };
    let to = app.options.store_path()?;
    let spinner = progress::spinner("Restoring");
    let copied = app.builder()?.restore(&args.backup, &to, &ledger)?;
    drop(spinner);
    app.out.one(&copied, |copied| {
        let (users, erasures) = (count(copied.users, "user"), count(copied.erasures, "erasure"));
        format!("Restored {users} to {}, and carried out {erasures} again", to.display())
    })
}

fn read_ledger(path: &Path, app: &App) -> Result<Ledger> {
    if path.is_dir() || path.starts_with("s3:") {
        return Ok(app.builder()?.read_only(true).open(path)?.ledger()?);
    }
    let bytes = std::fs::read(path).map_err(|error| Failure::of_file(path, error))?;
    Ledger::from_bytes(&bytes)
        .map_err(|it| Failure::wrong_input(format!("{}: {it}", path.display())))
}
