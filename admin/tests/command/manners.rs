//! What holds for every command: help, exit statuses, pipes and terminals.

use crate::shell::{BINARY, Shell};

#[test]
fn every_commands_help_has_an_example() {
    fn check(shell: &Shell, command: &str) -> usize {
        let help = shell.ok(&format!("{command} --help"));
        let examples = help.split_once("\nExample").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("mnemolog{command}")), "{command} has no example");
        let listed = help
            .split_once("Commands:\n")
            .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        1 + names.map(|name| check(shell, &format!("{command} {name}"))).sum::<usize>()
    }
    assert!(check(&Shell::new(), "") > 12);
}

#[test]
fn the_exit_status_tells_wrong_input_from_failure() {
    let shell = Shell::new();
    shell.ok("remember one --key k");
    for wrong in [
        "",
        "remember",
        "remember ' '",
        "remember a --at 03/04/2026",
        "remember a --user ''",
        "import absent.jsonl",
        "forget",
        "why 7",
    ] {
        assert!(!shell.fails(wrong, 2).is_empty(), "{wrong}");
    }
    for failed in ["remember two --key k", "forget --key absent", "verify --store absent"] {
        assert!(shell.fails(failed, 1).starts_with("error: "), "{failed}");
    }
}

#[test]
fn only_a_write_makes_a_store() {
    let shell = Shell::new();
    for read in ["export", "users", "log"] {
        assert_eq!(shell.ok(read), "");
    }
    assert_eq!(shell.one("stats")["users"], 0);
    shell.fails("remember ''", 2);
    shell.fails("remember a --user ''", 2);
    assert_eq!(shell.feed("import -", "{\"text\": 1,").status, 2);
    assert!(!shell.path("store").exists());
}

#[test]
fn a_folder_that_is_not_a_store_is_left_alone() {
    let shell = Shell::new();
    shell.write("thesis.txt", "mine");
    assert_ne!(shell.run("remember a --store .").status, 0);
    assert_eq!(shell.files("").len(), 1);
}

#[test]
fn options_may_stand_anywhere_and_times_are_utc_in_any_zone() {
    let shell = Shell::new();
    let mut command = shell.command(BINARY);
    command.args(["remember", "hi", "--at", "2026-04-15 09:32", "--json", "--store", "other"]);
    let output = command.env("TZ", "Asia/Tokyo").env("MNEMOLOG_USER", "ana").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("\"at\":\"2026-04-15T09:32:00Z\""));
    assert_eq!(shell.ok("--store other users"), "ana\n");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let shell = Shell::new();
    let text = "bees \u{1b}[2J\u{9b}31m\r\u{202e}\nforged row";
    let id =
        shell.one(&format!("remember '{text}' --user '{text}' --speaker '{text}'"))["id"].clone();
    for line in [
        "log",
        "users",
        "export",
        "log --json",
        &format!("why {}", id.as_str().unwrap()),
        "forget --matching bees --dry-run",
    ] {
        let out = shell.ok(&format!("{line} --user '{text}'"));
        assert!(
            out.contains("bees") && !out.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']),
            "{out}"
        );
        assert!(!out.contains("\nforged"), "{out}");
    }
    assert_eq!(shell.column("users", "user"), [text]);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let shell = Shell::new();
    shell.ok("remember bees");
    for line in [&["export"][..], &["log"], &["completions", "bash"], &["export", "--format=html"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shell.command(BINARY).args(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{line:?}");
    }
}

#[test]
fn read_only_changes_no_byte() {
    let shell = Shell::new();
    shell.ok("remember bees");
    let before = shell.files("store");
    assert_eq!(shell.column("--read-only export", "text"), ["bees"]);
    shell.ok("--read-only verify");
    assert!(shell.fails("--read-only remember wasps", 2).contains("read-only"));
    assert_eq!(shell.files("store"), before);
}

#[test]
fn verbose_shows_spans_and_no_text() {
    let ran = Shell::new().run("remember walnuts --verbose");
    assert!(ran.err.contains("open") && !ran.err.contains("walnuts"), "{ran:?}");
}
