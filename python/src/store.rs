//! Opening and closing a store, and what else takes a callback or has no store yet.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mnemolog::{Builder, ErrorKind, Ledger};
use pyo3::prelude::*;

use crate::arguments::{Arguments, apply};
use crate::call::{Detached, blocking, exception};
use crate::models::Model;
use crate::results::to_python;
use crate::session::Session;

/// A session on the whole store, which can also close it.
#[pyclass(frozen, extends = Session, module = "mnemolog._native")]
pub struct Store;

fn builder(given: &Arguments<'_>) -> PyResult<Builder> {
    let mut builder = apply!(given => mnemolog::Store::builder(); no_embedder, background: bool,
        read_only: bool, create: bool, wait_for_model: bool, approximate_vectors: bool,
        defer_embedding: bool, relaxed_durability: bool, cache_bytes: usize,
        lock_timeout: Duration);
    let switch = given.or_default("switch_embedder")?;
    for model in given.or_default::<Vec<Py<PyAny>>>("models")? {
        builder = model.cast_bound::<Model>(given.py())?.get().install(builder, switch);
    }
    if let Some(handler) = given.take::<Py<PyAny>>("on_warning")? {
        builder = builder.on_warning(move |message| {
            Python::try_attach(|py| {
                handler.call1(py, (message,)).map_err(|error| error.write_unraisable(py, None))
            });
        });
    }
    given.finish(crate::storage::configure(builder, given)?)
}

#[pymethods]
impl Store {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        given: Arguments<'_>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let builder = builder(&given)?;
        let store = blocking(py, || builder.open(path))?;
        Ok(PyClassInitializer::from(Session::new(store)).add_subclass(Self))
    }

    fn refuse_calls(this: &Bound<'_, Self>) {
        this.as_super().get().close();
    }

    fn stop_thread(this: &Bound<'_, Self>, given: Arguments<'_>) -> PyResult<()> {
        let (store, timeout) = (this.as_super().get().store(), given.last("timeout")?);
        blocking(this.py(), || store.clone().close(timeout))
    }

    fn on_reminder(
        this: &Bound<'_, Self>,
        handler: Py<PyAny>,
        given: Arguments<'_>,
    ) -> PyResult<Subscription> {
        let lease = given.last("lease")?;
        let deliver = move |delivery: &mnemolog::Delivery| {
            let handled = Python::try_attach(|py| {
                let handled = to_python(py, delivery).and_then(|it| handler.call1(py, (it,)));
                handled.map_err(|error| error.write_unraisable(py, None)).is_ok()
            });
            handled.unwrap_or(false)
        };
        let store = this.as_super().get().open()?.store();
        let running = blocking(this.py(), || store.on_reminder(lease, deliver))?;
        Ok(Subscription(Detached::new(Mutex::new(Some(running)))))
    }
}

#[pyclass(frozen, module = "mnemolog._native")]
pub struct Subscription(Detached<Mutex<Option<mnemolog::Subscription>>>);

#[pymethods]
impl Subscription {
    fn stop(&self, py: Python<'_>) {
        let running = self.0.get().lock().unwrap_or_else(PoisonError::into_inner).take();
        py.detach(|| running.map(mnemolog::Subscription::stop));
    }
}

/// Where the command keeps its store, if it is not told.
#[pyfunction]
pub fn default_path() -> PyResult<PathBuf> {
    use etcetera::BaseStrategy;
    let folders = etcetera::base_strategy::choose_native_strategy();
    let no_home = |_| exception(ErrorKind::NotFound, "there is no home folder; give a path".into());
    Ok(folders.map_err(no_home)?.data_dir().join("mnemolog"))
}

#[pyfunction]
pub fn restore(
    py: Python<'_>,
    backup: PathBuf,
    to: PathBuf,
    ledger: Option<&[u8]>,
    given: Arguments<'_>,
) -> PyResult<Py<PyAny>> {
    let builder = builder(&given)?;
    let copied = blocking(py, || {
        builder.restore(backup, to, &ledger.map_or(Ok(Ledger::waived()), Ledger::from_bytes)?)
    })?;
    to_python(py, &copied)
}

#[pyfunction]
pub fn salvage(py: Python<'_>, path: PathBuf, given: Arguments<'_>) -> PyResult<Py<PyAny>> {
    let builder = builder(&given)?;
    to_python(py, &blocking(py, || builder.salvage(path))?)
}
