//! `mnemolog eval`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mnemolog::{Hit, Kind};
use mnemolog_calls::{Get, GetByKey, Recall, Session};
use serde::Serialize;
use serde_json::Value;

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::output::count;
use crate::progress;
use crate::searching::{SearchOptions, read_questions};
use crate::terminal::tell;

const EXAMPLES: &str = "\
A line of the file is a question, with the keys or ids of the memories that answer it:
  {\"user\": \"ana\", \"query\": \"which package manager?\", \"evidence\": [\"m17\"]}
It may also have a \"category\" and a \"vector\". Only episodes are searched, unless --kind is given.

Examples:
  mnemolog eval questions.jsonl --min-recall 0.8
  mnemolog eval questions.jsonl -k 50 --words 300 --misses";

/// Score recall on a file of your own questions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The questions, as JSON Lines; - reads standard input
    file: PathBuf,
    /// Fail, with status 1, if recall is below this, from 0 to 1
    #[arg(long, value_name = "X", value_parser = share, visible_alias = "threshold")]
    min_recall: Option<f64>,
    /// Count only the first hits that fit in this many words together
    #[arg(long, value_name = "N")]
    words: Option<usize>,
    /// List the questions whose evidence was not all found
    #[arg(long)]
    misses: bool,
    #[command(flatten)]
    search: SearchOptions,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("it is not a number from 0 to 1")
}

/// What a question should find.
struct Expected {
    evidence: BTreeSet<String>,
    category: Option<String>,
}

impl Expected {
    fn read(line: &Value) -> Result<Self, String> {
        let name = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let evidence: Option<BTreeSet<String>> = match &line["evidence"] {
            Value::Array(names) => names.iter().map(name).collect(),
            one => name(one).map(|name| [name].into()),
        };
        let shape = "a line needs \"evidence\": the keys or ids of the memories that answer it";
        let evidence = evidence.filter(|names| !names.is_empty()).ok_or(shape)?;
        Ok(Self { evidence, category: name(&line["category"]) })
    }
}

/// Means over some questions.
#[derive(Clone, Copy, Default, Serialize)]
struct Scores {
    questions: u64,
    /// The share of a question's evidence that was found.
    recall: f64,
    /// Whether any was.
    hit_rate: f64,
    /// One over the rank of the first evidence.
    mrr: f64,
}

impl Scores {
    fn add(&mut self, recall: f64, first_rank: Option<usize>) {
        self.questions += 1;
        self.recall += recall;
        self.hit_rate += f64::from(first_rank.is_some());
        self.mrr += first_rank.map_or(0.0, |rank| 1.0 / (rank + 1) as f64);
    }

    fn divide(&mut self) {
        for sum in [&mut self.recall, &mut self.hit_rate, &mut self.mrr] {
            *sum /= self.questions as f64;
        }
    }

    fn row(&self, name: &str) -> Vec<String> {
        let means = [self.recall, self.hit_rate, self.mrr].map(|mean| format!("{mean:.3}"));
        [name.into(), self.questions.to_string()].into_iter().chain(means).collect()
    }
}

#[derive(Serialize)]
struct Miss {
    user: String,
    query: String,
    missing: Vec<String>,
}

#[derive(Default, Serialize)]
struct Report {
    k: usize,
    #[serde(flatten)]
    all: Scores,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    categories: BTreeMap<String, Scores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    misses: Vec<Miss>,
}

pub fn run(args: Args, app: &App) -> Result {
    let report = measure(&args, app)?;
    show(&report, app)?;
    match args.min_recall {
        // A sum of shares is rounded, and a recall of just the threshold passes.
        Some(least) if report.all.recall < least - 1e-9 => Err(Failure::failed(format!(
            "recall@{} is {:.4}, which is below {least}",
            report.k, report.all.recall
        ))),
        _ => Ok(()),
    }
}

fn measure(args: &Args, app: &App) -> Result<Report> {
    let questions = read_questions(&args.file, Expected::read)?;
    if questions.is_empty() {
        return Err(Failure::wrong_input(format!("{} has no questions", args.file.display())));
    }
    let store = app.existing_store()?;
    let mut report = Report { k: args.search.limit, ..Report::default() };
    let mut unknown = 0;
    let bar = progress::bar("Asking", questions.len() as u64);
    let kinds = |recall: &mut Recall| {
        if recall.filters.kind.is_empty() {
            recall.filters.kind.push(Kind::Episode);
        }
    };
    args.search.answer(&questions, (&store, app), kinds, |question, expected, hits| {
        let hits = within(&hits, args.words);
        let rank = |name: &String| hits.iter().position(|hit| is_named(hit, name));
        let missing: Vec<_> = expected.evidence.iter().filter(|it| rank(it).is_none()).collect();
        let recall = 1.0 - missing.len() as f64 / expected.evidence.len() as f64;
        let first_rank = expected.evidence.iter().filter_map(rank).min();
        report.all.add(recall, first_rank);
        if let Some(category) = &expected.category {
            report.categories.entry(category.clone()).or_default().add(recall, first_rank);
        }
        let user = store.for_user(question.user(app))?;
        for name in &missing {
            unknown += u64::from(!holds(&user, name)?);
        }
        if args.misses && !missing.is_empty() {
            let (user, query) = (question.user(app).into(), question.query.clone());
            report.misses.push(Miss {
                user,
                query,
                missing: missing.into_iter().cloned().collect(),
            });
        }
        bar.inc(1);
        Ok(())
    })?;
    bar.finish_and_clear();
    if unknown > 0 {
        tell(format!(
            "warning: the user has no memory for {} of the evidence",
            count(unknown, "name")
        ));
    }
    report.categories.values_mut().chain([&mut report.all]).for_each(Scores::divide);
    Ok(report)
}

/// The first hits that fit in a number of words.
fn within(hits: &[Hit], words: Option<usize>) -> &[Hit] {
    let mut used = 0;
    let fits = |hit: &&Hit| {
        used += hit.memory.text.split_whitespace().count();
        words.is_none_or(|words| used <= words)
    };
    &hits[..hits.iter().take_while(fits).count()]
}

fn is_named(hit: &Hit, name: &str) -> bool {
    hit.memory.labels.key.as_deref() == Some(name) || name.parse() == Ok(hit.memory.id)
}

fn holds(user: &Session, name: &str) -> Result<bool> {
    let has_key = user.call(GetByKey { key: name.into() })?.is_some();
    Ok(has_key || name.parse().is_ok_and(|id| user.call(Get { id }).is_ok()))
}

fn show(report: &Report, app: &App) -> Result {
    if app.out.json {
        return app.out.json_line(report);
    }
    let miss = |it: &Miss| vec![it.user.clone(), it.missing.join(", "), it.query.clone()];
    app.out.table(&["USER", "MISSING", "QUERY"], report.misses.iter().map(miss).collect())?;
    let categories = report.categories.iter().map(|(name, scores)| scores.row(name));
    let recall = format!("RECALL@{}", report.k);
    let header = ["CATEGORY", "QUESTIONS", &recall, "HIT RATE", "MRR"];
    app.out.table(&header, categories.chain([report.all.row("all")]).collect())
}
