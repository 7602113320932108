//! `mnemolog users`

use mnemolog_calls::ListUsers;
use serde_json::json;

use crate::app::App;
use crate::failure::Result;

/// List the users who have memories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mnemolog users --prefix acme:")]
pub struct Args {
    /// Only those whose id starts with this, such as a tenant's `acme:`
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result {
    let users = app.store_to_read()?.call(ListUsers { prefix: args.prefix.unwrap_or_default() })?;
    users.iter().try_for_each(|user| app.out.one(&json!({ "user": user }), |_| user.clone()))
}
