//! Aligned text. On a terminal the last column wraps; in a pipe a row is always one line.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::inert;

const GAP: usize = 2;
/// A longer cell pushes its own row out of line, and not every row.
const WIDEST_COLUMN: usize = 40;
/// With less room than this, the last column goes below the others.
const NARROWEST_TEXT: usize = 30;
const MOST_LINES: usize = 6;

/// The terminal that standard output is.
#[derive(Clone, Copy)]
pub struct Screen {
    width: usize,
    colour: bool,
}

impl Screen {
    pub fn of_stdout() -> Option<Self> {
        let (width, _) = terminal_size::terminal_size_of(io::stdout())?;
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_none_or(|name| name == "dumb");
        Some(Self { width: width.0.into(), colour: !plain })
    }
}

pub fn write(
    out: &mut impl Write,
    header: &[&str],
    mut rows: Vec<Vec<String>>,
    screen: Option<Screen>,
) -> io::Result<()> {
    let has_header = !header.is_empty() && !rows.is_empty();
    if has_header {
        rows.insert(0, header.iter().map(|&name| name.into()).collect());
    }
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &mut rows {
        let leading = row.len().saturating_sub(1);
        for (cell, width) in row[..leading].iter_mut().zip(&mut widths) {
            *cell = inert(cell);
            *width = cell.width().min(WIDEST_COLUMN).max(*width);
        }
    }
    for (place, row) in rows.iter().enumerate() {
        let Some((last, cells)) = row.split_last() else { continue };
        let pad = |(cell, width): (&String, &usize)| {
            cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + GAP)
        };
        let start: String = cells.iter().zip(&widths).map(pad).collect();
        let line = match screen {
            Some(screen) if has_header && place == 0 => screen.paint(&(start + last)),
            Some(screen) => screen.lay_out(&start, last),
            None => start + &inert(last),
        };
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

impl Screen {
    fn paint(self, text: &str) -> String {
        if self.colour { format!("\x1b[2m{text}\x1b[0m") } else { text.into() }
    }

    fn lay_out(self, start: &str, text: &str) -> String {
        let room = self.width.saturating_sub(start.width());
        let beside = room >= NARROWEST_TEXT.min(text.width());
        let indent = if beside { start.width() } else { 2 * GAP };
        let below = format!("\n{}", " ".repeat(indent));
        let lines = wrap(text, self.width.saturating_sub(indent).max(2)).join(&below);
        if beside {
            format!("{start}{lines}")
        } else {
            format!("{}{below}{lines}", start.trim_end())
        }
    }
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines().map(inert) {
        let mut rest = paragraph.trim_end();
        while !rest.is_empty() {
            if lines.len() == MOST_LINES {
                lines.push("…".into());
                return lines;
            }
            let mut used = 0;
            let overflows = |&(_, c): &(usize, char)| {
                used += c.width().unwrap_or(0);
                used > width
            };
            let end = match rest.char_indices().find(overflows) {
                None => rest.len(),
                Some((end, ' ')) => end,
                Some((0, c)) => c.len_utf8(),
                Some((end, _)) => rest[..end].rfind(' ').filter(|&space| space > 0).unwrap_or(end),
            };
            lines.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
        }
    }
    lines
}
