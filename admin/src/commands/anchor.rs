//! `mnemolog anchor`

use mnemolog_calls::GetAnchor;

use crate::app::App;
use crate::failure::Result;

const EXAMPLES: &str = "\
Example:
  mnemolog anchor > anchor.json
  mnemolog verify --anchor anchor.json";

/// Print the head of every log, to keep where the store's writers cannot change it
///
/// Whoever can write the store's folder can rewrite a whole chain. `verify --anchor` finds that
/// out. An anchor is always JSON, and names no user.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result {
    app.out.json_line(&app.store_to_audit()?.call(GetAnchor {})?)
}
