//! `mnemolog rule`

use mnemolog::{Contradiction, Drift, Id, Memory, Name, Rule, RuleStatus, User};
use serde_json::json;

use crate::app::{App, tidy_up};
use crate::arguments;
use crate::failure::{Failure, Result};
use crate::output::{count, said, tell};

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
    let scope = app.options.scope.as_deref();
    let named = |name: String| app.scoped(Name::new(name), Name::scope);
    let reader = || app.user(&app.store_to_read()?);
    let operator = || app.user(&app.existing_store()?);
    match args.action {
        Action::Set(new) => add(new, User::set_rule, app),
        Action::Propose(new) => add(new, User::propose_rule, app),
        Action::Get { name } => get(&reader()?, named(name), app),
        Action::Find { intent, limit } => list(&reader()?.find_rules(&intent, scope, limit)?, app),
        Action::List { proposed: false } => list(&reader()?.rules(scope)?, app),
        Action::List { proposed: true } => list(&reader()?.proposed_rules()?, app),
        Action::History { name } => list(&history(&reader()?, named(name))?, app),
        Action::Diff { name, from, to } => diff(&reader()?, named(name), from, to, app),
        Action::Approve(it) => report(&operator()?.approve_rule(named(it.name), it.version)?, app),
        Action::Reject(it) => report(&operator()?.reject_rule(named(it.name), it.version)?, app),
        Action::Retire { name } => report(&operator()?.retire_rule(named(name))?, app),
        Action::Rollback { name } => report(&operator()?.rollback_rule(named(name))?, app),
        Action::Drift { sessions, shared } => {
            let drift = app.scoped(Drift::sessions(sessions), Drift::scope);
            check_drift(&operator()?, shared.into_iter().fold(drift, Drift::shared), app)
        }
    }
}

fn add(new: NewRule, store: fn(&User, Rule) -> mnemolog::Result<Memory>, app: &App) -> Result {
    let text = arguments::text(new.text)?;
    let rule = match (new.lesson, new.step.is_empty()) {
        (true, _) => Rule::lesson(new.name, text),
        (false, true) => Rule::new(new.name, text),
        (false, false) => Rule::procedure(new.name, text, new.step),
    };
    let mut rule = app.scoped(rule, Rule::scope);
    (rule.labels.importance, rule.sources) = (new.importance, new.source);
    rule.validate().map_err(Failure::wrong_input)?;

    let user = app.user(&app.store_to_write()?)?;
    report(&store(&user, rule)?, app)?;
    tidy_up(&[user]);
    Ok(())
}

fn report(memory: &Memory, app: &App) -> Result {
    let rule = memory.rule().cloned().unwrap_or_default();
    app.out.one(memory, |_| format!("Version {} of {} is {}", rule.version, rule.name, rule.status))
}

fn get(user: &User, name: Name, app: &App) -> Result {
    let Some(memory) = user.rule(name.clone())? else {
        history(user, name.clone())?;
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

fn history(user: &User, name: Name) -> Result<Vec<Memory>> {
    let versions = Some(user.rule_history(name.clone())?).filter(|it| !it.is_empty());
    versions.ok_or_else(|| Failure::failed(format!("there is no rule {name}")))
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

fn diff(user: &User, name: Name, from: Option<u32>, to: Option<u32>, app: &App) -> Result {
    let history = history(user, name.clone())?;
    let versions = || history.iter().filter_map(Memory::rule);
    let to = to.or(versions().map(|rule| rule.version).max()).unwrap_or_default();
    let earlier = versions().filter(|rule| rule.version < to);
    let base = earlier.max_by_key(|rule| (rule.status == RuleStatus::Approved, rule.version));
    let from = from.or(base.map(|rule| rule.version)).unwrap_or_default();

    let diff = user.diff_rule(name, from, to)?;
    if app.out.json {
        return app.out.json_line(&json!({"from": from, "to": to, "diff": diff}));
    }
    app.out.text(&diff)
}

fn check_drift(user: &User, drift: Drift, app: &App) -> Result {
    let found = user.check_drift(drift).map_err(|error| match error.kind() {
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
