//! Importing a file, or Python's dicts as the lines of one.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use mnemolog::{ErrorKind, Imported, Store};
use mnemolog_formats::{Cause, DateOrder, Error, Input, Options};
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::arguments::{Argument, Arguments};
use crate::call::{blocking, class_of, exception, invalid};
use crate::results::to_python;

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    totals: Imported,
    skipped: BTreeMap<String, u64>,
}

pub fn run(store: &Store, given: &Arguments<'_>) -> PyResult<Py<PyAny>> {
    let py = given.py();
    let date_order = match given.take::<String>("date_order")?.as_deref() {
        None => None,
        Some("day_first") => Some(DateOrder::DayFirst),
        Some("month_first") => Some(DateOrder::MonthFirst),
        _ => return Err(invalid("the date_order must be one of: day_first, month_first")),
    };
    let options =
        Options { date_order, encoding: given.take("encoding")?, scope: given.take("scope")? };
    let user: String = given.need("user")?;
    let input = match given.take::<PathBuf>("path")? {
        Some(path) => Input::path(&path).map_err(raise)?,
        None => Input::bytes("records", lines(given.need::<Py<PyAny>>("records")?.bind(py))?),
    };
    let outcome = blocking(py, || load(store, &input, &options, &user))?;
    to_python(py, &outcome.map_err(raise)?)
}

fn lines(records: &Bound<'_, PyAny>) -> PyResult<String> {
    records.try_iter()?.map(|record| Ok(format!("{}\n", Value::read(&record?)?))).collect()
}

/// Reads the input twice: to check all of it, and then to store it.
fn load(
    store: &Store,
    input: &Input,
    options: &Options,
    default_user: &str,
) -> mnemolog::Result<Result<Outcome, Error>> {
    let mut importer = store.importer();
    // Records, by number, that were imported before and have since changed in some detail.
    let (mut known, mut checked, mut stored) = (HashSet::new(), 0_u64, 0);
    let checking = input.read(options, &mut |record| {
        checked += 1;
        match importer.check(record.user.as_deref().unwrap_or(default_user), &record.item) {
            Err(error) if record.made_key && error.kind() == ErrorKind::Conflict => {
                known.insert(checked);
            }
            outcome => outcome?,
        }
        Ok(())
    });
    let storing = checking.and_then(|_| {
        input.read(options, &mut |record| {
            stored += 1;
            if !known.contains(&stored) {
                importer.add(record.user.as_deref().unwrap_or(default_user), record.item)?;
            }
            Ok(())
        })
    });
    let skipped = match storing {
        Ok(report) => report.skipped,
        Err(error) => return Ok(Err(error)),
    };
    let mut totals = importer.finish()?;
    totals.duplicates += known.len() as u64;
    Ok(Ok(Outcome { totals, skipped }))
}

fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error.cause {
        Cause::Io(error) => std::io::Error::new(error.kind(), message).into(),
        Cause::Refused(refusal) => match refusal.downcast_ref::<mnemolog::Error>() {
            Some(refusal) => exception(&class_of(refusal), message),
            None => invalid(message),
        },
        Cause::Malformed(_) | Cause::Unrecognized(_) => invalid(message),
    }
}
