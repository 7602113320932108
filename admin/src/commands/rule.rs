//! `mnemolog rule`

use mnemolog::{Contradiction, Id, Memory, RuleForm, RuleStatus};
use mnemolog_calls::{
    self as calls, ApproveRule, Call, CheckDrift, DiffRule, FindRules, GetRule, Labels, ListRules,
    ProposeRule, ProposedRules, RejectRule, RetireRule, RollbackRule, RuleHistory, Session,
    SetRule,
};
use serde_json::json;

use crate::app::{App, tidy_up};
use crate::arguments;
use crate::failure::{Failure, Result};
use crate::output::{count, said};
use crate::terminal::tell;

const EXAMPLES: &str = "\
Examples:
  mnemolog rule set tests \"Run the tests before a commit\"
  mnemolog rule list --proposed
  mnemolog rule approve lesson_deploy 1";

/// Keep instructions, procedures and lessons, and approve what agents propose
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store a rule's next version, and put it in force
    #[command(after_help = "Example:\n  mnemolog rule set release \"Cut a release\" \
        --step \"Tag the commit\" --step \"Publish\"")]
    Set(NewRule),
    /// Store a rule's next version, to wait for approval
    #[command(after_help = "Example:\n  mnemolog rule propose tone \"Answer in one paragraph\"")]
    Propose(NewRule),
    /// Show the version in force of the rule with exactly this name
    #[command(after_help = "Example:\n  mnemolog rule get release")]
    Get { name: String },
    /// Find the rules in force that serve an intent
    #[command(after_help = "Example:\n  mnemolog rule find \"how to create a monthly report\"")]
    Find {
        /// What is to be done
        intent: String,
        /// The most rules
        #[arg(short = 'k', long, value_name = "N", default_value_t = 3)]
        limit: usize,
    },
    /// List the rules in force
    #[command(after_help = "Example:\n  mnemolog rule list --proposed")]
    List {
        /// List the versions that wait for approval instead, in every scope
        #[arg(long)]
        proposed: bool,
    },
    /// List every version of a rule
    #[command(after_help = "Example:\n  mnemolog rule history tone")]
    History { name: String },
    /// Show what changed between two versions
    #[command(after_help = "Example:\n  mnemolog rule diff tone 1 3")]
    Diff {
        name: String,
        /// By default the version in force, or if that is the latest, the one before it
        from: Option<u32>,
        /// By default the latest
        to: Option<u32>,
    },
    /// Put a version in force
    #[command(after_help = "Example:\n  mnemolog rule approve tone 2")]
    Approve(Version),
    /// Turn a proposal down
    #[command(after_help = "Example:\n  mnemolog rule reject tone 2")]
    Reject(Version),
    /// Take a rule out of force, and keep its versions
    #[command(after_help = "Example:\n  mnemolog rule retire tone")]
    Retire { name: String },
    /// Go back to the latest earlier version that was in force
    #[command(after_help = "Example:\n  mnemolog rule rollback tone")]
    Rollback { name: String },
    /// Ask a chat model where recent sessions contradict the rules; status 1 if any do
    #[command(after_help = "Example:\n  mnemolog rule drift --chat-model qwen3 \
        --chat-url http://localhost:11434/v1")]
    Drift {
        /// How many of the latest sessions
        #[arg(long, value_name = "N", default_value_t = 5)]
        sessions: usize,
        /// Check against the rules of this shared space too; may be repeated
        #[arg(long, value_name = "SPACE", value_parser = arguments::name)]
        shared: Vec<String>,
    },
}

#[derive(clap::Args)]
struct NewRule {
    /// What it is looked up by
    name: String,
    /// What it says; `-` reads it from standard input
    text: String,
    /// A step, which makes it a procedure; may be repeated
    #[arg(long, value_name = "TEXT")]
    step: Vec<String>,
    /// It is a lesson from earlier failures
    #[arg(long, conflicts_with = "step")]
    lesson: bool,
    /// From 1 to 10. The most important rules get room in a context first
    #[arg(long, value_name = "N")]
    importance: Option<u8>,
    /// A memory that it comes from, and is forgotten with; may be repeated
    #[arg(long, value_name = "ID")]
    source: Vec<Id>,
}

#[derive(clap::Args)]
struct Version {
    name: String,
    /// By default, the latest proposal
    #[arg(id = "number", value_name = "VERSION")]
    version: Option<u32>,
}

