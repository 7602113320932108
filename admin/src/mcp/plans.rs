//! The tools for notes, rules and reminders.

use mnemolog::{Note, NoteBatch, Notes, Reminder, Rule, Trust};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Seat;
use super::memories::MOST_RESULTS;
use super::tool::{Effect, Refusal, Reply, Tool, ids, needed, time};

/// Keep a named document that you overwrite as work goes on, such as a plan, a task list or a
/// scratchpad. Writing replaces the whole text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct NoteCall {
    action: NoteAction,
    /// The note's name, such as `plans/migration`. For `list`, how the names start.
    name: Option<String>,
    /// For `write`: the whole text.
    text: Option<String>,
    /// For `write`: put it in every `context` from now on.
    #[serde(default)]
    pinned: bool,
    /// For `write` and `delete`: fail unless this is still its version. 0 stands for no note.
    if_version: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "rmcp::schemars")]
enum NoteAction {
    List,
    Read,
    Write,
    Delete,
}

impl Tool for NoteCall {
    const NAME: &str = "note";
    const EFFECT: Effect = Effect::Removes;

    fn call(self, seat: &Seat) -> Reply {
        let user = &seat.user;
        if matches!(self.action, NoteAction::List) {
            let listing = Notes::prefix(self.name.unwrap_or_default()).limit(MOST_RESULTS);
            let notes = user.notes(seat.scoped(listing.without_content(), Notes::scope))?;
            return Ok(json!({"notes": notes}));
        }
        let name = needed("name", self.name)?;
        let held = user.note(seat.name(name.clone()))?;
        if matches!(self.action, NoteAction::Read) {
            return Ok(json!({"note": held}));
        }
        if held.as_ref().is_some_and(|note| note.trust() == Trust::Operator) {
            return Err(Refusal("an operator wrote that note; use another name".into()));
        }
        if matches!(self.action, NoteAction::Write) {
            let note = Note::text(name, needed("text", self.text)?).searchable();
            let mut note = seat.scoped(note.writer(seat.writer(Trust::Agent)), Note::scope);
            (note.pinned, note.if_version) = (self.pinned, self.if_version);
            return Ok(json!({"note": user.set_note(note)?}));
        }
        let deleted = match self.if_version {
            Some(version) => {
                user.edit_notes(NoteBatch::new().delete_if(seat.name(name), version))?;
                version > 0
            }
            None => user.delete_note(seat.name(name))?,
        };
        Ok(json!({"deleted": deleted}))
    }
}

/// Propose a standing instruction or a step-by-step procedure, when the user tells you how to work
/// from now on or you learn a lesson. It takes effect only once the user approves it: show them the
/// command in the reply. Proposing an existing name makes its next version.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct ProposeRule {
    /// Letters, digits, `_` and `-`, such as `monthly_report`.
    name: String,
    /// The instruction, or what the procedure is for.
    text: String,
    /// A procedure's steps, in order.
    #[serde(default)]
    steps: Vec<String>,
}

impl Tool for ProposeRule {
    const NAME: &str = "propose_rule";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, seat: &Seat) -> Reply {
        // The name goes into a command that a person pastes, into a shell of any kind.
        if !self.name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '-') {
            return Err(Refusal("a rule's name has only letters, digits, `_` and `-`".into()));
        }
        let rule = match self.steps.is_empty() {
            true => Rule::new(self.name, self.text),
            false => Rule::procedure(self.name, self.text, self.steps),
        };
        let rule = seat.scoped(rule.writer(seat.writer(Trust::Agent)), Rule::scope);
        Ok(json!(seat.user.propose_rule(rule)?))
    }
}

/// Set, list, finish or cancel reminders. One that is due shows up in `context` until it is marked
/// `done`; nothing is sent to the user between conversations.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct ReminderCall {
    action: ReminderAction,
    /// For `set`: what to do.
    text: Option<String>,
    /// For `set`: a time, such as 2026-04-15T09:00:00+02:00. With no offset it is UTC.
    at: Option<String>,
    /// For `set`, in place of `at`: a schedule, such as `0 9 * * MON`.
    cron: Option<String>,
    /// With `cron`: the user's time zone, such as `Europe/Oslo`.
    zone: Option<String>,
    /// For `set`, in place of `at`: make it due when a remembered message has these words.
    when_mentioned: Option<String>,
    /// For `done` and `cancel`: the reminder's id, from `list`.
    id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "rmcp::schemars")]
enum ReminderAction {
    Set,
    List,
    Done,
    Cancel,
}

impl Tool for ReminderCall {
    const NAME: &str = "reminder";
    const EFFECT: Effect = Effect::Removes;

    fn call(self, seat: &Seat) -> Reply {
        let user = &seat.user;
        match self.action {
            ReminderAction::List => {
                Ok(json!({"reminders": user.reminders(seat.scope.as_deref())?}))
            }
            ReminderAction::Set => {
                let text = needed("text", self.text)?;
                let reminder = match (time("at", self.at)?, self.cron, self.when_mentioned) {
                    (Some(at), None, None) => Reminder::at(at, text),
                    (None, Some(cron), None) => {
                        Reminder::cron(cron, needed("zone", self.zone)?, text)
                    }
                    (None, None, Some(words)) => {
                        Reminder::on_episode(mnemolog::Watch::new().containing(words), text)
                    }
                    _ => {
                        return Err(Refusal(
                            "give one of `at`, `cron` and `when_mentioned`".into(),
                        ));
                    }
                };
                let reminder = reminder.writer(seat.writer(Trust::Agent));
                Ok(json!(user.remind(seat.scoped(reminder, Reminder::scope))?))
            }
            ReminderAction::Done => {
                let id = seat.visible(ids(&[needed("id", self.id)?])?[0])?.id;
                user.acknowledge(id)?;
                Ok(json!({"done": id}))
            }
            ReminderAction::Cancel => {
                let reminder = seat.visible(ids(&[needed("id", self.id)?])?[0])?;
                if reminder.trust() == Trust::Operator {
                    return Err(Refusal("an operator set that reminder".into()));
                }
                user.cancel_reminder(reminder.id)?;
                Ok(json!({"cancelled": reminder.id}))
            }
        }
    }
}
