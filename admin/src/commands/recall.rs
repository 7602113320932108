//! `mnemolog recall`

use std::path::PathBuf;

use mnemolog::Hit;
use mnemolog_calls::Recall;
use serde::Serialize;

use crate::app::App;
use crate::arguments;
use crate::failure::Result;
use crate::output::memory_row;
use crate::searching::{SearchOptions, read_questions};

const EXAMPLES: &str = "\
Examples:
  mnemolog recall \"which package manager?\" -k 3 --explain
  mnemolog recall deploys --since 2026-04-01 --where repo=shop
  mnemolog recall \"how do we release?\" --shared team:platform --floor 0.2
  mnemolog recall --batch questions.jsonl --kind episode --json";

/// Find the memories that best answer a query
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A question, or a few words; - reads standard input
    #[arg(required_unless_present = "batch")]
    query: Option<String>,
    /// Answer each line of a file: {"user", "query"}, and "vector" if you have one
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    batch: Option<PathBuf>,
    /// Show each signal's share of each score
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(Serialize)]
struct Answer {
    hits: Vec<Hit>,
}

pub fn run(args: Args, app: &App) -> Result {
    let explained = |recall: &mut Recall| recall.explain = args.explain;
    let Some(path) = &args.batch else {
        let text = arguments::text(args.query.unwrap_or_default())?;
        let recall = Recall { explain: args.explain, ..args.search.recall(text) };
        return show(&app.user(&app.store_to_read()?)?.call(recall)?, app);
    };
    let questions = read_questions(path, |_| Ok(()))?;
    let store = app.store_to_read()?;
    args.search.answer(&questions, (&store, app), explained, |question, (), hits| {
        if app.out.json {
            return app.out.json_line(&Answer { hits });
        }
        app.out.line(&format!("? {}", question.query))?;
        show(&hits, app)
    })
}

fn show(hits: &[Hit], app: &App) -> Result {
    if app.out.json {
        return hits.iter().try_for_each(|hit| app.out.json_line(hit));
    }
    let rows = hits.iter().flat_map(|hit| std::iter::once(row(hit)).chain(explanation_row(hit)));
    app.out.table(&["ID", "WHEN", "WHAT", "TEXT"], rows.collect())
}

fn row(hit: &Hit) -> Vec<String> {
    let mut row = memory_row(&hit.memory);
    if hit.outdated && hit.memory.fact().is_none() {
        row[2] += ", outdated";
    }
    if let Some(space) = &hit.shared {
        row[2] += &format!(" in {space}");
    }
    row
}

/// As in `1.04 = words 0.61 + date 0.40 + importance 0.02 (relevance 0.55)`.
fn explanation_row(hit: &Hit) -> Option<Vec<String>> {
    let mut shares: Vec<_> = hit.explanation?.shares().filter(|it| it.1.abs() >= 0.005).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shares: Vec<_> =
        shares.iter().map(|(signal, share)| format!("{signal} {share:.2}")).collect();
    let sum = format!("{:.2} = {} (relevance {:.2})", hit.score, shares.join(" + "), hit.relevance);
    Some(vec![String::new(), String::new(), String::new(), sum])
}
