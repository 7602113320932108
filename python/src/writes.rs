//! From arguments to the memories that are to be stored.

use mnemolog::{
    Content, Episode, Fact, Id, Labels, Note, NoteBatch, Reminder, Role, Rule, Run, Timestamp,
    ToolCall, Trigger, Trust, Watch, Writer,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyString};
use serde_json::Value;

use crate::arguments::{Argument, Arguments, Deadline, Vector, apply};
use crate::call::invalid;
use crate::queries::name;

fn labels(given: &Arguments<'_>) -> PyResult<Labels> {
    let mut labels = Labels::default();
    labels.key = given.take("key")?;
    labels.scope = given.take("scope")?;
    labels.metadata = given.or_default("metadata")?;
    labels.importance = given.take("importance")?;
    labels.expires = given.take("expires")?.map(|Deadline(at)| at);
    labels.writer = given.take("writer")?;
    Ok(labels)
}

impl Argument for Writer {
    fn read(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return Trust::read(value).map(Self::new);
        }
        let given = Arguments::of(value)?;
        given.finish(apply!(given => Self::new(given.need("trust")?); name: String, model: String))
    }
}

impl Argument for ToolCall {
    fn read(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let given = Arguments::of(value)?;
        let arguments = match given.or_default("arguments")? {
            Value::String(text) => text,
            Value::Null => "{}".into(),
            other => other.to_string(),
        };
        given.finish(Self::new(
            given.need::<String>("id")?,
            given.need::<String>("name")?,
            arguments,
        ))
    }
}

impl Argument for Episode {
    fn read(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return String::read(value).map(Self::from);
        }
        episode(&Arguments::of(value)?)
    }
}

pub fn episode(given: &Arguments<'_>) -> PyResult<Episode> {
    let mut episode = Episode::from(given.or_default::<String>("text")?);
    episode.vector = given.take::<Vector>("vector")?.map(Into::into);
    episode.session = given.take("session")?;
    episode.role = given.take("role")?;
    episode.at = given.take("at")?;
    episode.speaker = given.take("speaker")?;
    episode.labels = labels(given)?;
    episode.tool_calls = given.or_default("tool_calls")?;
    episode.tool_call_id = given.take("tool_call_id")?;
    let mut run = apply!(given => Run::default(); inputs: Value, actions: Value, outcome: String, notes: String);
    run.task = given.take("task")?;
    episode.run = Some(run).filter(|run| !run.is_empty());
    given.finish(episode)
}

impl Argument for Content {
    fn read(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(if value.is_instance_of::<PyString>() {
            Self::Text(String::read(value)?)
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            Self::Bytes(bytes.as_bytes().into())
        } else if let Ok(bytes) = value.cast::<PyByteArray>() {
            Self::Bytes(bytes.to_vec())
        } else {
            Self::Json(Value::read(value)?)
        })
    }
}

pub fn note(given: &Arguments<'_>) -> PyResult<Note> {
    let content = given.take("content")?.unwrap_or(Content::Json(Value::Null));
    let note = Note::new(given.need::<String>("name")?, content);
    let mut note = apply!(given => note; session: String, pinned, searchable, if_version: u64);
    note.sources = given.or_default::<Vec<Id>>("sources")?;
    note.labels = labels(given)?;
    given.finish(note)
}

pub fn note_batch(steps: Vec<(String, Arguments<'_>)>) -> PyResult<NoteBatch> {
    steps.iter().try_fold(NoteBatch::new(), |batch, (action, given)| {
        given.finish(match action.as_str() {
            "set" => batch.set(note(given)?),
            "delete" => match given.take("if_version")? {
                Some(version) => batch.delete_if(name(given)?, version),
                None => batch.delete(name(given)?),
            },
            _ => batch.delete_prefix(name(given)?),
        })
    })
}

pub fn fact(given: &Arguments<'_>) -> PyResult<Fact> {
    let fact = Fact::new(given.need::<String>("attribute")?, given.need::<String>("value")?);
    let mut fact = apply!(given => fact; subject: String, text: String, many,
        valid_from: Timestamp, confidence: f32);
    fact.sources = given.or_default("sources")?;
    fact.labels = labels(given)?;
    given.finish(fact)
}

pub fn rule(given: &Arguments<'_>) -> PyResult<Rule> {
    let (name, text): (String, String) = (given.need("name")?, given.need("text")?);
    let mut rule = match given.take::<Vec<String>>("steps")? {
        Some(steps) => Rule::procedure(name, text, steps),
        None => Rule::new(name, text),
    };
    rule.form = given.take("form")?.unwrap_or(rule.form);
    rule.sources = given.or_default("sources")?;
    rule.labels = labels(given)?;
    given.finish(rule)
}

impl Argument for Watch {
    fn read(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let given = Arguments::of(value)?;
        let mut watch = apply!(given => Self::new(); containing: String, role: Role,
            session: String, speaker: String, task: String, outcome: String);
        watch.metadata = given.or_default("metadata")?;
        given.finish(watch)
    }
}

pub fn reminder(given: &Arguments<'_>) -> PyResult<Reminder> {
    let (cron, zone) = (given.take::<String>("cron")?, given.take::<String>("zone")?);
    if cron.is_none() && zone.is_some() {
        return Err(invalid("a zone goes with cron; give at a datetime that has one"));
    }
    let triggers = [
        given.take("at")?.map(|Deadline(at)| Trigger::At(at)),
        cron.map(|schedule| Trigger::Cron { schedule, zone: zone.unwrap_or_else(|| "UTC".into()) }),
        given.take("on_signal")?.map(Trigger::Signal),
        given.take("on_episode")?.map(Trigger::Episode),
    ];
    let mut triggers = triggers.into_iter().flatten();
    let (Some(trigger), None) = (triggers.next(), triggers.next()) else {
        return Err(PyTypeError::new_err("give one of at, cron, on_signal and on_episode"));
    };
    let mut reminder =
        apply!(given => Reminder::new(trigger, given.need::<String>("text")?); repeating);
    reminder.sources = given.or_default("sources")?;
    reminder.labels = labels(given)?;
    given.finish(reminder)
}
