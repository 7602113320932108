//! Progress bars. They are drawn on standard error, and only if that is a terminal.

use std::io::{IsTerminal, stderr};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{BARS, tell};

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

/// Shows the bytes done of the embedding model's download, if there is one.
pub fn download() -> impl Fn(u64, u64) + Send + Sync {
    const MESSAGE: &str = "Downloading the embedding model, once";
    let bar = OnceLock::new();
    move |done, total| {
        let bar = bar.get_or_init(|| {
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
