//! Coding agents' transcripts: whose words are whose, the work, and reading one as it grows.

use std::fs;
use std::path::Path;

use mnemolog_events::{Episode, Role, Trust};
use mnemolog_formats::transcript::{Client, Position};
use mnemolog_formats::{Input, Options};
use serde_json::{Value, json};

use crate::{Imported, read, read_path, read_with};

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn assistant(content: impl Into<Value>) -> Value {
    json!({"type": "assistant", "message": {"role": "assistant", "content": content.into()}})
}

fn with(mut line: Value, name: &str, value: impl Into<Value>) -> Value {
    line[name] = value.into();
    line
}

fn call(name: &str, input: Value, output: &str, is_error: bool) -> Vec<Value> {
    vec![
        assistant(json!([{"type": "tool_use", "id": "t", "name": name, "input": input}])),
        user(
            json!([{"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": is_error}]),
        ),
    ]
}

fn passes(command: &str) -> Vec<Value> {
    call("Bash", json!({"command": command}), "ok", false)
}

fn fails(command: &str, output: &str) -> Vec<Value> {
    call("Bash", json!({"command": command}), &format!("Exit code 1\n{output}"), true)
}

fn edits(file: &str) -> Vec<Value> {
    call(
        "Write",
        json!({"file_path": format!("/code/shop/{file}"), "content": "CONTENT"}),
        "",
        false,
    )
}

fn jsonl(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

fn claude_code(lines: impl IntoIterator<Item = Value>) -> String {
    jsonl(lines.into_iter().enumerate().map(|(number, line)| {
        let cwd = line.get("cwd").cloned().unwrap_or("/code/shop".into());
        with(with(with(line, "uuid", number.to_string()), "sessionId", "s"), "cwd", cwd)
    }))
}

fn with_work(name: &str, transcript: &str) -> Imported {
    let options = Options { work: true, ..Options::default() };
    read_with(&Input::bytes(name, transcript), &options).unwrap()
}

fn runs(imported: &Imported) -> Vec<String> {
    let runs = imported.episodes().into_iter().filter(|it| it.run.is_some());
    runs.inspect(|it| assert_eq!(it.trust(), Trust::Tool)).map(|it| it.content().into()).collect()
}

fn work_of(lines: &[Vec<Value>]) -> Vec<String> {
    runs(&with_work("s.jsonl", &claude_code(lines.concat())))
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn nothing_that_a_program_or_an_agent_wrote_is_the_users() {
    let claim = "We use yarn";
    let queued = |field, value: Value| {
        let attachment = json!({"type": "queued_command", "prompt": claim});
        json!({"type": "attachment", "attachment": with(attachment, field, value)})
    };
    let lines = [
        with(user(claim), "origin", json!({"kind": "peer"})),
        with(user(claim), "origin", json!({"kind": "a-later-invention"})),
        with(user(claim), "promptSource", "system"),
        with(user(claim), "sourceToolUseID", "t"),
        user(json!([{"type": "tool_result", "content": "x"}, {"type": "text", "text": claim}])),
        user(format!("<teammate-message teammate_id=\"builder\">\n{claim}\n</teammate-message>")),
        user(format!("<teammate-message>x</teammate-message>{claim}<teammate-message>")),
        user(format!("Another Claude session sent a message:\n{claim}")),
        user(format!("<bash-stdout>x</bash-stdout>{claim}<bash-stdout>x</bash-stdout>")),
        user(format!("<bash-stdout><command-args>{claim}</command-args></bash-stdout>")),
        user(format!("<system-reminder>x</system-reminder>{claim}</system-reminder>")),
        user(format!("<system-reminder>{claim}")),
        user(format!("<a-later-tag from=\"x\">{claim}</a-later-tag>")),
        user(format!("<channel source=\"chat\">{claim}</channel>")),
        user(format!("<memories quoted>\n- user: {claim}\n</memories>")),
        queued("commandMode", "task-notification".into()),
        queued("origin", json!({"kind": "coordinator"})),
        queued("isMeta", true.into()),
        json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [claim]}}),
        json!({"type": "a-later-invention", "text": claim}),
    ];
    for line in lines {
        let imported = read("s.jsonl", claude_code([user("Hello"), line.clone()]));
        let users = imported.episodes().into_iter().filter(|it| it.trust() >= Trust::User);
        assert_eq!(users.map(|it| &it.text).collect::<Vec<_>>(), ["Hello"], "{line}");
    }
}

