//! `mnemolog rotate-key`

use serde_json::json;

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::options::master_keys;
use crate::output::count;
use crate::progress;

const EXAMPLE: &str = "\
Example:
  MNEMOLOG_NEW_MASTER_KEY=$(cat new.key) mnemolog rotate-key --keyring keys";

/// Put the keyring under a new master key, which is read from MNEMOLOG_NEW_MASTER_KEY
///
/// No log is rewritten. If it is interrupted, run it again. A process that is to run through the
/// change needs both keys, with a comma between them, in its MNEMOLOG_MASTER_KEY.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result {
    let Ok([new_master]) = <[_; 1]>::try_from(master_keys("MNEMOLOG_NEW_MASTER_KEY")?) else {
        return Err(Failure::wrong_input("MNEMOLOG_NEW_MASTER_KEY must hold the new master key"));
    };
    let spinner = progress::spinner("Rotating");
    let keys = app.builder()?.rotate_master_key(&new_master)?;
    drop(spinner);
    app.out.one(&json!({ "keys": keys }), |_| {
        format!("Wrapped {} by the new master key", count(keys, "key"))
    })
}
