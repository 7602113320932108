//! `--here` and `project`, in folders that look as git leaves them.

use std::fs;

use crate::shell::Shell;

/// Makes a repository with a subfolder `src`, and gives its path.
pub fn repository(shell: &Shell, folder: &str, remote: Option<&str>) -> String {
    for made in [".git", "src"] {
        fs::create_dir_all(shell.path(folder).join(made)).unwrap();
    }
    shell.write(&format!("{folder}/.git/HEAD"), "ref: refs/heads/main\n");
    let config = remote.map(|it| format!("[remote \"origin\"]\n\turl = git@github.com:{it}.git\n"));
    shell.write(&format!("{folder}/.git/config"), config.unwrap_or_default());
    shell.path(folder).canonicalize().unwrap().to_str().unwrap().trim_start_matches(r"\\?\").into()
}

fn notes_seen(shell: &Shell, options: &str) -> Vec<String> {
    shell.column(&format!("note list {options}"), "name")
}

#[test]
fn a_folder_takes_in_the_scopes_that_were_made_from_its_path_or_name() {
    let shell = Shell::new();
    let shop = repository(&shell, "shop", Some("acme/shop"));
    repository(&shell, "second checkout", Some("acme/shop"));
    let blog = repository(&shell, "blog", Some("acme/blog"));
    for (note, scope) in [("a", &*shop), ("b", &format!("{shop}/src")), ("c", "shop"), ("d", &blog)]
    {
        shell.ok(&format!("note set {note} text --scope '{scope}'"));
    }

    shell.ok("note set e text --here=shop/src");

    for options in ["'--here=second checkout'", "--scope shop", &format!("--scope '{shop}'")] {
        assert_eq!(notes_seen(&shell, options), ["a", "b", "c", "e"]);
    }
    assert_eq!(notes_seen(&shell, "--here=blog"), ["d"]);
    assert_eq!(shell.column("export --scope shop", "kind").len(), 7, "4 notes and 3 aliases");
    let names = shell.column("project list", "name");
    assert_eq!(names, ["github.com/acme/blog", "github.com/acme/shop"]);
}

#[test]
fn a_repository_keeps_its_memories_and_name_when_it_is_moved_and_published() {
    let shell = Shell::new();
    repository(&shell, "draft", None);
    shell.ok("note set a text --here=draft");
    assert!(shell.fails("project rename draft ./Shop", 2).contains("is a folder"));
    shell.ok("project rename draft Shop");

    fs::rename(shell.path("draft"), shell.path("shop")).unwrap();
    assert_eq!(notes_seen(&shell, "--here=shop"), ["a"]);
    repository(&shell, "shop", Some("acme/shop"));
    assert_eq!(notes_seen(&shell, "--here=shop"), ["a"]);
    assert_eq!(shell.column("project list", "name"), ["Shop"]);

    repository(&shell, "shop", Some("rival/store"));
    assert!(notes_seen(&shell, "--here=shop").is_empty(), "another repository at the same path");
}

#[test]
fn a_scope_that_only_shared_a_name_can_be_split_off_for_good() {
    let shell = Shell::new();
    repository(&shell, "code/health", Some("acme/health"));
    shell.ok("note set pills text --scope health");
    shell.ok("note set plan text --here=code/health");

    shell.ok("project split health");

    assert_eq!(notes_seen(&shell, "--here=code/health"), ["plan"]);
    assert_eq!(notes_seen(&shell, "--scope health"), ["pills"]);
}

#[test]
fn a_project_is_merged_into_a_folders_and_erased_with_a_receipt() {
    let shell = Shell::new();
    repository(&shell, "web", Some("acme/web"));
    shell.ok("remember 'The cart is slow' --scope github.com/acme/quince");
    shell.ok("remember 'The feed is fine' --scope blog");
    assert!(shell.fails("project merge github.com/acme/quince wbe", 1).contains("no project"));

    shell.ok("project merge github.com/acme/quince web");

    assert_eq!(shell.column("recall cart --here=web", "scope"), ["github.com/acme/web"]);
    for shown in ["log", "replay --until 2999-01-01", "export"] {
        let shown = shell.ok(&format!("{shown} --scope github.com/acme/quince"));
        assert!(shown.contains("The cart") && !shown.contains("The feed"), "{shown}");
    }
    assert!(shell.ok("project erase web --dry-run").contains("The cart is slow"));
    assert!(shell.store_holds("quince"));
    shell.write("receipt.json", shell.ok("project erase web --yes --json"));
    shell.ok("verify --receipt receipt.json");
    assert!(!shell.store_holds("quince") && !shell.store_holds("The cart"));
    assert_eq!(shell.column("project list", "name"), ["blog"]);
}

#[test]
fn here_refuses_a_missing_folder_and_a_second_scope() {
    let shell = Shell::new();
    assert!(shell.fails("recall a --here=absent", 2).contains("no folder absent"));
    assert!(shell.fails("--scope a recall a --here", 2).contains("pass one"));
    let unexpanded = shell.one("remember a --here=${workspaceFolder}");
    assert_eq!(unexpanded["scope"], shell.one("project show")["name"]);
}
