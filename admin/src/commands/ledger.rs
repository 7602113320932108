//! `mnemolog ledger`

use std::path::PathBuf;

use mnemolog_calls::{Bytes, GetLedger};
use serde_json::json;

use super::export::to_file;
use crate::app::App;
use crate::failure::Result;

/// Copy the ledger of erasures to a file, for a later `restore`
///
/// It holds no text and no user's id. Copy it after every erasure, to somewhere that outlasts
/// the store.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mnemolog ledger backups/ledger.bin")]
pub struct Args {
    /// The file to write; an earlier copy is replaced
    #[arg(value_name = "FILE")]
    to: PathBuf,
}

pub fn run(args: Args, app: &App) -> Result {
    let Bytes(bytes) = app.store_to_audit()?.call(GetLedger {})?;
    to_file(&args.to, |file| Ok(file.write_all(&bytes)?))?;
    app.out.one(&json!({ "bytes": bytes.len() }), |_| {
        format!("Copied the ledger to {}", args.to.display())
    })
}
