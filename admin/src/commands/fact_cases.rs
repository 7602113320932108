//! `mnemolog fact eval`: short conversations, and the facts that should come of them.

use std::path::Path;
use std::time::Duration;

use mnemolog::{Episode, FactStatus, Facts, Role, Timestamp, User};
use mnemolog_calls::{GetPolicy, SetPolicy};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::{arguments, progress};

/// Turns are a day apart, from 1 January 2024.
const FIRST_TURN: Duration = Duration::from_secs(1_704_067_200);
const DAY: Duration = Duration::from_secs(86_400);

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    case: String,
    class: String,
    turns: Vec<Turn>,
    /// Each must be in the value of a current fact.
    #[serde(default)]
    current: Vec<String>,
    /// None may be.
    #[serde(default)]
    not_current: Vec<String>,
}

#[derive(Deserialize)]
struct Turn {
    #[serde(default)]
    role: Role,
    text: String,
}

#[derive(Serialize)]
struct Score {
    class: String,
    passed: usize,
    cases: usize,
    /// The names of the cases that failed.
    failed: Vec<String>,
}

pub fn run(file: &Path, min_pass: Option<f64>, app: &App) -> Result {
    if min_pass.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
        return Err(Failure::wrong_input("--min-pass is a share, from 0 to 1"));
    }
    let cases = read(file)?;
    let mut policy = app.store_to_read()?.call(GetPolicy {})?;
    (policy.retention_days, policy.reflect_at) = (None, 0);
    let store = app.empty_store(|builder| builder)?;
    store.call(SetPolicy { policy })?;

    let spinner = progress::spinner("Running the cases");
    let mut scores: Vec<Score> = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let passed = passes(case, store.for_user(&number.to_string())?.user()?)?;
        let place = scores.iter().position(|it| it.class == case.class).unwrap_or_else(|| {
            scores.push(Score {
                class: case.class.clone(),
                passed: 0,
                cases: 0,
                failed: Vec::new(),
            });
            scores.len() - 1
        });
        let score = &mut scores[place];
        (score.cases, score.passed) = (score.cases + 1, score.passed + usize::from(passed));
        score.failed.extend((!passed).then(|| case.case.clone()));
    }
    drop(spinner);

    let passed = scores.iter().map(|score| score.passed).sum();
    scores.push(Score { class: "all".into(), passed, cases: cases.len(), failed: Vec::new() });
    app.out.list(
        &scores,
        &["CLASS", "PASSED", "SHARE", "FAILED"],
        |Score { class, passed, cases, failed }| {
            let share = format!("{}%", 100 * passed / cases);
            vec![class.clone(), format!("{passed} of {cases}"), share, failed.join(" ")]
        },
    )?;
    match min_pass.filter(|&share| (passed as f64) < share * cases.len() as f64 - 1e-9) {
        Some(share) => Err(Failure::failed(format!("fewer than {share} of the cases pass"))),
        None => Ok(()),
    }
}

fn read(file: &Path) -> Result<Vec<Case>> {
    let name = file.display().to_string();
    let mut cases = Vec::new();
    mnemolog_formats::read_json(&name, arguments::reader(file)?, &mut |value| {
        let shape = r#"a case is {"class", "turns": [{"role", "text"}], "current", "not_current"}"#;
        cases.push(Case::deserialize(value).map_err(|_| shape)?);
        Ok(())
    })?;
    if cases.is_empty() {
        return Err(Failure::wrong_input(format!("{name} has no cases")));
    }
    Ok(cases)
}

fn passes(case: &Case, user: &User) -> Result<bool> {
    let current = |wanted: &[String]| -> Result<usize> {
        let facts = user.facts(Facts::new())?;
        let facts =
            facts.iter().filter_map(|it| it.fact()).filter(|it| it.status == FactStatus::Current);
        let values: Vec<_> = facts.map(|fact| fact.value.to_lowercase()).collect();
        Ok(wanted
            .iter()
            .filter(|it| values.iter().any(|value| value.contains(&it.to_lowercase())))
            .count())
    };
    // Extracting nothing must earn nothing, so what a last turn ends must have held before it.
    let is_change = matches!(case.class.as_str(), "update" | "implicit");
    let mut at = Timestamp::UNIX_EPOCH + FIRST_TURN;
    for (place, turn) in case.turns.iter().enumerate() {
        if is_change
            && place + 1 == case.turns.len()
            && current(&case.not_current)? < case.not_current.len()
        {
            return Ok(false);
        }
        user.remember(Episode::new(turn.role, &turn.text).at(at))?;
        if user.consolidate()?.failed > 0 && user.consolidate()?.failed > 0 {
            return Ok(false);
        }
        at += DAY;
    }
    Ok(current(&case.current)? == case.current.len() && current(&case.not_current)? == 0)
}
