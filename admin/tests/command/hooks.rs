//! `mnemolog hook`. The Python tests play whole conversations of each client.

use std::io::Write;

use serde_json::{Value, json};

use crate::shell::{BINARY, Shell};

/// A conversation of Claude Code.
struct Talk<'a> {
    shell: &'a Shell,
    id: &'a str,
    lines: Vec<String>,
}

impl<'a> Talk<'a> {
    fn new(shell: &'a Shell, id: &'a str) -> Self {
        Self { shell, id, lines: Vec::new() }
    }

    fn add(&mut self, role: &str, content: impl Into<Value>) -> &mut Self {
        let (uuid, content) = (format!("{}-{}", self.id, self.lines.len()), content.into());
        let line = json!({"type": role, "uuid": uuid, "sessionId": self.id, "message": {"content": content}});
        self.lines.push(format!("{line}\n"));
        self.shell.write(&format!("{}.jsonl", self.id), self.lines.concat());
        self
    }

    fn run(&mut self, command: &str, error: &str) -> &mut Self {
        self.add(
            "assistant",
            json!([{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}]),
        );
        self.add("user", json!([{"type": "tool_result", "tool_use_id": "t", "content": error, "is_error": !error.is_empty()}]))
    }

    /// What the hook shows at this event.
    fn hook(&self, name: &str, mut event: Value) -> String {
        event["hook_event_name"] = name.into();
        event["session_id"] = self.id.into();
        event["transcript_path"] = format!("{}.jsonl", self.id).into();
        let reply = call(self.shell, "claude-code", &event);
        let output = &reply["hookSpecificOutput"];
        assert!(reply.is_null() || output["hookEventName"] == name, "{reply}");
        output["additionalContext"].as_str().unwrap_or_default().into()
    }

    fn stop(&self) {
        assert_eq!(self.hook("Stop", json!({})), "");
    }
}

fn call(shell: &Shell, client: &str, event: &Value) -> Value {
    let ran = shell.feed(&format!("hook {client}"), &event.to_string());
    assert!(ran.status == 0 && ran.err.is_empty(), "{ran:?}");
    if ran.out.is_empty() { Value::Null } else { serde_json::from_str(&ran.out).unwrap() }
}

fn episodes(shell: &Shell) -> Vec<String> {
    let episodes = shell.json("export").into_iter().filter(|it| it["kind"] == "episode");
    episodes.map(|it| it["text"].as_str().unwrap().into()).collect()
}

#[test]
fn what_is_said_in_one_conversation_is_a_fact_at_the_start_of_the_next() {
    let shell = Shell::new();
    Talk::new(&shell, "a").add("user", "We use pnpm here, not npm").stop();
    assert_eq!(shell.json("export").iter().filter(|it| it["value"] == "pnpm").count(), 1);

    let next = Talk::new(&shell, "b");
    assert!(next.hook("SessionStart", json!({"source": "startup"})).contains("pnpm"));
    assert!(!next.hook("SessionStart", json!({"source": "resume"})).contains("pnpm"));
    assert!(next.hook("SessionStart", json!({"source": "compact"})).contains("pnpm"));
    assert_eq!(Talk::new(&shell, "c").hook("SessionStart", json!({"cwd": "/elsewhere"})), "");
}

#[test]
fn a_prompt_brings_a_memory_once_and_an_error_its_fix() {
    let (shell, error) = (Shell::new(), "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432");
    let mut talk = Talk::new(&shell, "a");
    talk.add("user", "Run the tests").run("pnpm test", error).stop();
    talk.add("user", "Try again").run("docker compose up", "").run("pnpm test", "").stop();
    talk.add("user", "Go on").add("assistant", "Refunds are rounded half to even.").stop();

    let next = Talk::new(&shell, "b");
    let ask = |prompt: &str| next.hook("UserPromptSubmit", json!({"prompt": prompt}));
    assert_eq!(ask("What is the capital of Peru?"), "");
    assert!(ask("How are refunds rounded?").contains("half to even"));
    assert_eq!(ask("How are refunds rounded?"), "");
    let failure =
        json!({"tool_name": "Bash", "tool_input": {"command": "pnpm test"}, "error": error});
    assert!(next.hook("PostToolUseFailure", failure).contains("docker compose up"));
}