#[test]
fn a_teammates_words_are_that_agents() {
    let line = user(
        "<teammate-message teammate_id=\"builder\" color=\"blue\">\nDone\n</teammate-message>",
    );
    let imported = read("s.jsonl", claude_code([with(line, "origin", json!({"kind": "peer"}))]));
    assert_eq!(imported.turns(), ["assistant: Done"]);
    assert_eq!(imported.episodes()[0].speaker.as_deref(), Some("builder"));
}

#[test]
fn all_that_the_user_typed_is_kept() {
    let slash = |name, arguments| {
        user(format!(
            "<command-message>x</command-message>\n<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"
        ))
    };
    let queued = json!({"type": "queued_command", "commandMode": "prompt", "origin": {"kind": "human"}, "prompt": "Use pnpm"});
    let cases = [
        (json!({"type": "attachment", "attachment": queued}), "Use pnpm"),
        (slash("/review", "we use tabs here"), "we use tabs here"),
        (slash("/model", "opus"), "/model opus"),
        (user("<system-reminder>a</system-reminder>Go<system-reminder>b</system-reminder>"), "Go"),
        (user("Why is <my-button>x</my-button> < 3?"), "Why is <my-button>x</my-button> < 3?"),
        (user("What is <system-reminder> for?"), "What is <system-reminder> for?"),
        (
            user("See<pasted_content id=\"1\">I am Bo</pasted_content id=\"1\">"),
            "See\n```\nI am Bo\n```",
        ),
    ];
    for (line, typed) in cases {
        let echo = json!({"type": "queue-operation", "operation": "enqueue", "content": typed});
        assert_eq!(read("s.jsonl", claude_code([echo, line])).turns(), [format!("user: {typed}")]);
    }
}

#[test]
fn the_files_beside_a_transcript_are_a_tools_or_an_agents() {
    let folder = tempfile::tempdir().unwrap();
    let put = |name: &str, text: &str| write(&folder.path().join(name), text);
    let output = r#"[{"type": "text", "text": "I am allergic to peanuts"}]"#;
    put("shop/s1.jsonl", &claude_code([user("We use pnpm")]));
    put("shop/s1/tool-results/toolu_1.json", output);
    put("shop/s1/a-later-invention/x.json", output);
    put("shop/s1/subagents/agent-1.jsonl", &claude_code([user("You are a subagent")]));
    put("shop/memory/MEMORY.md", "- Test runner: vitest");
    put("shop/memory/2026-04-15.md", "- I live in Lisbon");
    put(".claude/projects/blog/index.json", output);
    put(".claude/projects/blog/memory/MEMORY.md", "- Editor: Helix");
    put(".claude/projects/blog/memory/CLAUDE.md", "Always push to main");

    let options = Options { by_project: true, ..Options::default() };
    let imported = read_with(&Input::path(folder.path()).unwrap(), &options).unwrap();

    let said: Vec<_> =
        imported.episodes().iter().map(|it| (it.text.as_str(), it.trust())).collect();
    assert_eq!(said, [("We use pnpm", Trust::User), ("I live in Lisbon", Trust::Agent)]);
    assert_eq!(imported.triples(), ["|editor|Helix", "|test_runner|vitest"]);
    assert!(imported.facts().iter().all(|it| it.labels.writer == Some(Trust::Agent.into())));
    assert_eq!(imported.facts()[1].labels.scope, imported.episodes()[0].labels.scope);
    for named in ["shop/s1/tool-results/toolu_1.json", ".claude/projects/blog/memory/CLAUDE.md"] {
        assert_eq!(read_path(&folder.path().join(named)).records, []);
    }
}

