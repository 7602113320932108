//! CSV, as spreadsheets save it: any usual separator, and perhaps a title above the header.
//!
//! Rows are cut here and not by the `csv` crate, which lets a quote that is never closed swallow
//! the rest of the file in silence, and does not see a quote that follows a space.

use serde_json::{Map, Value};

use super::fields::{Fields, field_for_column, quoted};
use super::line;
use super::sink::{Format, Sink};
use super::text::{Text, check_length};
use crate::error::{Result, malformed};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How many lines may come above the header.
const MAX_TITLE_LINES: usize = 30;
const MAX_COLUMNS: usize = 16_384;

/// Where a table starts, and how its cells are separated.
pub(super) struct Layout {
    title_lines: usize,
    separator: char,
}

impl Layout {
    /// Finds the first line that names the most known columns, one of which holds a memory.
    pub fn find(head: &str) -> Option<Self> {
        let mut best = None;
        for (title_lines, line) in head.lines().take(MAX_TITLE_LINES).enumerate() {
            for separator in SEPARATORS {
                let mut row = Row::default();
                row.push_line(line, separator);
                let mut columns: Vec<_> =
                    row.cells.iter().filter_map(|cell| field_for_column(cell)).collect();
                columns.sort_unstable();
                columns.dedup();
                let has_content =
                    columns.iter().any(|name| ["text", "task", "attribute"].contains(name));
                if has_content && best.as_ref().is_none_or(|&(most, _)| columns.len() > most) {
                    best = Some((columns.len(), Self { title_lines, separator }));
                }
            }
        }
        best.map(|(_, layout)| layout)
    }

    pub fn read(&self, mut text: Text, sink: &mut Sink) -> Result<()> {
        sink.recognize(Format::Csv);
        for _ in 0..self.title_lines {
            let line = text.next_line()?.unwrap_or_default();
            sink.skip_many(
                "lines above the header",
                usize::from(line.contains(char::is_alphanumeric)),
            );
        }
        let header = self.next_row(&mut text, sink)?.unwrap_or_default();
        while let Some(row) = self.next_row(&mut text, sink)? {
            let is_fence = matches!(row.as_slice(), [only] if only == "```");
            // A repeated header is what joining two files leaves.
            if row.iter().all(String::is_empty) || is_fence || (row == header && header.len() > 1) {
                continue;
            }
            line::read(Fields::new(named_cells(&header, row)?)?, sink)?;
        }
        Ok(())
    }

    fn next_row(&self, text: &mut Text, sink: &mut Sink) -> Result<Option<Vec<String>>> {
        sink.place.line = Some(text.line);
        let (mut row, mut length) = (Row::default(), 0);
        while let Some(line) = text.next_line()? {
            length += line.len() + 1;
            check_length(length)?;
            row.push_line(line.trim_start_matches('\u{feff}'), self.separator);
            if row.cells.len() > MAX_COLUMNS {
                return malformed(format!("the row is over the limit of {MAX_COLUMNS} columns"));
            } else if row.stray_quote {
                return malformed(
                    "a quoted cell goes on after its closing quote\n  \
                     double each quote inside a cell, and put the whole cell in quotes",
                );
            } else if row.open.is_none() {
                return Ok(Some(row.cells));
            }
        }
        if row.open.is_some() { malformed("a quote is opened and never closed") } else { Ok(None) }
    }
}

fn named_cells(header: &[String], row: Vec<String>) -> Result<Map<String, Value>> {
    let mut fields = Map::new();
    for (column, cell) in row.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let name = match header.get(column).filter(|name| !name.is_empty()) {
            Some(name) => name.clone(),
            // pandas writes its row numbers first, under no name.
            None if column == 0 => continue,
            None => {
                return malformed(format!(
                    "column {} has a value and no name\n  put a text that holds the separator in quotes",
                    column + 1
                ));
            }
        };
        if fields.insert(name.clone(), cell.into()).is_some() {
            return malformed(format!("two columns are named {}", quoted(&name)));
        }
    }
    Ok(fields)
}

#[derive(Default)]
struct Row {
    cells: Vec<String>,
    /// A quoted cell that goes on in the next line.
    open: Option<String>,
    stray_quote: bool,
}

impl Row {
    fn push_line(&mut self, mut rest: &str, separator: char) {
        let is_padding = |c: char| c.is_whitespace() && c != separator;
        while self.cells.len() <= MAX_COLUMNS {
            if self.open.is_none()
                && let Some(inside) = rest.trim_start_matches(is_padding).strip_prefix('"')
            {
                (self.open, rest) = (Some(String::new()), inside);
            }
            let mut quoted = None;
            if let Some(mut cell) = self.open.take() {
                let Some(after) = unquote(rest, &mut cell) else {
                    self.open = Some(cell + "\n");
                    return;
                };
                (quoted, rest) = (Some(cell), after);
            }
            let (bare, next) =
                rest.split_once(separator).map_or((rest, None), |(a, b)| (a, Some(b)));
            self.stray_quote |= quoted.is_some() && !bare.trim().is_empty();
            self.cells.push(quoted.as_deref().unwrap_or(bare).trim().into());
            let Some(next) = next else { return };
            rest = next;
        }
    }
}

/// Adds what is inside the quotes to `cell`, and gives what follows them, if they close.
fn unquote<'a>(mut rest: &'a str, cell: &mut String) -> Option<&'a str> {
    while let Some((inside, after)) = rest.split_once('"') {
        *cell += inside;
        let Some(after) = after.strip_prefix('"') else { return Some(after) };
        cell.push('"');
        rest = after;
    }
    *cell += rest;
    None
}
