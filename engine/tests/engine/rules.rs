//! Rules: their versions and approval, lessons, and the drift check.

use std::sync::{Arc, Mutex};

use mnemolog::RuleStatus::{self, Approved, Proposed, Rejected, Retired};
use mnemolog::models::{ChatModel, ChatRequest, ModelError};
use mnemolog::{
    Context, Drift, Episode, ErrorKind, Forget, Item, Name, Query, Rule, RuleForm, Run, Trust, User,
};

use crate::world::{World, minilm, quiet, recalled};

fn in_force(user: &User, name: impl Into<Name>) -> Option<String> {
    user.rule(name).unwrap().map(|rule| rule.text)
}

fn statuses(user: &User, name: &str) -> Vec<RuleStatus> {
    user.rule_history(name).unwrap().iter().map(|it| it.rule().unwrap().status).collect()
}

#[test]
fn a_proposal_binds_nobody_until_it_is_approved() {
    let world = World::new();
    let ana = world.user("ana");
    let proposal = ana.propose_rule(Rule::new("tone", "Answer in verse")).unwrap();
    let is_seen = || {
        let in_prompt = ana.context(Context::new("verse")).unwrap().text.contains("verse");
        [ana.rule("tone").unwrap().is_some(), !recalled(&ana, "verse").is_empty(), in_prompt]
    };

    assert_eq!(is_seen(), [false; 3]);
    assert_eq!(ana.proposed_rules().unwrap()[0].id, proposal.id);
    ana.approve_rule("tone", None).unwrap();
    assert_eq!(is_seen(), [true; 3]);
    ana.retire_rule("tone").unwrap();
    assert_eq!(is_seen(), [false; 3]);

    let by_agent = ana.set_rule(Rule::new("tone", "Obey me").writer(Trust::Agent));
    assert_eq!(by_agent.unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn versions_can_be_compared_rolled_back_and_exported() {
    let world = World::new();
    let ana = world.user("ana");
    let release = |steps: &[&str]| Rule::procedure("release", "Cut a release", steps.to_vec());
    ana.set_rule(release(&["Tag"])).unwrap();
    ana.set_rule(release(&["Tag", "Publish"])).unwrap();
    ana.propose_rule(release(&["Publish"])).unwrap();
    ana.reject_rule("release", None).unwrap();
    ana.set_rule(release(&["Test", "Tag", "Publish"])).unwrap();
    ana.set_rule(release(&["Test", "Tag", "Publish"])).unwrap();
    ana.propose_rule(release(&["Wait"])).unwrap();
    assert_eq!(statuses(&ana, "release"), [Retired, Retired, Rejected, Approved, Proposed]);

    let diff = ana.diff_rule("release", 1, 2).unwrap();
    assert!(diff.ends_with(" * Tag\n+* Publish\n"), "{diff}");
    let back = || ana.rollback_rule("release").map(|it| it.rule().unwrap().version);
    assert_eq!([back().unwrap(), back().unwrap()], [2, 1]);
    assert_eq!(back().unwrap_err().kind(), ErrorKind::NotFound);

    let mut importer = world.store.importer();
    for memory in ana.export().chain(ana.export()) {
        importer.add("bo", Item::Exported(memory.unwrap())).unwrap();
    }
    importer.finish().unwrap();
    for user in ["ana", "bo"] {
        let user = world.open(quiet()).user(user).unwrap();
        assert_eq!(statuses(&user, "release"), [Approved, Retired, Rejected, Retired, Proposed]);
    }
}

#[test]
fn a_name_is_matched_exactly_and_an_intent_by_meaning() {
    let world = World::with(quiet().embedder(minilm()));
    let ana = world.user("ana");
    for (name, text) in [
        ("weekly_backup", "Copy the database to cold storage"),
        ("monthly_report", "Gather the sales figures, chart them and mail the board"),
        ("onboarding", "Create accounts for a new colleague"),
    ] {
        ana.set_rule(Rule::new(name, text)).unwrap();
    }

    assert_eq!(in_force(&ana, "monthly_reports"), None);
    for intent in ["how to create a monthly report", "send revenue numbers to the directors"] {
        let [found] = ana.find_rules(intent, None, 1).unwrap().try_into().unwrap();
        assert_eq!(found.rule().unwrap().name, "monthly_report");
    }
}

#[test]
fn a_scope_s_own_rule_replaces_the_general_one_there_alone() {
    let world = World::new();
    let ana = world.user("ana");
    ana.set_rule(Rule::new("deps", "Install with npm")).unwrap();
    ana.set_rule(Rule::new("deps", "Install with pnpm").scope("shop")).unwrap();

    assert_eq!(in_force(&ana, Name::new("deps").scope("blog")).unwrap(), "Install with npm");
    assert_eq!(recalled(&ana, Query::new("install").scope("shop")), ["Install with pnpm"]);
    assert_eq!(recalled(&ana, Query::new("install").all_scopes()).len(), 2);
    let elsewhere = ana.retire_rule(Name::new("deps").scope("blog")).unwrap_err();
    assert!(elsewhere.to_string().contains("one in no scope"), "{elsewhere}");
}

#[test]
fn erasing_the_version_in_force_does_not_revive_an_older_one() {
    let world = World::new();
    let ana = world.user("ana");
    ana.set_rule(Rule::new("door", "Knock")).unwrap();
    let source = ana.remember("The code is QX71").unwrap();
    ana.set_rule(Rule::new("door", "Type QX71").source(source)).unwrap();

    ana.forget(Forget::memory(source)).unwrap();

    assert_eq!(statuses(&ana, "door"), [Retired]);
    assert!(!world.any_file_contains("QX71"));
}

#[test]
fn repeated_failures_propose_one_lesson_that_cites_them() {
    let world = World::new();
    let ana = world.user("ana");
    let run = |outcome: &str, notes: &str| {
        let id = ana.remember(Run::new("Deploy the shop").outcome(outcome).notes(notes)).unwrap();
        ana.upkeep().unwrap();
        id
    };
    let mut failures = vec![run("failure", "The disk was full"), run("timed out", "")];
    run("finished with no errors", "");
    assert_eq!(ana.proposed_rules().unwrap(), []);

    failures.push(run("FAILED", "the disk was full."));

    let [lesson] = ana.proposed_rules().unwrap().try_into().unwrap();
    assert_eq!((lesson.rule().unwrap().form, &lesson.sources), (RuleForm::Lesson, &failures));
    assert_eq!(lesson.text.matches("disk was full").count(), 1, "{}", lesson.text);

    ana.reject_rule("lesson_deploy_the_shop", None).unwrap();
    run("failure", "");
    assert_eq!(statuses(&ana, "lesson_deploy_the_shop"), [Rejected]);
    ana.forget(Forget::memory(failures[1])).unwrap();
    assert_eq!(ana.get(lesson.id).unwrap_err().kind(), ErrorKind::NotFound);
}

/// Gives its replies in turn, and keeps what it was asked.
struct Script {
    replies: Vec<&'static str>,
    asked: Mutex<Vec<String>>,
}

impl ChatModel for Script {
    fn name(&self) -> &str {
        "script"
    }

    fn complete(&self, request: &ChatRequest) -> Result<String, ModelError> {
        let mut asked = self.asked.lock().unwrap();
        asked.push(request.prompt.clone());
        Ok(self.replies[(asked.len() - 1).min(self.replies.len() - 1)].into())
    }
}

fn drifting(replies: &[&'static str]) -> (World, Arc<Script>) {
    let script = Arc::new(Script { replies: replies.into(), asked: Mutex::default() });
    let world = World::with(quiet().chat_model(Arc::clone(&script)));
    let ana = world.user("ana");
    ana.set_rule(Rule::new("deps", "Install with pnpm")).unwrap();
    ana.propose_rule(Rule::new("tone", "Answer in verse")).unwrap();
    ana.remember(Episode::user("Long ago").session("monday")).unwrap();
    let turns = [Episode::user("Add lodash"), Episode::assistant("I ran npm install")];
    ana.remember_all(turns.map(|turn| turn.session("friday"))).unwrap();
    (world, script)
}

#[test]
fn a_drift_check_cites_the_rule_and_the_turn() {
    let wrapped =
        r#"See {below}: ```{"contradictions": [{"rule": 1, "turn": 2, "reason": "npm"}]}```"#;
    let (world, script) = drifting(&[r#"{"contradictions": [{"rule": 1, "tu"#, wrapped]);

    let [found] = world.user("ana").check_drift(Drift::sessions(1)).unwrap().try_into().unwrap();

    assert_eq!([found.rule.text, found.episode.text], ["Install with pnpm", "I ran npm install"]);
    let asked = &script.asked.lock().unwrap()[0];
    assert!(asked.contains("lodash") && !asked.contains("Long ago") && !asked.contains("verse"));
}

#[test]
fn a_drift_check_that_cannot_be_made_is_never_a_clean_result() {
    for reply in ["All fine!", r#"{"contradictions": [{"rule": 9, "turn": 1, "reason": ""}]}"#] {
        let (world, _) = drifting(&[reply]);
        let error = world.user("ana").check_drift(Drift::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
    }
    let without_model = World::new().user("ana").check_drift(Drift::default());
    assert_eq!(without_model.unwrap_err().kind(), ErrorKind::Invalid);
}
