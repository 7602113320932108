//! What `recall` and `eval` share: the options of a search, and files of questions.

use std::path::Path;

use mnemolog::{Hit, Kind, Query, Ranking, Role, Signal, Store, Timestamp};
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
    /// Leave out hits whose relevance is below this, from 0 to 1; try 0.3
    #[arg(long, value_name = "X")]
    floor: Option<f32>,
    /// How to rank
    #[arg(long, value_name = "PRESET", value_enum, default_value_t = Preset::Default)]
    ranking: Preset,
    /// The weight of a signal that --explain names, such as recency=0.5; may be repeated
    #[arg(long = "weight", value_name = "SIGNAL=X", value_parser = weight)]
    weights: Vec<(Signal, f32)>,
    /// Compare every vector, however many there are
    #[arg(long)]
    exact: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// By relevance; recency, importance and trust break ties
    Default,
    /// Relevance, recency and importance count equally
    Balanced,
    /// By cosine alone
    VectorsOnly,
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
    pub fn query(&self, text: &str, app: &App) -> Query {
        let preset = match self.ranking {
            Preset::Default => Ranking::default(),
            Preset::Balanced => Ranking::balanced(),
            Preset::VectorsOnly => Ranking::vectors_only(),
        };
        let ranking = self.weights.iter().fold(preset, |it, &(signal, x)| it.weight(signal, x));
        let query = app.scoped(Query::new(text).limit(self.limit).ranking(ranking), Query::scope);
        let query = self.kind.iter().copied().fold(query, Query::kind);
        let query = self.since.into_iter().fold(query, Query::since);
        let query = self.until.into_iter().fold(query, Query::until);
        let query = self.session.iter().fold(query, Query::session);
        let query = self.role.into_iter().fold(query, Query::role);
        let query = self.speaker.iter().fold(query, Query::speaker);
        let query = self.task.iter().fold(query, Query::task);
        let query = self.outcome.iter().fold(query, Query::outcome);
        let query = self.shared.iter().fold(query, Query::shared);
        let query = self.floor.into_iter().fold(query, Query::floor);
        let query = if self.all_scopes { query.all_scopes() } else { query };
        let query = if self.exact { query.exact() } else { query };
        self.fields.iter().fold(query, |query, (name, value)| query.metadata(name, value.clone()))
    }

    /// Calls `take` with each question's hits, in order. `adjust` has the last word on a query.
    pub fn answer<T>(
        &self,
        questions: &[(Question, T)],
        (store, app): (&Store, &App),
        adjust: impl Fn(Query) -> Query,
        mut take: impl FnMut(&Question, &T, Vec<Hit>) -> Result,
    ) -> Result {
        for batch in questions.chunks(BATCH) {
            let queries = batch.iter().map(|(question, _)| {
                let query = adjust(self.query(&question.query, app));
                (question.user(app), question.vector.iter().cloned().fold(query, Query::vector))
            });
            for ((question, extra), hits) in batch.iter().zip(store.recall_all(queries)?) {
                take(question, extra, hits)?;
            }
        }
        Ok(())
    }
}