pub fn run(args: Args, app: &App) -> Result {
    // The session has the scope that `--scope` names.
    let scope = None;
    let reader = || app.user(&app.store_to_read()?);
    let operator = || app.user(&app.existing_store()?);
    match args.action {
        Action::Set(new) => add(SetRule(new.read()?), app),
        Action::Propose(new) => add(ProposeRule(new.read()?), app),
        Action::Get { name } => get(&reader()?, &name, app),
        Action::Find { intent, limit } => {
            list(&reader()?.call(FindRules { intent, limit, scope })?, app)
        }
        Action::List { proposed: false } => list(&reader()?.call(ListRules { scope })?, app),
        Action::List { proposed: true } => list(&reader()?.call(ProposedRules {})?, app),
        Action::History { name } => list(&history(&reader()?, &name, app)?, app),
        Action::Diff { name, from, to } => diff(&reader()?, name, from, to, app),
        Action::Approve(Version { name, version }) => {
            report(&operator()?.call(ApproveRule { name, version, scope })?, app)
        }
        Action::Reject(Version { name, version }) => {
            report(&operator()?.call(RejectRule { name, version, scope })?, app)
        }
        Action::Retire { name } => report(&operator()?.call(RetireRule { name, scope })?, app),
        Action::Rollback { name } => report(&operator()?.call(RollbackRule { name, scope })?, app),
        Action::Drift { sessions, shared } => {
            check_drift(&operator()?, CheckDrift { sessions, scope, shared }, app)
        }
    }
}

impl NewRule {
    fn read(self) -> Result<calls::NewRule> {
        Ok(calls::NewRule {
            name: self.name,
            text: arguments::text(self.text)?,
            steps: Some(self.step).filter(|steps| !steps.is_empty()),
            form: self.lesson.then_some(RuleForm::Lesson),
            sources: self.source,
            labels: Labels { importance: self.importance, ..Labels::default() },
        })
    }
}

fn add(rule: impl Call<Reply = Memory>, app: &App) -> Result {
    let (user, stored) = app.write(rule)?;
    report(&stored, app)?;
    tidy_up(&[user]);
    Ok(())
}

fn report(memory: &Memory, app: &App) -> Result {
    let rule = memory.rule().cloned().unwrap_or_default();
    app.out.one(memory, |_| format!("Version {} of {} is {}", rule.version, rule.name, rule.status))
}

fn get(user: &Session, name: &str, app: &App) -> Result {
    let Some(memory) = user.call(GetRule { name: name.into(), scope: None })? else {
        history(user, name, app)?;
        let name = app.scoped_name(name);
        let failure = Failure::failed(format!("no version of {name} is in force"));
        return Err(failure.advise("`mnemolog rule history` lists its versions"));
    };
    if app.out.json {
        return app.out.json_line(&memory);
    }
    app.out.text(&memory.text)?;
    let steps = memory.rule().into_iter().flat_map(|rule| &rule.steps);
    (1..).zip(steps).try_for_each(|(number, step)| app.out.text(&format!("{number}. {step}")))
}

fn history(user: &Session, name: &str, app: &App) -> Result<Vec<Memory>> {
    let versions = user.call(RuleHistory { name: name.into(), scope: None })?;
    if versions.is_empty() {
        return Err(Failure::failed(format!("there is no rule {}", app.scoped_name(name))));
    }
    Ok(versions)
}

fn list(rules: &[Memory], app: &App) -> Result {
    app.out.list(rules, &["NAME", "VERSION", "STATUS", "SCOPE", "TEXT"], |memory| {
        let rule = memory.rule().cloned().unwrap_or_default();
        let steps = (1..).zip(&rule.steps).map(|(number, step)| format!(" ({number}) {step}"));
        let text = memory.text.clone() + &steps.collect::<String>();
        let scope = memory.labels.scope.clone().unwrap_or_else(|| "-".into());
        vec![rule.name, rule.version.to_string(), rule.status.to_string(), scope, text]
    })
}

fn diff(user: &Session, name: String, from: Option<u32>, to: Option<u32>, app: &App) -> Result {
    let history = history(user, &name, app)?;
    let versions = || history.iter().filter_map(Memory::rule);
    let to = to.or(versions().map(|rule| rule.version).max()).unwrap_or_default();
    let earlier = versions().filter(|rule| rule.version < to);
    let base = earlier.max_by_key(|rule| (rule.status == RuleStatus::Approved, rule.version));
    let from = from.or(base.map(|rule| rule.version)).unwrap_or_default();

    let diff = user.call(DiffRule { name, old: from, new: to, scope: None })?;
    if app.out.json {
        return app.out.json_line(&json!({"from": from, "to": to, "diff": diff}));
    }
    app.out.text(&diff)
}

fn check_drift(user: &Session, drift: CheckDrift, app: &App) -> Result {
    let found = user.call(drift).map_err(|error| match error.kind() {
        mnemolog::ErrorKind::Invalid if app.options.chat_model.is_none() => {
            Failure::from(error).advise("name one with --chat-model and --chat-url")
        }
        _ => error.into(),
    })?;
    app.out.list(
        &found,
        &["RULE", "EPISODE", "WHY"],
        |Contradiction { rule, episode, reason, .. }| {
            let rule =
                rule.rule().map(|it| format!("{} v{}", it.name, it.version)).unwrap_or_default();
            vec![rule, episode.id.to_string(), format!("{reason} \"{}\"", said(episode))]
        },
    )?;
    if found.is_empty() {
        tell("No contradictions");
        return Ok(());
    }
    Err(Failure::failed(format!("found {}", count(found.len() as u64, "contradiction"))))
}
