//! `mnemolog remember`

use mnemolog::{Episode, Role, Timestamp};
use serde_json::Value;

use crate::app::{App, tidy_up};
use crate::arguments;
use crate::failure::{Failure, Result};

const EXAMPLES: &str = "\
Examples:
  mnemolog remember \"We use pnpm here, not npm\" --session monday --key m17
  git log -1 | mnemolog remember - --role tool --metadata repo=shop";

/// Store a message, and learn the facts that it states
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What was said; `-` reads it from standard input
    text: String,
    /// Makes the write idempotent: the same key and content lands once
    #[arg(long, value_name = "K")]
    key: Option<String>,
    /// The conversation that it is part of
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// user (the default), assistant, system or tool
    #[arg(long, value_name = "R")]
    role: Option<Role>,
    /// When it was said; by default, now. A time with no zone is UTC
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    at: Option<Timestamp>,
    /// The name of who spoke
    #[arg(long, value_name = "NAME")]
    speaker: Option<String>,
    /// A field that `recall --where` can filter on; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = arguments::field)]
    metadata: Vec<(String, Value)>,
    /// From 1 to 10
    #[arg(long, value_name = "N")]
    importance: Option<u8>,
    /// When it stops being returned, and is then purged
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    expires: Option<Timestamp>,
}

pub fn run(args: Args, app: &App) -> Result {
    let mut episode = app.scoped(Episode::from(arguments::text(args.text)?), Episode::scope);
    (episode.role, episode.at) = (args.role, args.at);
    (episode.session, episode.speaker) = (args.session, args.speaker);
    episode.labels.key = args.key;
    episode.labels.metadata.extend(args.metadata);
    episode.labels.importance = args.importance;
    episode.labels.expires = args.expires;
    // Before the store is opened, so that a refused write makes none.
    episode.validate().map_err(Failure::wrong_input)?;

    let store = app.store_to_write()?;
    let user = app.user(&store)?;
    let memory = user.get(user.remember(episode)?)?;
    app.out.one(&memory, |memory| format!("Remembered as {}", memory.id))?;
    tidy_up(&[user]);
    Ok(())
}
