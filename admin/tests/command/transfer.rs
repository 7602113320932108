//! `import` and `export`

use serde_json::{Value, json};

use crate::shell::{BINARY, Shell};

const CHAT: &str = r#"{"user": "ana", "key": "m1", "session": "monday", "text": "Hives are calm"}
{"text": "ok"}
{"text": "ok"}
"#;

#[test]
fn importing_again_adds_only_what_is_new() {
    let shell = Shell::new();
    shell.write("chat.jsonl", CHAT);
    assert_eq!(shell.one("import chat.jsonl --dry-run")["records"], 3);
    assert_eq!(shell.one("import chat.jsonl"), json!({"imported": 3, "duplicates": 0}));
    let again = shell.feed("import - --json", &format!("{CHAT}{{\"text\": \"new\"}}"));
    assert_eq!(again.out, "{\"imported\":1,\"duplicates\":3}\n");
    assert_eq!(shell.ok("users"), "ana\ndefault\n");
}

#[test]
fn a_bad_line_or_a_taken_key_is_named_and_nothing_is_imported() {
    let shell = Shell::new();
    shell.ok("remember first --key taken");
    shell.write("good.jsonl", CHAT);
    let bad_lines = [
        r#"{"text": "#,
        r#"{"key": "taken", "text": "other"}"#,
        r#"{"user": "ana", "key": "m1", "text": "other"}"#,
    ];
    for bad in bad_lines {
        shell.write("bad.jsonl", format!("{CHAT}{bad}\n"));
        let message = shell.fails("import good.jsonl bad.jsonl", 2);
        assert!(message.starts_with("error: bad.jsonl line 4: "), "{message}");
        assert_eq!(shell.column("export --all-users", "text"), ["first"]);
    }
}

#[test]
fn a_killed_import_is_finished_by_running_it_again() {
    let shell = Shell::new();
    let line = |number| format!("{}\n", json!({"user": format!("u{}", number / 10), "text": "ok"}));
    shell.write("many.jsonl", String::from_iter((0..1000).map(line)));
    let mut import = shell.command(BINARY).args(["import", "many.jsonl"]).spawn().unwrap();
    let users = || std::fs::read_dir(shell.path("store/users")).map_or(0, Iterator::count);
    while users() < 3 && import.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    import.kill().unwrap();
    import.wait().unwrap();

    let rest = shell.one("import many.jsonl");

    assert!(rest["duplicates"].as_u64() > Some(0), "{rest}");
    assert_eq!(shell.one("stats")["memories"]["episode"], 1000);
}

#[test]
fn a_renamed_conversation_is_not_new_and_what_is_skipped_is_said() {
    let shell = Shell::new();
    let export = |title: &str| {
        let message = json!({"uuid": "m", "sender": "human", "text": "Hives", "files": [{}]});
        json!([{"uuid": "c", "name": title, "chat_messages": [message]}]).to_string()
    };
    assert!(shell.feed("import -", &export("Bees")).err.contains("1  images, audio"));
    let again = shell.feed("import - --json", &export("Beekeeping"));
    assert_eq!(again.out, "{\"imported\":0,\"duplicates\":1}\n");
}

/// An export, with each id replaced by its memory's text, and without the times of recording.
fn portable(shell: &Shell, user: &str) -> Vec<Value> {
    let mut export = shell.ok(&format!("export --user {user}"));
    for memory in shell.json(&format!("export --user {user}")) {
        export = export.replace(&memory["id"].to_string(), &memory["text"].to_string());
    }
    let without_recorded = |line| {
        let mut memory: Value = serde_json::from_str(line).unwrap();
        memory["recorded"].take();
        memory
    };
    export.lines().map(without_recorded).collect()
}

#[test]
fn an_export_imports_back_without_loss_and_only_once() {
    let (from, to) = (Shell::new(), Shell::new());
    from.ok("remember ok --user ana --scope shop --importance 9 --metadata n=1 --speaker Ana");
    from.ok("remember ok --user ana --role assistant --at 2026-04-15");
    from.ok("remember ok --user ana --role assistant --at 2026-04-15");
    let run =
        r#"{"task": "deploy", "inputs": {"to": "prod"}, "outcome": "success", "vector": [0, 1]}"#;
    assert_eq!(from.feed("import - --user ana", run).status, 0);
    let export = from.ok("export --user ana");
    from.write("ana.jsonl", &export);
    to.write("ana.jsonl", &export);

    to.ok("import ana.jsonl");

    assert_eq!(portable(&to, "ana"), portable(&from, "ana"));
    assert_eq!(to.one("import ana.jsonl")["imported"], 0);
    assert_eq!(from.one("import ana.jsonl")["imported"], 0);
    assert_eq!(to.one("import ana.jsonl --into bo")["imported"], export.lines().count());
}