#[test]
#[cfg(target_os = "linux")]
fn secrets_are_redacted_whatever_the_policy_and_state_holds_no_text() {
    use crate::shell::find;
    let shell = Shell::new();
    shell.ok("policy --secrets keep --secret-pattern EMP-[0-9]{6}");
    let mut talk = Talk::new(&shell, "a");
    talk.add("user", "Log in as EMP-123456").add("assistant", "What's the password?").stop();
    talk.add("user", "fernGate81")
        .run("login fernGate81", "Exit code 1\nError: fernGate81 is wrong")
        .stop();

    assert_eq!(episodes(&shell)[..3], ["Log in as [secret]", "What's the password?", "[secret]"]);
    assert!(!shell.store_holds("fernGate81") && !shell.store_holds("123456"));
    for (_, bytes) in shell.files("state") {
        assert!(["Log in", "password", "fernGate81"].iter().all(|it| find(&bytes, it).is_none()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_stored_twice_or_after_its_erasure_even_without_the_state() {
    let shell = Shell::new();
    let mut talk = Talk::new(&shell, "a");
    talk.add("user", "Open locker qx71").run("make", "Exit code 1\nerror: no locker qx71").stop();
    shell.ok("forget --matching qx71 --yes");
    talk.add("user", "Try the other").run("./configure", "").run("make", "").stop();
    let stored = episodes(&shell);
    assert!(stored.len() == 2 && !shell.store_holds("qx71"), "{stored:?}");

    talk.stop();
    assert_eq!(shell.one("import a.jsonl --work")["imported"], 0);
    std::fs::remove_dir_all(shell.path("state")).unwrap();
    talk.stop();

    assert_eq!(episodes(&shell), stored);
    assert!(!shell.store_holds("qx71"));
}

#[test]
#[cfg(unix)]
fn a_turn_is_dated_by_the_machines_zone() {
    let shell = Shell::new();
    Talk::new(&shell, "a").add("user", "Hello");
    let mut hook = shell.command(BINARY);
    let mut child = hook.env("TZ", "XXX7").args(["hook", "claude-code"]).spawn().unwrap();
    let stop = r#"{"hook_event_name": "Stop", "session_id": "a", "transcript_path": "a.jsonl"}"#;
    child.stdin.take().unwrap().write_all(stop.as_bytes()).unwrap();
    child.wait().unwrap();
    assert_eq!(shell.one("export")["utc_offset"], -7 * 3600);
}

#[test]
fn it_never_fails_the_client() {
    let shell = Shell::new();
    Talk::new(&shell, "missing").stop();
    assert!(!shell.path("store").exists());
    let mut talk = Talk::new(&shell, "a");
    shell.write("a.jsonl", talk.add("user", "One").lines.concat() + r#"{"type": "user", "mess"#);
    talk.stop();
    talk.add("user", "Two").stop();
    assert_eq!(episodes(&shell), ["One", "Two"]);

    let stop = r#"{"hook_event_name": "Stop", "session_id": "b", "transcript_path": "a.jsonl"}"#;
    let cases = [
        ("hook codex", "", "not an event"),
        ("hook cursor", "[1]", "not an event"),
        ("hook claude-code --store a.jsonl", stop, "a.jsonl"),
        ("hook claude-code --embedder nowhere", stop, "embedder"),
        ("hook claude-code --no-such-option", stop, "no-such-option"),
    ];
    for (line, input, cause) in cases {
        let ran = shell.feed(line, input);
        assert!(ran.status == 0 && ran.out.is_empty() && ran.err.contains(cause), "{ran:?}");
    }
    shell.fails("hook emacs", 2);

    let mut child = shell.command(BINARY).args(["hook", "codex"]).spawn().unwrap();
    let mut never_closed = child.stdin.take().unwrap();
    never_closed.write_all(b"{").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn cursors_events_are_enough_where_it_keeps_no_transcript() {
    let shell = Shell::new();
    let send = |client, name: &str, mut event: Value| {
        event["hook_event_name"] = name.into();
        (event["conversation_id"], event["cursor_version"]) = ("c".into(), "3".into());
        call(&shell, client, &event)
    };
    let make = json!({"command": "make"});
    let prompt = json!({"prompt": "Build it"});
    assert_eq!(send("claude-code", "beforeSubmitPrompt", prompt.clone()), Value::Null);
    assert_eq!(send("cursor", "beforeSubmitPrompt", prompt), json!({"continue": true}));
    send(
        "cursor",
        "postToolUseFailure",
        json!({"tool_name": "Shell", "tool_input": make, "error_message": "No rule"}),
    );
    send(
        "cursor",
        "afterFileEdit",
        json!({"file_path": "Makefile", "edits": [{"new_string": "CONTENT"}]}),
    );
    send(
        "cursor",
        "postToolUse",
        json!({"tool_name": "Shell", "tool_input": make, "tool_output": "{\"exitCode\":0}"}),
    );
    send("cursor", "afterAgentResponse", json!({"text": "Built."}));
    assert_eq!(send("cursor", "stop", json!({"transcript_path": null})), json!({}));

    let stored = episodes(&shell);
    let fix =
        "Inputs: `make` failed; No rule\nActions: changed Makefile; `make` passed\nOutcome: fixed";
    for expected in ["Build it", fix, "Built."] {
        assert_eq!(stored.iter().filter(|it| *it == expected).count(), 1, "{stored:#?}");
    }
    assert!(!shell.store_holds("CONTENT"));
}
