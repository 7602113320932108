//! `mnemolog recall`

use std::path::{Path, PathBuf};

use mnemolog::{Kind, Query, Store, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::App;
use crate::arguments;
use crate::failure::Result;
use crate::output::memory_row;

const EXAMPLES: &str = "\
Examples:
  mnemolog recall \"which package manager?\" -k 3
  mnemolog recall deploys --since 2026-04-01 --where repo=shop
  mnemolog recall --batch questions.jsonl --kind episode --json";

/// Find the memories that best answer a query
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A question, or a few words
    #[arg(required_unless_present = "batch")]
    query: Option<String>,
    /// Answer each line of a file: {"user", "query"}, and "vector" if you have one
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    batch: Option<PathBuf>,
    /// The most hits
    #[arg(short = 'k', long = "limit", value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Only this kind of memory, such as episode or fact; may be repeated
    #[arg(long)]
    kind: Vec<Kind>,
    /// Only from this time on
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    since: Option<Timestamp>,
    /// Only before this time
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    until: Option<Timestamp>,
    /// Only of this session
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only where this field of the metadata has this value; may be repeated
    #[arg(long = "where", value_name = "NAME=VALUE", value_parser = arguments::field)]
    fields: Vec<(String, Value)>,
}

#[derive(Deserialize)]
struct Question {
    user: Option<String>,
    query: String,
    vector: Option<Vec<f32>>,
}

impl Args {
    fn query(&self, text: &str, app: &App) -> Query {
        let query = app.scoped(Query::new(text).limit(self.limit), Query::scope);
        let query = self.kind.iter().copied().fold(query, Query::kind);
        let query = self.since.into_iter().fold(query, Query::since);
        let query = self.until.into_iter().fold(query, Query::until);
        let query = self.session.iter().fold(query, Query::session);
        self.fields.iter().fold(query, |query, (name, value)| query.metadata(name, value.clone()))
    }
}

pub fn run(args: Args, app: &App) -> Result {
    let store = app.store_to_read()?;
    if let Some(path) = &args.batch {
        return batch(path, &args, &store, app);
    }
    let hits =
        app.user(&store)?.recall(args.query(args.query.as_deref().unwrap_or_default(), app))?;
    app.out.list(&hits, &["ID", "WHEN", "WHAT", "TEXT"], |hit| memory_row(&hit.memory))
}

fn batch(path: &Path, args: &Args, store: &Store, app: &App) -> Result {
    let mut questions: Vec<Question> = Vec::new();
    mnemolog_formats::read_json(&path.to_string_lossy(), arguments::reader(path)?, &mut |line| {
        let shape = "a line needs a text as \"query\", and may have \"user\" and \"vector\"";
        questions.push(serde_json::from_value(line).map_err(|_| shape)?);
        Ok(())
    })?;
    for Question { user, query: text, vector } in questions {
        let query = vector.into_iter().fold(args.query(&text, app), Query::vector);
        let hits = store.user(user.as_deref().unwrap_or(app.options.user_id()))?.recall(query)?;
        app.out.one(&json!({ "hits": hits }), |_| format!("? {text}"))?;
        if !app.out.json {
            app.out.table(&[], hits.iter().map(|hit| memory_row(&hit.memory)).collect())?;
        }
    }
    Ok(())
}