#[test]
fn the_page_holds_one_users_memories_and_erasures() {
    let shell = Shell::new();
    shell.ok("remember walnuts --key k");
    shell.ok("remember hives");
    shell.ok("remember wasps --user bo");
    let receipt = shell.one("forget --key k");
    shell.ok("export -o page.html");
    let page = std::fs::read_to_string(shell.path("page.html")).unwrap();
    assert!(page.starts_with("<!doctype html>") && page.contains(receipt["id"].as_str().unwrap()));
    assert!(page.contains("hives") && !page.contains("walnuts") && !page.contains("wasps"));
}

#[test]
fn facts_that_are_imported_into_another_user_are_about_that_user() {
    let shell = Shell::new();
    shell.ok("fact set city Ghent --user ana");
    shell.ok("fact set city Oslo --subject anabel --user ana");
    shell.ok("remember 'My sister lives in Porto' --user ana");
    shell.ok("consolidate");
    shell.write("ana.jsonl", shell.ok("export --user ana"));

    shell.ok("import ana.jsonl --into bo");

    let mut subjects = shell.column("fact list --user bo", "subject");
    subjects.sort();
    subjects.dedup();
    assert_eq!(subjects, ["anabel", "bo", "bo's sister"]);
    assert_eq!(shell.one("import ana.jsonl --into bo")["imported"], 0);
    shell.ok("fact set city Lima --user bo");
    assert_eq!(
        shell.column("fact list --subject bo --attribute city --user bo", "value"),
        ["Lima"]
    );
}

#[test]
fn each_account_of_an_organizations_export_is_a_user() {
    let conversation = |account: &str| {
        let message = json!({"uuid": account, "sender": "human", "text": "Hives"});
        json!({"uuid": "c", "account": {"uuid": account}, "chat_messages": [message]})
    };
    let shell = Shell::new();
    shell.write("one.json", json!([conversation("a1")]).to_string());
    shell.write("team.json", json!([conversation("a1"), conversation("a2")]).to_string());
    shell.ok("import one.json --user ana");
    assert_eq!(shell.one("import team.json --user ana"), json!({"imported": 2, "duplicates": 0}));
    assert_eq!(shell.ok("users"), "a1\na2\nana\n");
}

#[test]
fn a_transcript_from_another_system_stays_out_of_the_working_folders_project() {
    let shell = Shell::new();
    crate::projects::repository(&shell, ".", Some("acme/blog"));
    let folder = if cfg!(windows) { "/code/shop" } else { r"C:\code\shop" };
    let message = serde_json::json!({"content": "We use pnpm here, not npm"});
    let line = serde_json::json!(
        {"type": "user", "uuid": "a", "sessionId": "a", "cwd": folder, "message": message}
    );
    shell.write("a.jsonl", line.to_string());

    shell.ok("import a.jsonl --by-project");

    assert_eq!(shell.column("project list", "name"), [folder]);
}

#[test]
fn transcripts_go_to_their_projects_though_one_is_cut_off() {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("in")).unwrap();
    for (name, tool, end) in [("shop", "pnpm", ""), ("blog", "yarn", r#"{"type": "user", "me"#)] {
        let message = format!(r#"{{"content": "We use {tool} here, not npm"}}"#);
        let ids = format!(r#""uuid": "{name}", "sessionId": "{name}", "cwd": "/code/{name}""#);
        let line = format!(r#"{{"type": "user", {ids}, "message": {message}}}"#);
        shell.write(&format!("in/{name}.jsonl"), format!("{line}\n{end}"));
    }

    let ran = shell.run("import in --by-project");

    assert!(ran.err.contains("warning: in/blog.jsonl line 2 is cut off"), "{ran:?}");
    assert_eq!(shell.column("fact list --scope /code/shop", "value"), ["pnpm"]);
    assert_eq!(shell.column("fact list --scope /code/blog", "value"), ["yarn"]);
    assert!(shell.run("import in --scope other").err.contains("2 records stored before"));
}
