//! Each measurement. Times are in seconds.

use std::path::Path;
use std::time::{Duration, Instant};

use mnemolog::models::{Embedder, LocalEmbedder, ModelError};
use mnemolog::{Store, User};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::sample::{Sample, Turn};

/// Episodes in one commit of a bulk load.
const BATCH: usize = 1000;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Recall,
    Remember,
}

/// Leaves no work for a later process's compaction thread.
pub fn fill(sample: &Sample, path: &Path, users: usize, memories: usize) -> Result<Value> {
    let store = Store::builder().background(false).open(path)?;
    let fill_user = |number: usize| {
        let user = store.user(number.to_string())?;
        for start in (0..memories).step_by(BATCH) {
            let batch = start..memories.min(start + BATCH);
            user.remember_all(batch.map(|nth| sample.episode(number * memories + nth)))?;
        }
        user.upkeep()
    };
    // A new user costs several syncs, which the file system can share between threads.
    let lanes: Vec<usize> = (0..16).collect();
    in_parallel(&lanes, |&lane| Ok((lane..users).step_by(lanes.len()).try_for_each(fill_user)?))?;
    Ok(Value::Null)
}

pub fn load(path: &Path, turns: &Path, vectors: &Path) -> Result<Value> {
    let turns: Vec<Turn> = serde_json::from_slice(&std::fs::read(turns)?)?;
    let values: Vec<f32> =
        std::fs::read(vectors)?.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
    let rows: Vec<_> = turns.iter().zip(values.chunks(values.len() / turns.len())).collect();

    let start = Instant::now();
    let store = Store::open(path)?;
    let mut policy = store.policy()?;
    policy.automatic = false;
    store.set_policy(policy)?;
    let user = store.user("ana")?;
    for batch in rows.chunks(BATCH) {
        user.remember_all(batch.iter().map(|(turn, vector)| turn.episode(vector)))?;
    }
    user.upkeep()?;
    store.close(Duration::from_secs(60))?;
    Ok(json!(start.elapsed().as_secs_f64()))
}

pub fn open(sample: &Sample, path: &Path) -> Result<Value> {
    let start = Instant::now();
    let store = Store::open(path)?;
    let opened = start.elapsed().as_secs_f64();
    recall(sample, &store.user("0")?, 0)?;
    Ok(json!({"open": opened, "first_recall": start.elapsed().as_secs_f64()}))
}

pub fn visit(sample: &Sample, path: &Path, users: usize, cache_bytes: usize) -> Result<Value> {
    let empty = resident_bytes()?;
    LocalEmbedder::minilm().embed_query("Load the model.")?;
    let with_model = resident_bytes()?;
    let store = Store::builder().cache_bytes(cache_bytes).open(path)?;
    let (start, mut most) = (Instant::now(), 0);
    for user in 0..users {
        recall(sample, &store.user(user.to_string())?, user)?;
        if user % 100 == 0 {
            most = most.max(resident_bytes()?);
        }
    }
    Ok(json!({
        "model_bytes": with_model - empty,
        "store_bytes": most.saturating_sub(with_model),
        "per_second": users as f64 / start.elapsed().as_secs_f64(),
    }))
}

pub fn repeat(
    sample: &Sample,
    path: &Path,
    users: &[usize],
    operation: Operation,
    seconds: f64,
) -> Result<Value> {
    // With the compaction thread, two processes would have two and two threads would share one.
    let store = Store::builder().background(false).open(path)?;
    let users = users.iter().map(|user| store.user(user.to_string()));
    let users = users.collect::<mnemolog::Result<Vec<User>>>()?;
    users.iter().try_for_each(|user| recall(sample, user, 0))?;
    println!("ready");
    std::io::stdin().read_line(&mut String::new())?;

    let end = Instant::now() + Duration::from_secs_f64(seconds);
    let work = |user: &User| -> Result<usize> {
        let mut done = 0;
        while Instant::now() < end {
            match operation {
                Operation::Recall => recall(sample, user, done)?,
                Operation::Remember => user.remember(sample.episode(done)).map(drop)?,
            }
            done += 1;
        }
        Ok(done)
    };
    Ok(json!(in_parallel(&users, work)?.iter().sum::<usize>() as f64 / seconds))
}

pub fn embed(sample: &Sample, queries: usize, texts: usize) -> Result<Value> {
    let embedder = LocalEmbedder::minilm();
    let load = timed(|| embedder.embed_query("Load the model."))?;
    let queries = sample.queries[..queries].iter();
    let queries = queries.map(|query| timed(|| embedder.embed_query(&query.text)));
    let queries = queries.collect::<Result<Vec<f64>>>()?;
    let texts: Vec<&str> = sample.texts[..texts].iter().map(|it| it.text.as_str()).collect();
    Ok(json!({"load": load, "queries": queries, "batch": timed(|| embedder.embed(&texts))?}))
}

fn recall(sample: &Sample, user: &User, nth: usize) -> Result<()> {
    if user.recall(sample.query(nth))?.is_empty() {
        return Err(format!("query {nth} found nothing").into());
    }
    Ok(())
}

fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?).collect()
    })
}

fn timed<T>(call: impl FnOnce() -> std::result::Result<T, ModelError>) -> Result<f64> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed().as_secs_f64())
}

/// Includes the pages of mapped files. Linux only.
fn resident_bytes() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<usize>()? * 1024)
}
