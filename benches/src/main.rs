//! The measurements that Python would distort, or cannot reach.
//!
//! The harness beside this runs `probe SAMPLE TASK`, both in JSON, and reads one line of JSON back.

// The files read here are the harness's, not a store's.
#![allow(clippy::disallowed_methods)]

mod sample;
mod tasks;

use std::path::PathBuf;

use serde::Deserialize;

use sample::Sample;
use tasks::Operation;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
enum Task {
    /// Gives the users `0..users` so many memories each.
    Fill { store: PathBuf, users: usize, memories: usize },
    /// Times a bulk load of turns, given as JSON, whose vectors are a file of `f32`.
    Load { store: PathBuf, turns: PathBuf, vectors: PathBuf },
    /// Times opening the store and recalling once.
    Open { store: PathBuf },
    /// Recalls for every user, and watches resident memory.
    Visit { store: PathBuf, users: usize, cache_bytes: usize },
    /// Repeats an operation with a thread for each user, once a line arrives on standard input.
    Repeat { store: PathBuf, users: Vec<usize>, operation: Operation, seconds: f64 },
    /// Times the built-in model on single queries, and on a batch of texts.
    Embed { queries: usize, texts: usize },
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [sample, task] = arguments.as_slice() else {
        return Err("this is run by benches/run".into());
    };
    let sample = Sample::read(sample.as_ref())?;
    let result = match serde_json::from_str(task)? {
        Task::Fill { store, users, memories } => tasks::fill(&sample, &store, users, memories),
        Task::Load { store, turns, vectors } => tasks::load(&store, &turns, &vectors),
        Task::Open { store } => tasks::open(&sample, &store),
        Task::Visit { store, users, cache_bytes } => {
            tasks::visit(&sample, &store, users, cache_bytes)
        }
        Task::Repeat { store, users, operation, seconds } => {
            tasks::repeat(&sample, &store, &users, operation, seconds)
        }
        Task::Embed { queries, texts } => tasks::embed(&sample, queries, texts),
    };
    println!("{}", result?);
    Ok(())
}
