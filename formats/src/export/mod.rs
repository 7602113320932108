//! Exporters. Each takes memories one at a time, in the order of the log.

mod markdown;
mod page;

use std::io::{self, Write};

use mnemolog_events::Memory;
use serde::Serialize;

pub use markdown::MarkdownFolder;
pub use page::Page;

/// Writes a memory as a line that `import` reads back without loss.
pub fn json_line(mut out: impl Write, user: &str, memory: &Memory) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        user: &'a str,
        #[serde(flatten)]
        memory: &'a Memory,
    }
    serde_json::to_writer(&mut out, &Line { user, memory })?;
    out.write_all(b"\n")
}
