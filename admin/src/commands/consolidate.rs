//! `mnemolog consolidate`

use mnemolog::Kind;
use serde_json::json;

use crate::app::App;
use crate::failure::Result;
use crate::output::count;
use crate::progress;

/// Learn facts from pending episodes, for every user unless one is named
///
/// It also does the compaction thread's other work: it ends what has expired, purges, fills in
/// vectors and writes index files.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mnemolog consolidate\n  mnemolog consolidate --user ana")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result {
    let store = app.store_to_read()?;
    let user = app.options.user.as_ref().map(|id| store.user(id)).transpose()?;
    let stats = || user.as_ref().map_or_else(|| store.stats(), |user| user.stats());
    let spinner = progress::spinner("Consolidating");
    let episodes = stats()?.pending.consolidate;
    user.as_ref().map_or_else(|| store.upkeep(), |user| user.upkeep())?;
    let facts = stats()?.memories.get(&Kind::Fact).copied().unwrap_or(0);
    drop(spinner);
    app.out.one(&json!({ "episodes": episodes, "facts": facts }), |_| {
        format!("Consolidated {}; {} in all", count(episodes, "episode"), count(facts, "fact"))
    })
}