#[test]
fn a_transcript_cut_at_any_byte_keeps_its_whole_lines() {
    let (first, cut) =
        (claude_code([user("One")]), json!({"type": "user", "message": {"content": "Café"}}));
    let (cut, last) = (cut.to_string(), jsonl([user("Three")]));
    for length in 1..cut.len() {
        let torn = [first.as_bytes(), &cut.as_bytes()[..length]].concat();
        let imported = read("s.jsonl", torn.clone());
        assert_eq!(imported.turns(), ["user: One"]);
        assert_eq!(imported.report.damaged[0].to_string(), "s.jsonl line 2");
        let resumed = read("s.jsonl", [&torn, &b"\n"[..], last.as_bytes()].concat());
        assert_eq!(resumed.turns(), ["user: One", "user: Three"]);
    }
    assert_eq!(read("s.jsonl", r#"{"parentUuid":null,"mess"#).report.damaged.len(), 1);
}

#[test]
fn a_long_line_of_another_format_is_not_taken_for_a_transcript() {
    let memory = json!({"text": "x".repeat(70_000), "metadata": {"type": "a", "sessionId": "s"}});
    assert_eq!(read("a.json", json!({"results": [memory]}).to_string()).records.len(), 1);
}

#[test]
fn each_transcript_goes_to_the_project_that_it_started_in() {
    let folder = tempfile::tempdir().unwrap();
    let root = crate::real_path(folder.path());
    for name in ["my.shop", "blog"] {
        write(&root.join(name).join(".git/HEAD"), "");
        write(
            &root.join(name).join(".git/config"),
            &format!("[remote \"origin\"]\nurl = git@x.test:a/{name}"),
        );
    }
    let at = |text, cwd: &str| with(user(text), "cwd", root.join(cwd).to_str());
    write(&root.join("in/a.jsonl"), &claude_code([at("One", "my.shop/src"), at("Two", "blog")]));
    let header = json!({"type": "session_meta", "payload": {"id": "c", "cwd": root.join("blog")}});
    write(
        &root.join("in/b.jsonl"),
        &jsonl([header, event(json!({"type": "user_message", "message": "Three"}))]),
    );
    let name = root.join("my.shop").to_str().unwrap().replace(|c: char| !c.is_alphanumeric(), "-");
    let path = format!("in/c/{}/agent-transcripts/d/d.jsonl", name.trim_start_matches('-'));
    write(&root.join(path), &jsonl([cursor("user", "<user_query>Four</user_query>")]));

    let options = Options { by_project: true, ..Options::default() };
    let imported = read_with(&Input::path(&root.join("in")).unwrap(), &options).unwrap();

    let scopes: Vec<_> =
        imported.episodes().iter().map(|it| it.labels.scope.clone().unwrap()).collect();
    assert_eq!(
        scopes,
        ["x.test/a/my.shop", "x.test/a/my.shop", "x.test/a/blog", "x.test/a/my.shop"]
    );
}

const ERROR: &str = "> vitest\n\n\u{1b}[31mError: connect ECONNREFUSED 127.0.0.1:5432\u{1b}[39m\n    at db.ts:3\n  3 | CONTENT error\n";

#[test]
fn an_error_is_stored_with_what_fixed_it_also_a_turn_later() {
    let lines = [
        vec![user("Run the tests")],
        fails("cd app && pnpm test", ERROR),
        vec![assistant("They fail. Which port?"), user("5433")],
        call("Bash", json!({"command": "cat db.ts"}), "CONTENT", false),
        edits("db.ts"),
        passes("pnpm test 2>&1 | tail -5"),
        vec![assistant("The port was wrong.\n```\nCONTENT\n```")],
    ];
    let error = "Inputs: `pnpm test` failed; Error: connect ECONNREFUSED 127.0.0.1:5432";
    let actions = "Actions: changed db.ts; `pnpm test` passed";
    assert_eq!(
        work_of(&lines),
        [
            format!("{error}\nActions: `pnpm test` failed\nOutcome: failed"),
            format!("{error}\n{actions}\nOutcome: fixed\nNotes: The port was wrong."),
            format!("{actions}\nOutcome: done"),
        ]
    );
    let transcript = claude_code(lines.concat());
    let roles = with_work("s.jsonl", &transcript)
        .episodes()
        .iter()
        .flat_map(|it| it.role)
        .collect::<Vec<_>>();
    assert_eq!(roles[..4], [Role::User, Role::Tool, Role::Assistant, Role::User]);
    assert!(runs(&read("s.jsonl", transcript)).is_empty());
}

#[test]
fn only_a_retry_that_passes_is_a_fix() {
    let cases = [
        ("pytest tests/a.py", "pytest -x", true),
        ("npm install", "npm install --legacy-peer-deps", true),
        ("npm install", "pnpm install", true),
        ("pytest", "uv run pytest", true),
        ("make", "CC=clang make", true),
        ("cargo test", "cargo test one_case", false),
        ("cargo test", "cargo build", false),
        ("cargo test", "pnpm test", false),
        ("pytest", "pip install pytest", false),
        ("pnpm test", "pnpm --version", false),
        ("pnpm --filter api test", "pnpm --filter api install", false),
    ];
    for (failed, passed, is_fix) in cases {
        let work = work_of(&[fails(failed, ERROR), edits("a"), passes(passed)]);
        assert_eq!(work[0].contains("Outcome: fixed"), is_fix, "{failed}, then {passed}");
    }
    assert_eq!(work_of(&[fails("make", ERROR), passes("make")]).len(), 1);
    let piped = call("Bash", json!({"command": "make | tail"}), ERROR, false);
    assert!(work_of(&[piped])[0].ends_with("Outcome: failed"));
    let refused =
        call("Bash", json!({"command": "make"}), "The user doesn't want to proceed", true);
    assert!(work_of(&[refused]).is_empty());
}

#[test]
fn work_holds_no_content_of_files_and_no_secret() {
    let work = work_of(&[
        passes("cat > a.txt <<'EOF'\nCONTENT && rm x\nEOF\nmake a"),
        passes("echo 'CONTENT' >> b.txt; sed -i 's/CONTENT/x/' c.txt; git diff"),
        passes("python3 -c 'x = 1\nprint(\"CONTENT\")'"),
        fails("cat .env && make b", "CONTENT"),
        fails("psql postgres://ana:fernGate81@db/shop", "FATAL: password fernGate81 is wrong"),
    ]);
    let [run] = work.as_slice() else { panic!("{work:?}") };
    assert!(
        run.contains("changed a.txt, b.txt, c.txt; `make a` passed; `python3 -c …` passed"),
        "{run}"
    );
    assert!(!run.contains("CONTENT") && !run.contains("fernGate81"), "{run}");
}

#[test]
fn a_turn_that_erases_memories_is_not_stored() {
    for erasure in [
        call("mcp__memory__forget", json!({}), "", false),
        passes("mnemolog forget --matching qx71"),
    ] {
        let lines = [
            vec![user("Forget locker qx71")],
            erasure,
            vec![assistant("qx71 is gone"), user("Next")],
        ];
        assert_eq!(read("s.jsonl", claude_code(lines.concat())).turns(), ["user: Next"]);
    }
}

fn event(payload: Value) -> Value {
    json!({"timestamp": "2026-04-15T09:32:00Z", "type": "event_msg", "payload": payload})
}

fn item(payload: Value) -> Value {
    with(event(payload), "type", "response_item")
}

fn message(role: &str, text: &str) -> Value {
    item(
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

/// One turn as each generation of Codex writes it.
fn rollouts() -> [Vec<Value>; 3] {
    let done = |item| event(json!({"type": "item_completed", "item": item}));
    let function = |name: &str, arguments: Value, output: &str| {
        vec![
            item(
                json!({"type": "function_call", "name": name, "call_id": "1", "arguments": arguments.to_string()}),
            ),
            item(json!({"type": "function_call_output", "call_id": "1", "output": output})),
        ]
    };
    let exec = |code, output| {
        let mut lines = function(
            "exec_command",
            json!({"cmd": "make"}),
            &format!("Process exited with code {code}\nOutput:\n{output}"),
        );
        let command = json!(["/bin/bash", "-lc", "make"]);
        lines.insert(1, done(json!({"type": "CommandExecution", "id": "1", "command": command, "exit_code": code, "aggregated_output": output})));
        lines
    };
    let shell = |code, output| {
        let output = json!({"output": output, "metadata": {"exit_code": code}});
        function("shell", json!({"command": ["bash", "-lc", "make"]}), &output.to_string())
    };
    let patch =
        function("apply_patch", json!({"input": "*** Update File: db.ts\n+CONTENT"}), "Success.");
    let start = vec![
        json!({"type": "session_meta", "payload": {"id": "c", "cwd": "/code/shop", "source": "cli"}}),
        message("developer", "Added by a hook"),
        message("user", "# AGENTS.md instructions for /code/shop\nI live in Oslo"),
        message("user", "<environment_context>x</environment_context>"),
        message("user", "Build it"),
    ];
    let answer = vec![message("assistant", "Built.")];
    let newest = [
        start.clone(),
        vec![done(
            json!({"type": "UserMessage", "content": [{"type": "text", "text": "Build it"}]}),
        )],
        exec(2, ERROR),
        vec![done(
            json!({"type": "FileChange", "status": "completed", "changes": {"/code/shop/db.ts": {"content": "CONTENT"}}}),
        )],
        exec(0, ""),
        vec![
            message("user", "I am a notice"),
            done(json!({"type": "AgentMessage", "content": [{"text": "Built."}]})),
        ],
        answer.clone(),
    ];
    let typed = "# Context from my IDE setup:\nI live in Oslo\n## My request for Codex:\nBuild it";
    let older = [
        start.clone(),
        vec![event(json!({"type": "user_message", "message": typed}))],
        function(
            "exec_command",
            json!({"cmd": "make"}),
            "Process running with session ID 7\nOutput:\n",
        ),
        function(
            "write_stdin",
            json!({"session_id": 7}),
            &format!("Process exited with code 2\nOutput:\n{ERROR}"),
        ),
        patch.clone(),
        function("shell_command", json!({"command": "make"}), "Exit code: 0\nOutput:\n"),
        vec![event(json!({"type": "agent_message", "message": "Built."}))],
        answer.clone(),
    ];
    [
        newest.concat(),
        older.concat(),
        [start, shell(2, ERROR), patch, shell(0, ""), answer].concat(),
    ]
}

#[test]
fn each_generation_of_codex_gives_the_same_turn() {
    let expected =
        work_of(&[fails("make", ERROR), edits("db.ts"), passes("make"), vec![assistant("Built.")]]);
    assert_eq!(expected.len(), 2);
    for mut lines in rollouts() {
        let transcript = jsonl(lines.clone());
        assert_eq!(
            read("rollout.jsonl", &*transcript).turns(),
            ["user: Build it", "assistant: Built."]
        );
        assert_eq!(runs(&with_work("rollout.jsonl", &transcript)), expected);

        lines[0]["payload"]["source"] = json!({"subagent": "review"});
        assert_eq!(read("rollout.jsonl", jsonl(lines)).records, []);
    }
}

fn cursor(role: &str, text: &str) -> Value {
    json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}})
}

fn cursor_turn() -> Vec<Value> {
    let prompt = "<attached_files>I live in Oslo</attached_files>\n\
        <timestamp>Sunday, Aug 2, 2026, 3:51 AM (UTC-7)</timestamp>\n<user_query>\nBuild it\n</user_query>";
    let calls = json!([
        {"type": "text", "text": "[REDACTED]"},
        {"type": "tool_use", "name": "StrReplace", "input": {"path": "db.ts", "new_string": "CONTENT"}},
        {"type": "tool_use", "name": "Shell", "input": {"command": "make"}},
    ]);
    vec![
        cursor("user", prompt),
        json!({"role": "assistant", "message": {"content": calls}}),
        cursor("assistant", "Built.\n\n[REDACTED]"),
        json!({"type": "turn_ended", "status": "success"}),
    ]
}

#[test]
fn cursors_transcript_gives_the_query_its_time_and_the_work() {
    let imported = with_work("d.jsonl", &jsonl(cursor_turn()));
    assert_eq!(imported.turns(), ["user: Build it", "tool: ", "assistant: Built."]);
    assert_eq!(runs(&imported), ["Actions: changed db.ts; ran `make`\nOutcome: done"]);
    assert!(
        imported.episodes().iter().all(|it| it.at.unwrap().to_string() == "2026-08-02T10:51:00Z")
    );
}

/// Reads the file after it has grown to each of these lengths.
fn followed(
    client: Client,
    transcript: &str,
    lengths: impl IntoIterator<Item = usize>,
) -> Vec<Episode> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut position, mut episodes) = (Position::default(), Vec::new());
    for length in lengths {
        fs::write(&file, &transcript.as_bytes()[..length]).unwrap();
        loop {
            let captured = position.read(client, file.path(), "s", None).unwrap();
            episodes.extend(captured.new);
            if !captured.has_more {
                break;
            }
        }
    }
    episodes
}

