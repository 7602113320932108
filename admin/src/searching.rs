//! What `recall` and `eval` share: the options of a search, and files of questions.

use std::path::Path;
use std::sync::LazyLock;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use mnemolog::{Hit, Kind, Role, Signal, Timestamp};
use mnemolog_calls::{Filters, Preset, Recall, RecallMany, Session, UserRecall, Vector};
use mnemolog_events::limits;
use serde::Deserialize;
use serde_json::Value;

use crate::app::App;
use crate::arguments;
use crate::failure::Result;

/// How many questions of a file are answered at once, which bounds the hits held in memory.
const BATCH: usize = 256;

#[derive(clap::Args)]
pub struct SearchOptions {
    /// The most hits
    #[arg(short = 'k', long = "limit", value_name = "N", default_value_t = 10)]
    pub limit: usize,
    /// Only this kind of memory, such as episode or fact; may be repeated
    #[arg(long)]
    pub kind: Vec<Kind>,
    /// Only from this time on
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    since: Option<Timestamp>,
    /// Only before this time
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    until: Option<Timestamp>,
    /// Only of this session
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only episodes with this role: user, assistant, system or tool
    #[arg(long)]
    role: Option<Role>,
    /// Only what this speaker said
    #[arg(long, value_name = "NAME")]
    speaker: Option<String>,
    /// Only runs of this task
    #[arg(long)]
    task: Option<String>,
    /// Only runs with this outcome
    #[arg(long)]
    outcome: Option<String>,
    /// Only where this field of the metadata has this value; may be repeated
    #[arg(long = "where", value_name = "NAME=VALUE", value_parser = arguments::field)]
    fields: Vec<(String, Value)>,
    /// Search every scope
    #[arg(long)]
    all_scopes: bool,
    /// Search this shared space too, which is another user's id; may be repeated
    #[arg(long, value_name = "SPACE", value_parser = arguments::name)]
    shared: Vec<String>,
    /// Leave out hits whose relevance is below this, from 0 to 1; try 0.2
    #[arg(long, value_name = "X")]
    floor: Option<f32>,
    /// How to rank
    #[arg(long, value_name = "PRESET", value_parser = preset(), default_value = Preset::ALL[0].name)]
    ranking: Preset,
    /// The weight of a signal that --explain names, such as recency=0.5; may be repeated
    #[arg(long = "weight", value_name = "SIGNAL=X", value_parser = weight)]
    weights: Vec<(Signal, f32)>,
    /// Compare every vector, however many there are
    #[arg(long)]
    exact: bool,
}

/// Takes a preset's name with `-` in place of `_`, as flags are written.
fn preset() -> impl TypedValueParser<Value = Preset> {
    // clap keeps names for the life of the program.
    static NAMES: LazyLock<Vec<String>> =
        LazyLock::new(|| Preset::ALL.map(|it| it.name.replace('_', "-")).into());
    let values = NAMES
        .iter()
        .zip(Preset::ALL)
        .map(|(name, it)| PossibleValue::new(name.as_str()).help(it.about));
    PossibleValuesParser::new(values).try_map(|name| Preset::try_from(name.replace('-', "_")))
}

fn weight(text: &str) -> Result<(Signal, f32), String> {
    let (signal, weight) = text.split_once('=').ok_or("write it as SIGNAL=X")?;
    let signal = signal.parse().map_err(|error: mnemolog::Invalid| error.to_string())?;
    Ok((signal, weight.parse().map_err(|_| "the weight is not a number")?))
}

/// A line of a file of questions.
#[derive(Deserialize)]
pub struct Question {
    user: Option<String>,
    pub query: String,
    vector: Option<Vec<f32>>,
}

impl Question {
    pub fn user<'a>(&'a self, app: &'a App) -> &'a str {
        self.user.as_deref().unwrap_or(app.options.user_id())
    }

    fn check(&self) -> Result<(), mnemolog::Invalid> {
        limits::check_optional_name("user's id", self.user.as_deref())?;
        limits::check_size("query", self.query.len(), limits::TEXT_BYTES)?;
        self.vector.as_deref().map_or(Ok(()), limits::check_vector)
    }
}

/// Reads a whole file of questions, and what `extra` takes from each line besides.
pub fn read_questions<T>(
    path: &Path,
    extra: impl Fn(&Value) -> Result<T, String>,
) -> Result<Vec<(Question, T)>> {
    let mut questions = Vec::new();
    mnemolog_formats::read_json(&path.to_string_lossy(), arguments::reader(path)?, &mut |line| {
        let shape = "a line needs a text as \"query\", and may have \"user\" and \"vector\"";
        let question = Question::deserialize(&line).map_err(|_| shape)?;
        question.check().map_err(|error| error.to_string())?;
        questions.push((question, extra(&line)?));
        Ok(())
    })?;
    Ok(questions)
}

impl SearchOptions {
    pub fn recall(&self, query: String) -> Recall {
        Recall {
            query,
            limit: Some(self.limit),
            floor: self.floor,
            shared: self.shared.clone(),
            ranking: Some(self.ranking),
            weights: self.weights.iter().map(|&(signal, x)| (signal.to_string(), x)).collect(),
            exact: self.exact,
            filters: Filters {
                kind: self.kind.clone(),
                since: self.since,
                until: self.until,
                session: self.session.clone(),
                role: self.role,
                speaker: self.speaker.clone(),
                task: self.task.clone(),
                outcome: self.outcome.clone(),
                scope: None,
                all_scopes: self.all_scopes,
                metadata: self.fields.clone(),
            },
            ..Recall::default()
        }
    }

    /// Calls `take` with each question's hits, in order. `adjust` can change each query first.
    pub fn answer<T>(
        &self,
        questions: &[(Question, T)],
        (store, app): (&Session, &App),
        adjust: impl Fn(&mut Recall),
        mut take: impl FnMut(&Question, &T, Vec<Hit>) -> Result,
    ) -> Result {
        for batch in questions.chunks(BATCH) {
            let queries = batch.iter().map(|(question, _)| {
                let mut recall = self.recall(question.query.clone());
                recall.vector = question.vector.clone().map(Vector);
                adjust(&mut recall);
                UserRecall { user: question.user(app).into(), recall }
            });
            let found = store.call(RecallMany { queries: queries.collect() })?;
            for ((question, extra), hits) in batch.iter().zip(found) {
                take(question, extra, hits)?;
            }
        }
        Ok(())
    }
}
