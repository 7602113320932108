//! The log's promises, on real files, on a simulated disk and in a bucket.
#![expect(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "tests look behind the back end"
)]

mod bucket;
mod contract;
mod crashes;
mod damage;
mod encryption;
mod folder;
mod proxy;
mod relaxed;
mod windows;
mod world;
