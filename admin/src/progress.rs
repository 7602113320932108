//! Progress, on standard error: bars on a terminal, and elsewhere a line now and then.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mnemolog_calls::{GetStats, Session};

use crate::terminal::{BARS, tell};

/// How often a backlog is counted, for a bar and for lines in a log. Quicker work shows nothing.
const BAR_EVERY: Duration = Duration::from_millis(400);
const LINE_EVERY: Duration = Duration::from_secs(5);
/// Counting opens every user's view, so it is given at most a tenth of the time.
const REST_FACTOR: u32 = 10;

fn start(message: &str, template: &str, total: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let bar = BARS.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
    let bar = bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    bar.set_message(message.to_owned());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// For work of unknown length. It goes when it is dropped.
pub fn spinner(message: &str) -> ProgressBar {
    start(message, "{spinner} {msg}", None)
}

pub fn counter(message: &str) -> ProgressBar {
    start(message, "{spinner} {msg} {human_pos}", None)
}

pub fn bar(message: &str, total: u64) -> ProgressBar {
    start(message, "{msg} [{bar:30}] {human_pos}/{human_len}, {eta} left", Some(total))
}

/// Does `work`, and shows how much of what these sessions have to embed and consolidate is left.
pub fn of_backlog<T>(message: &str, sessions: &[Session], work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    let watch = move || {
        let every = if stderr().is_terminal() { BAR_EVERY } else { LINE_EVERY };
        let (mut rest, mut shown) = (every, None);
        while done.recv_timeout(rest) == Err(RecvTimeoutError::Timeout) {
            let started = Instant::now();
            let is_working = |_: &&Session| done.try_recv() == Err(TryRecvError::Empty);
            let stats =
                sessions.iter().take_while(is_working).filter_map(|it| it.call(GetStats {}).ok());
            let left: u64 = stats.map(|it| it.pending.embed + it.pending.consolidate).sum();
            if done.try_recv() != Err(TryRecvError::Empty) {
                return;
            }
            rest = every.max(started.elapsed() * REST_FACTOR);
            let bar = shown.get_or_insert_with(|| bar(message, left));
            let total = bar.length().unwrap_or(0).max(left);
            bar.set_length(total);
            bar.set_position(total - left);
            if !stderr().is_terminal() {
                tell(format!("{message}: {} left", indicatif::HumanCount(left)));
            }
        }
    };
    thread::scope(|scope| {
        // The work goes on without a bar if there is no thread to be had.
        let _ = thread::Builder::new().spawn_scoped(scope, watch);
        let _until_the_work_ends = working;
        work()
    })
}

/// Shows the bytes done of each download that the embedding model needs.
pub fn download() -> impl Fn(u64, u64) + Send + Sync {
    const MESSAGE: &str = "Downloading the embedding model, once";
    let current = Mutex::new(None::<ProgressBar>);
    move |done, total| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|bar| bar.length() != Some(total));
        let bar = current.get_or_insert_with(|| {
            if !stderr().is_terminal() {
                tell(format!("{MESSAGE} ({})", crate::output::bytes(total)));
            }
            start(MESSAGE, "{msg} [{bar:20}] {bytes}/{total_bytes}", Some(total))
        });
        bar.set_position(done);
        if done >= total {
            bar.finish_and_clear();
        }
    }
}
