//! Which project a folder belongs to, in repositories that git itself makes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mnemolog_formats::project::{of_folder, track_moves};
use tempfile::TempDir;

struct Disk(TempDir);

impl Disk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        crate::real_path(self.0.path()).join(name)
    }

    fn git(&self, folder: &str, args: &[&str]) {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
        for setting in ["user.name=Ana", "user.email=ana@example.com", "protocol.file.allow=always"]
        {
            git.args(["-c", setting]);
        }
        let output = git.args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn repository(&self, folder: &str, remote: Option<&str>) {
        self.git(folder, &["init"]);
        self.git(folder, &["commit", "--allow-empty", "-m", "Start"]);
        remote.inspect(|url| self.git(folder, &["remote", "add", "origin", url]));
    }

    fn project(&self, folder: &str) -> String {
        of_folder(&self.path(folder))
    }
}

#[test]
fn every_way_to_clone_a_repository_gives_one_name_with_no_credentials() {
    let disk = Disk::new();
    disk.repository("shop", Some("unset"));
    let shop = [
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://github.com/Acme/Shop/",
        "https://ana:hunter2@www.github.com/acme/shop.git",
        "https://ana:p@ss/w#r;d@github.com:8443/acme/shop.git",
        "https://github.com/acme/shop.git?access_token=hunter2",
    ];
    let azure =
        ["git@ssh.dev.azure.com:v3/acme/web/shop", "https://acme@dev.azure.com/acme/web/_git/shop"];
    let bitbucket =
        ["ssh://git@git.acme.io:7999/web/shop.git", "https://git.acme.io/scm/web/shop.git"];
    for (name, urls) in [
        ("github.com/acme/shop", &shop[..]),
        ("dev.azure.com/acme/web/shop", &azure),
        ("git.acme.io/web/shop", &bitbucket),
    ] {
        for url in urls {
            disk.git("shop", &["remote", "set-url", "origin", url]);
            assert_eq!(disk.project("shop"), name, "{url}");
        }
    }
}

#[test]
fn origin_names_the_project_or_else_the_first_remote() {
    let disk = Disk::new();
    disk.repository("shop", None);
    disk.git("shop", &["remote", "add", "upstream", "https://github.com/acme/shop"]);
    assert_eq!(disk.project("shop"), "github.com/acme/shop");
    disk.git("shop", &["remote", "add", "origin", "https://github.com/ana/shop"]);
    assert_eq!(disk.project("shop"), "github.com/ana/shop");
}

#[test]
fn subfolders_worktrees_and_local_clones_are_one_project() {
    for remote in [Some("git@github.com:acme/shop.git"), None] {
        let disk = Disk::new();
        disk.repository("my shop", remote);
        fs::create_dir_all(disk.path("my shop/web/src")).unwrap();
        disk.git("my shop", &["worktree", "add", "../fix"]);
        disk.git("", &["clone", "my shop", "copy"]);
        let path = disk.path("my shop");
        let name = remote.map_or(path.to_str().unwrap(), |_| "github.com/acme/shop");
        for folder in ["my shop/", "my shop/web/src", "my shop/gone/since", "fix", "copy"] {
            assert_eq!(disk.project(folder), name, "{folder}");
        }
    }
}

#[test]
fn a_submodule_is_its_own_project() {
    let disk = Disk::new();
    disk.repository("shop", Some("git@github.com:acme/shop.git"));
    disk.repository("theme", None);
    disk.git("shop", &["submodule", "add", disk.path("theme").to_str().unwrap(), "theme"]);
    disk.git("shop/theme", &["remote", "set-url", "origin", "git@github.com:acme/theme.git"]);
    assert_eq!(disk.project("shop/theme"), "github.com/acme/theme");
}

#[test]
fn a_folder_in_no_repository_is_named_by_its_path() {
    let disk = Disk::new();
    fs::create_dir_all(disk.path("notes/.git")).unwrap();
    for folder in ["notes", "notes/gone", "gone/"] {
        assert_eq!(Path::new(&disk.project(folder)), disk.path(folder));
    }
    let deep = "folder/".repeat(200);
    assert!(disk.project(&deep).len() <= 1024);
    assert_ne!(disk.project(&deep), disk.project(&(deep + "more")));
}

#[test]
fn repositories_that_name_each_other_are_one_project() {
    let disk = Disk::new();
    disk.repository("a", Some("../b"));
    disk.repository("b", Some("../a"));
    assert_eq!(disk.project("a"), disk.project("b"));
}

#[test]
fn a_moved_repository_knows_its_former_name() {
    let disk = Disk::new();
    disk.repository("draft", None);
    let before = disk.project("draft");
    assert!(track_moves(&disk.path("draft")).is_empty());
    fs::rename(disk.path("draft"), disk.path("shop")).unwrap();
    for _ in 0..2 {
        assert_eq!(track_moves(&disk.path("shop")), [before.as_str()]);
    }
}