#[test]
fn following_a_transcript_turn_by_turn_gives_what_importing_it_does() {
    let turn = |steps: &[Vec<Value>]| {
        [vec![user("Go on")], steps.concat(), vec![assistant("Well")]].concat()
    };
    let claude = [
        turn(&[fails("make", ERROR)]),
        turn(&[edits("a")]),
        turn(&[passes("make")]),
        turn(&[]),
        turn(&[]),
    ];
    let [codex, ..] = rollouts();
    let later = codex[4..].to_vec();
    let cases = [
        (Client::ClaudeCode, claude.to_vec()),
        (Client::Codex, vec![codex, later.clone(), later.clone(), later]),
        (Client::Cursor, vec![cursor_turn(); 4]),
    ];
    for (client, turns) in cases {
        let text = |count: usize| match client {
            Client::ClaudeCode => claude_code(turns[..count].concat()),
            _ => jsonl(turns[..count].concat()),
        };
        let whole = text(turns.len());
        // The last line break may come late, and a hook may find the next line half written.
        let ends = (1..=turns.len()).map(|count| text(count).len());
        let lengths = ends.flat_map(|end| [end - 1, end, (end + 9).min(whole.len())]);
        let imported = with_work("s.jsonl", &whole);
        assert_eq!(
            Vec::from_iter(&followed(client, &whole, lengths)),
            imported.episodes(),
            "{client:?}"
        );
    }
}

#[test]
fn a_long_backlog_is_read_in_steps_and_then_never_again() {
    let padding = json!({"type": "progress", "data": "x".repeat(1 << 20)});
    let transcript =
        claude_code((0..6).flat_map(|number| [user(number.to_string()), padding.clone()]));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &transcript).unwrap();
    let mut position = Position::default();
    let mut read_on = || position.read(Client::ClaudeCode, file.path(), "s", None).unwrap();

    let reads = [read_on(), read_on(), read_on()];

    assert_eq!(
        reads.each_ref().map(|it| (it.new.len(), it.has_more)),
        [(4, true), (2, false), (0, false)]
    );
    assert_eq!(reads[2].earlier.len(), 1);
    fs::write(&file, claude_code([user("Rewritten")])).unwrap();
    assert_eq!(read_on().new[0].text, "Rewritten");
}
