//! `mnemolog completions`

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::CommandLine;
use crate::app::App;
use crate::failure::Result;

const EXAMPLES: &str = "\
Examples:
  source <(mnemolog completions bash)
  mnemolog completions fish > ~/.config/fish/completions/mnemolog.fish";

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, app: &App) -> Result {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut CommandLine::command(), "mnemolog", &mut script);
    Ok(app.out.raw().write_all(&script)?)
}
