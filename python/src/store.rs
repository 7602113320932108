//! The store, and the calls that span users.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use mnemolog::{Builder, Ledger};
use pyo3::prelude::*;
use serde::Serialize;

use crate::arguments::{Arguments, Parsed, apply};
use crate::call::{Detached, blocking, engine_error, exception, invalid};
use crate::models::Model;
use crate::results::{Fields, to_python};
use crate::user::User;
use crate::{import, queries};

/// An engine's handle, which refuses calls once its store is closed.
pub struct Handle<T: Send> {
    engine: Detached<T>,
    closed: Arc<AtomicBool>,
}

impl<T: Send + Sync> Handle<T> {
    pub fn open(&self) -> PyResult<&T> {
        if self.closed.load(Ordering::Relaxed) {
            return Err(invalid("the store is closed"));
        }
        Ok(self.engine.get())
    }

    /// Another handle on the same store.
    pub fn with<U: Send>(&self, engine: U) -> Handle<U> {
        Handle { engine: Detached::new(engine), closed: Arc::clone(&self.closed) }
    }

    pub fn call<R: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&T) -> mnemolog::Result<R> + Send,
    ) -> PyResult<R> {
        let engine = self.open()?;
        blocking(py, || call(engine))
    }

    pub fn json<R: Serialize + Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&T) -> mnemolog::Result<R> + Send,
    ) -> PyResult<Py<PyAny>> {
        to_python(py, &self.call(py, call)?)
    }
}

#[pyclass(frozen, module = "mnemolog._native")]
pub struct Store(Handle<mnemolog::Store>);

fn builder(given: &Arguments<'_>) -> PyResult<Builder> {
    let mut builder = apply!(given => mnemolog::Store::builder(); no_embedder, background: bool,
        read_only: bool, create: bool, wait_for_model: bool, cache_bytes: usize,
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
    fn new(py: Python<'_>, path: PathBuf, given: Arguments<'_>) -> PyResult<Self> {
        let builder = builder(&given)?;
        let engine = Detached::new(blocking(py, || builder.open(path))?);
        Ok(Self(Handle { engine, closed: Arc::default() }))
    }

    fn refuse_calls(&self) {
        self.0.closed.store(true, Ordering::Relaxed);
    }

    fn stop_thread(&self, py: Python<'_>, given: Arguments<'_>) -> PyResult<()> {
        let timeout = given.last("timeout")?;
        blocking(py, || self.0.engine.get().clone().close(timeout))
    }

    fn user(&self, given: Arguments<'_>) -> PyResult<User> {
        let user = self.0.open()?.user(given.last::<String>("id")?).map_err(engine_error)?;
        Ok(User(self.0.with(user)))
    }

    fn users(&self, py: Python<'_>, prefix: &str) -> PyResult<Vec<String>> {
        self.0.call(py, |store| store.users(prefix))
    }

    fn recall_all(
        &self,
        py: Python<'_>,
        asked: Vec<(String, Arguments<'_>)>,
    ) -> PyResult<Vec<Vec<Fields>>> {
        let read = |(user, given)| Ok((user, queries::query(&given)?));
        let asked = asked.into_iter().map(read).collect::<PyResult<Vec<_>>>()?;
        let found = self.0.call(py, |store| store.recall_all(asked))?;
        Ok(found.into_iter().map(|hits| hits.into_iter().map(Fields::from).collect()).collect())
    }

    fn forget_users(&self, py: Python<'_>, prefix: &str) -> PyResult<Py<PyAny>> {
        self.0.json(py, |store| store.forget_users(prefix))
    }

    fn import_memories(&self, given: Arguments<'_>) -> PyResult<Py<PyAny>> {
        import::run(self.0.open()?, &given)
    }

    fn consolidate(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::consolidate)
    }

    fn policy(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::policy)
    }

    fn set_policy(&self, given: Arguments<'_>) -> PyResult<()> {
        let Parsed(policy) = given.last("policy")?;
        self.0.call(given.py(), |store| store.set_policy(policy))
    }

    fn upkeep(&self, py: Python<'_>) -> PyResult<()> {
        self.0.call(py, mnemolog::Store::upkeep)
    }

    fn stats(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::stats)
    }

    fn replay(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::replay)
    }

    fn salvage(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::salvage)
    }

    fn anchor(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.0.json(py, mnemolog::Store::anchor)
    }

    fn verify(&self, py: Python<'_>, given: Arguments<'_>) -> PyResult<Py<PyAny>> {
        match given.take("anchor")? {
            Some(Parsed(anchor)) => self.0.json(py, |store| store.verify_anchor(&anchor)),
            None => self.0.json(py, mnemolog::Store::verify),
        }
    }

    fn verify_receipt(&self, py: Python<'_>, id: &str) -> PyResult<Py<PyAny>> {
        self.0.json(py, |store| store.verify_receipt(id))
    }

    fn backup(&self, py: Python<'_>, to: PathBuf) -> PyResult<Py<PyAny>> {
        self.0.json(py, |store| store.backup(to))
    }

    fn ledger(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.0.call(py, |store| Ok(store.ledger()?.to_bytes()))
    }

    fn take_reminders(&self, py: Python<'_>, given: Arguments<'_>) -> PyResult<Py<PyAny>> {
        let (lease, limit) = (given.need("lease")?, given.last("limit")?);
        self.0.json(py, |store| store.take_reminders(lease, limit))
    }

    fn on_reminder(
        &self,
        py: Python<'_>,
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
        let running = self.0.call(py, |store| store.on_reminder(lease, deliver))?;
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
    let no_home = |_| exception("NotFoundError", "there is no home folder; give a path".into());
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
