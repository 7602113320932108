//! Lessons: what the repeated failures of a task teach, worded for an operator to approve.

use mnemolog_events::{Id, Memory, Rule, Run, Writer};

use crate::summary::shortened;

/// How many of a task's latest runs are looked at.
pub const LESSON_RUNS: usize = 20;
/// How many of them must be failures that no earlier version of the lesson cites.
const MIN_NEW_FAILURES: usize = 3;
const MAX_CAUSES: usize = 3;
const QUOTED_BYTES: usize = 240;
const NAME_CHARS: usize = 48;

const FAILED: [&str; 18] = [
    "fail",
    "fails",
    "failed",
    "failing",
    "failure",
    "error",
    "errored",
    "exception",
    "crash",
    "crashed",
    "timeout",
    "timed",
    "aborted",
    "broke",
    "broken",
    "rejected",
    "unsuccessful",
    "false",
];
const SUCCEEDED: [&str; 8] =
    ["success", "successful", "succeeded", "ok", "pass", "passed", "done", "true"];
const NEGATIONS: [&str; 4] = ["no", "not", "without", "0"];

/// The task of a run that failed.
pub fn failed_task(episode: &Memory) -> Option<&str> {
    let run = &episode.episode()?.run;
    run.task.as_deref().filter(|_| succeeded(run) == Some(false))
}

/// The outcome's first word of success or failure decides: `passed, after one failure` succeeded.
fn succeeded(run: &Run) -> Option<bool> {
    let outcome = run.outcome.as_ref()?.to_lowercase();
    let words: Vec<_> =
        outcome.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let place = words.iter().position(|word| FAILED.contains(word) || SUCCEEDED.contains(word))?;
    let negated = words[..place].last().is_some_and(|word| NEGATIONS.contains(word));
    Some(SUCCEEDED.contains(&words[place]) != negated)
}

/// The name of a task's lesson, such as `lesson_deploy_the_shop`.
pub fn lesson_name(task: &str) -> String {
    let words = task.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let whole = words.collect::<Vec<_>>().join("_").to_lowercase();
    match whole.char_indices().nth(NAME_CHARS) {
        None => format!("lesson_{whole}"),
        // Long tasks often differ only at their end.
        Some((end, _)) => {
            format!("lesson_{}_{:08x}", &whole[..end], crc32fast::hash(whole.as_bytes()))
        }
    }
}

/// The lesson from a task's latest runs, given newest first. There is none if too few of the
/// failures are new. It cites every run that it counts or quotes.
pub fn lesson(task: &str, runs: &[Memory], is_cited: impl Fn(Id) -> bool) -> Option<Rule> {
    let runs: Vec<(&Memory, &Run)> =
        runs.iter().filter_map(|it| Some((it, &it.episode()?.run))).collect();
    let ended_with = |success| runs.iter().filter(move |(_, run)| succeeded(run) == Some(success));
    if ended_with(false).filter(|(memory, _)| !is_cited(memory.id)).count() < MIN_NEW_FAILURES {
        return None;
    }

    let mut causes: Vec<(String, usize)> = Vec::new();
    for cause in ended_with(false).filter_map(|(_, run)| explanation(run)) {
        match causes.iter_mut().find(|(known, _)| known.to_lowercase() == cause.to_lowercase()) {
            Some((_, times)) => *times += 1,
            None => causes.push((cause, 1)),
        }
    }
    causes.sort_by_key(|&(_, times)| std::cmp::Reverse(times));

    let mut sources: Vec<&Memory> = ended_with(false).map(|&(memory, _)| memory).collect();
    let task_shown = shortened(task, QUOTED_BYTES);
    let mut text = format!("The task \"{task_shown}\" has failed {} times.", sources.len());
    if causes.is_empty() {
        text += " Find out why before trying it the same way again.";
    } else {
        let causes: Vec<_> = causes.into_iter().take(MAX_CAUSES).map(|(cause, _)| cause).collect();
        text += &format!(" Before trying again, allow for what went wrong: {}.", causes.join("; "));
    }
    if let Some((memory, explanation)) =
        ended_with(true).find_map(|&(it, run)| Some((it, explanation(run)?)))
    {
        text += &format!(" When it worked: {explanation}.");
        sources.push(memory);
    }

    let mut rule = Rule::lesson(lesson_name(task), text);
    rule.labels.writer = sources.iter().map(|source| source.trust()).min().map(Writer::new);
    rule.sources = sources.iter().map(|source| source.id).collect();
    Some(rule)
}

/// A run's notes, or its outcome if that says more than how it ended.
fn explanation(run: &Run) -> Option<String> {
    let outcome = run.outcome.as_deref().filter(|outcome| outcome.split_whitespace().count() > 1);
    let explanation = run.notes.as_deref().filter(|notes| !notes.trim().is_empty()).or(outcome)?;
    Some(shortened(explanation.trim().trim_end_matches('.'), QUOTED_BYTES))
}
