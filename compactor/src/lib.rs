//! Internal to mnemolog: decides what episodes teach, and never writes.

mod arbiter;
mod draft;
mod drift;
mod lesson;
mod prose;
mod summary;

pub use arbiter::{Claim, Ruling, Verdict, Weight, arbitrate};
pub use draft::{ALIAS, Draft, Evidence};
pub use drift::{Contradiction, contradictions};
pub use lesson::{LESSON_RUNS, failed_task, lesson, lesson_name};
pub use summary::summarize;
