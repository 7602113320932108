//! The operating system's files. What differs between systems is in `unix.rs` and `windows.rs`.
#![expect(clippy::disallowed_methods, reason = "this is the one real `Fs`")]

mod fs;
mod mapping;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(crate) use self::fs::system_fs;
pub use self::system::{create_private_dir, create_private_file};
