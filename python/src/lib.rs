//! The native half of the Python package, `mnemolog._native`.
//!
//! It only converts: arguments to the engine's builders, and results and errors back. Defaults,
//! types and documentation are in `python/mnemolog`, which is the public interface.

mod arguments;
mod call;
mod import;
mod models;
mod queries;
mod results;
mod storage;
mod store;
mod user;
mod writes;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::models::Model;
    #[pymodule_export]
    use crate::results::{Fields, Stream};
    #[pymodule_export]
    use crate::storage::rotate_master_key;
    #[pymodule_export]
    use crate::store::{Store, Subscription, default_path, restore};
    #[pymodule_export]
    use crate::user::User;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `mnemolog` command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| mnemolog_admin::run(args))
    }
}
