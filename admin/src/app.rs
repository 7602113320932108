//! What every command is given: the options, the output, and three ways to open the store.

use std::cell::RefCell;

use mnemolog::{Builder, ErrorKind, Store, User};
use tempfile::TempDir;

use crate::failure::{Failure, Result};
use crate::options::{OnMismatch, Options};
use crate::output::{Output, tell};
use crate::progress;

pub struct App {
    pub options: Options,
    pub out: Output,
    /// The folders of empty stores that stand in for one that does not exist.
    stand_ins: RefCell<Vec<TempDir>>,
}

impl App {
    pub fn new(options: Options) -> Self {
        Self { out: Output::new(options.json), options, stand_ins: RefCell::default() }
    }

    pub fn builder(&self) -> Result<Builder> {
        self.options.builder(OnMismatch::Refuse)
    }

    /// The store, which is made if there is none. For commands that add to it.
    pub fn store_to_write(&self) -> Result<Store> {
        Ok(self.builder()?.open(self.options.store_path()?)?)
    }

    /// The store, which must exist. For commands that check, change or copy what it holds.
    pub fn existing_store(&self) -> Result<Store> {
        Ok(self.builder()?.create(false).open(self.options.store_path()?)?)
    }

    /// Like `existing_store`, for commands that can do without an encrypted store's keys.
    pub fn store_to_audit(&self) -> Result<Store> {
        let (builder, path) = (self.builder()?.create(false), self.options.store_path()?);
        match builder.clone().open(&path) {
            Err(error) if error.kind() == ErrorKind::Invalid && self.options.keyring.is_none() => {
                Ok(builder.read_only(true).open(path)?)
            }
            opened => Ok(opened?),
        }
    }

    /// The store, or an empty one if there is none, since no memories yet is no error.
    pub fn store_to_read(&self) -> Result<Store> {
        if let Some(store) = self.store_if_any()? {
            return Ok(store);
        }
        tell(format!("note: there is no store at {} yet", self.options.store_path()?.display()));
        self.empty_store(Builder::no_embedder)
    }

    pub fn store_if_any(&self) -> Result<Option<Store>> {
        match self.builder()?.create(false).open(self.options.store_path()?) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }

    /// A store that is removed when the command ends.
    pub fn empty_store(&self, adjust: fn(Builder) -> Builder) -> Result<Store> {
        let builder = adjust(self.options.builder_without_keys(OnMismatch::Refuse)?);
        let folder =
            tempfile::tempdir().map_err(|it| Failure::of_file(&std::env::temp_dir(), it))?;
        let store = builder.read_only(false).open(&folder)?;
        self.stand_ins.borrow_mut().push(folder);
        Ok(store)
    }

    /// The user that `--user` names.
    pub fn user(&self, store: &Store) -> Result<User> {
        Ok(store.user(self.options.user_id())?)
    }

    /// Puts a query or a write in the scope that `--scope` names: `app.scoped(query, Query::scope)`.
    pub fn scoped<T>(&self, value: T, set: impl FnOnce(T, String) -> T) -> T {
        match &self.options.scope {
            Some(scope) => set(value, scope.clone()),
            None => value,
        }
    }
}

/// Does what the compaction thread would, after a write that has already succeeded.
pub fn tidy_up(users: &[User]) {
    let bar = progress::spinner("Consolidating");
    for user in users {
        // The store has warned of any failure, and a later command tries the job again.
        let _ = user.upkeep();
    }
    bar.finish_and_clear();
}
