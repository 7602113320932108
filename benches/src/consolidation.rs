//! What consolidation costs as a user's log grows, and what it does to recall meanwhile.
//!
//! `consolidation EPISODES.jsonl NEW_FOLDER` repeats the file's turns for one user, with no model.

use std::time::{Duration, Instant};

use mnemolog::{Episode, Role, Store, User};
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const NEW_EPISODES: usize = 500;
const BACKLOG: usize = 20_000;
const ROUNDS: usize = 5;

#[derive(Deserialize)]
struct Turn {
    text: String,
    #[serde(default)]
    role: Role,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, folder] = arguments.as_slice() else {
        return Err("usage: consolidation EPISODES.jsonl NEW_FOLDER".into());
    };
    let text = std::fs::read_to_string(file)?;
    let turns =
        text.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Turn>>>()?;
    let user = Store::builder().background(false).no_embedder().open(folder)?.user("bench")?;
    let write = |count: usize| -> Result<()> {
        let episodes: Vec<_> =
            turns.iter().cycle().take(count).map(|it| Episode::new(it.role, &it.text)).collect();
        Ok(episodes
            .chunks(1000)
            .try_for_each(|batch| user.remember_all(batch.to_vec()).map(drop))?)
    };

    for more in [10_000, 90_000] {
        write(more)?;
        user.upkeep()?;
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            write(NEW_EPISODES)?;
            let start = Instant::now();
            user.consolidate()?;
            times.push(start.elapsed());
        }
        println!(
            "after {more} more episodes, {NEW_EPISODES} new ones take {:?}",
            percentile(times, 50)
        );
    }

    for _ in 0..ROUNDS {
        write(BACKLOG)?;
        let start = Instant::now();
        let idle = recall_while(&user, &turns, || start.elapsed() < Duration::from_secs(1))?;
        let busy = std::thread::scope(|scope| {
            let consolidating = scope.spawn(|| user.consolidate());
            let busy = recall_while(&user, &turns, || !consolidating.is_finished());
            consolidating.join().map_err(|_| "consolidation panicked")??;
            busy
        })?;
        let ratio = busy.as_secs_f64() / idle.as_secs_f64();
        println!("recall's p99: {idle:?} idle, {busy:?} while consolidating, {ratio:.2} times");
    }
    Ok(())
}

/// The 99th percentile of recalls, each for the first words of a turn.
fn recall_while(user: &User, turns: &[Turn], going: impl Fn() -> bool) -> Result<Duration> {
    let mut times = Vec::new();
    for turn in turns.iter().cycle().take_while(|_| going()) {
        let query = turn.text.split_whitespace().take(10).collect::<Vec<_>>().join(" ");
        let start = Instant::now();
        user.recall(query.as_str())?;
        times.push(start.elapsed());
    }
    Ok(percentile(times, 99))
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort_unstable();
    times.get(times.len() * percent / 100).copied().unwrap_or_default()
}
