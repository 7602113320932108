//! Runs the `console` blocks of the README and the docs, in one shell and one new store a page.
//!
//! A command starts with `$ `, and goes on in lines that start with `> ` or follow a backslash.
//! The lines shown after it must be in its output, in order. Ids, times, sizes, scores and spacing
//! may differ, and `...` stands for anything. It must succeed, unless an `error:` is shown.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::manual::pages;
use crate::shell::{BINARY, Shell};

const SEPARATOR: &str = "\n--- status ";

struct Step {
    command: String,
    shown: Vec<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| line.trim() != "```") {
            if let Some(command) = line.strip_prefix("$ ") {
                steps.push(Step { command: command.into(), shown: Vec::new() });
                continue;
            }
            let step = steps.last_mut().expect("a console block starts with a command");
            let more =
                line.strip_prefix("> ").or(Some(line).filter(|_| step.command.ends_with('\\')));
            match more.filter(|_| step.shown.is_empty()) {
                Some(more) => step.command += &format!("\n{more}"),
                None => step.shown.push(line.into()),
            }
        }
    }
    steps
}

fn normalized(line: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?";
        Regex::new(&format!(r"[0-9a-f]{{16,}}(-\d+)?|{time}|[\d.]+ (B|KiB|MiB)|-?\d+\.\d+"))
            .unwrap()
    });
    VARYING.replace_all(line, "#").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn shows(output: &str, shown: &[String]) -> bool {
    let mut lines = output.lines().map(normalized);
    shown.iter().filter(|line| !["", "...", "…"].contains(&line.trim())).all(|line| {
        let pattern = regex::escape(&normalized(line).replace('…', "...")).replace(r"\.\.\.", ".*");
        let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
        lines.any(|line| pattern.is_match(&line))
    })
}

/// What went wrong with each step that did not do as shown.
fn check(page: &str) -> Vec<String> {
    let steps = steps(page);
    let script =
        steps.iter().map(|step| format!("{}\nprintf '{SEPARATOR}%s\\n' $?\n", step.command));
    let folder = Path::new(BINARY).parent().unwrap().display();
    let script = format!(
        "exec 2>&1 </dev/null; set -o pipefail; PATH=\"{folder}:$PATH\"\n{}",
        String::from_iter(script)
    );
    let shell = Shell::with_model();
    let output = shell.command("bash").args(["-c", &script]).output().unwrap().stdout;
    let mut rest = std::str::from_utf8(&output).unwrap();
    let mut problems = Vec::new();
    for Step { command, shown } in steps {
        let (output, after) = rest.split_once(SEPARATOR).unwrap_or((rest, "none\n"));
        let (status, after) = after.split_once('\n').unwrap();
        let should_fail = shown.iter().any(|line| line.starts_with("error:"));
        if (status != "0") != should_fail || !shows(output, &shown) {
            problems
                .push(format!("$ {command}\nended with status {status}, and printed:\n{output}"));
        }
        rest = after;
    }
    problems
}

#[test]
fn every_console_block_does_as_it_shows() {
    let problems: Vec<String> = std::thread::scope(|scope| {
        let run = |path: std::path::PathBuf| {
            let problems = check(&std::fs::read_to_string(&path).unwrap());
            problems
                .iter()
                .map(|problem| format!("{}: {problem}", path.display()))
                .collect::<Vec<_>>()
        };
        let runs: Vec<_> = pages().into_iter().map(|path| scope.spawn(move || run(path))).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_block_that_fails_or_shows_other_output_is_caught() {
    let page =
        "```console\n$ echo one \\\n  two\none ...\n$ echo three\nfour\n$ mnemolog nonsense\n```";
    assert_eq!(check(page).len(), 2);
}
