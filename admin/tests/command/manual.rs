//! The manual's links lead somewhere, and its table of commands matches the binary.

use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::shell::Shell;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Every page of the manual, with the README and the architecture.
pub fn pages() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/internals"].map(|name| read_dir(root().join(name)).unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// A page's lines, without its code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = read_to_string(page).unwrap();
    text.split("\n```").step_by(2).flat_map(str::lines).map(String::from).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor_of(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
}

fn broken_links(page: &Path) -> Vec<String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
        let is_heading = |line: &String| anchor_of(line).is_some_and(|it| it == anchor);
        target.exists() && (anchor.is_empty() || prose(&target).iter().any(is_heading))
    };
    let (link, text) = (Regex::new(r"\]\(([^)\s]+)\)").unwrap(), prose(page).join("\n"));
    let links = link.captures_iter(&text).map(|found| found[1].to_owned());
    links.filter(|link| !link.contains("://") && !resolves(link)).collect()
}

#[test]
fn every_relative_link_resolves() {
    let pages = pages().into_iter().map(|page| (broken_links(&page), page));
    let broken: Vec<_> = pages.filter(|(links, _)| !links.is_empty()).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_link_to_a_missing_page_or_heading_is_caught() {
    let shell = Shell::new();
    shell.write("a.md", "# The `top`\n[1](#the-top) [2](a.md#end) [3](b.md) [4](https://x.test)");
    assert_eq!(broken_links(&shell.path("a.md")), ["a.md#end", "b.md"]);
}

#[test]
fn the_table_of_commands_names_each_once() {
    let help = Shell::new().ok("--help");
    let lines = help.split_once("Commands:\n").unwrap().1.lines().take_while(|it| !it.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut commands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();

    let page = read_to_string(root().join("docs/command.md")).unwrap();
    let section = page.split("\n## ").find(|it| it.starts_with("Commands\n")).unwrap();
    let cells = section.lines().filter_map(|row| row.strip_prefix("| `")?.split(" |").next());
    let mut listed: Vec<_> = cells
        .flat_map(|cell| cell.split(", `"))
        .flat_map(|it| it.split([' ', '`']).next())
        .collect();

    commands.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, commands);
}
