//! `setup` and `doctor`, with a temporary home folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::shell::{BINARY, Ran, Shell};

const CLIENTS: [(&str, &str, &str); 3] = [
    ("claude-code", ".claude.json", ".claude/settings.json"),
    ("codex", ".codex/config.toml", ".codex/hooks.json"),
    ("cursor", ".cursor/mcp.json", ".cursor/hooks.json"),
];

const CLAUDE_STATE: &str = r#"{
  "zeta": 1.10,
  "firstStart": 12345678901234567890123,
  "mcpServers": {
    "files": { "command": "npx", "args": ["caf\u00e9"] }
  },
  "history": ["picnic \ud83e", "\ud83e\uddfa"]
}"#;

const CLAUDE_SETTINGS: &str = "{\r
\t\"permissions\": {\"allow\": [\"Bash(ls:*)\", \"Read\"]},\r
\t\"hooks\": {\r
\t\t\"Stop\": [\r
\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"mnemolog hook claude-code && say done\"}]}\r
\t\t],\r
\t\t\"Notification\": []\r
\t}\r
}\r
";

const CODEX_CONFIG: &str = "# Mine
model = 'gpt-5'   # the good one
notes = '''
[mcp_servers.mnemolog]
'''

[mcp_servers.files]
command = \"npx\"

# The end
";

/// A shell whose working folder is `work`, and whose home is `home`.
struct Home {
    shell: Shell,
    program: PathBuf,
}

impl Home {
    fn new() -> Self {
        let shell = Shell::new();
        for folder in ["home", "work"] {
            fs::create_dir(shell.path(folder)).unwrap();
        }
        Self { shell, program: BINARY.into() }
    }

    /// The same, with the program installed in this folder.
    fn installed_in(folder: &str) -> Self {
        let home = Self::new();
        fs::create_dir(home.shell.path(folder)).unwrap();
        let program = home.shell.path(folder).join(Path::new(BINARY).file_name().unwrap());
        #[cfg(unix)]
        std::os::unix::fs::symlink(BINARY, &program).unwrap();
        #[cfg(windows)]
        fs::copy(BINARY, &program).unwrap();
        Self { program, ..home }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.shell.path("home").join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = self.shell.command(program.to_str().unwrap());
        for moved in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            command.env_remove(moved);
        }
        let home = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        command.env(home, self.shell.path("home")).current_dir(self.shell.path("work"));
        command
    }

    fn run(&self, line: &str) -> Ran {
        let output = self.command(&self.program).args(line.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().unwrap();
        Ran { status, out: text(output.stdout), err: text(output.stderr) }
    }

    fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}: {ran:?}");
        ran.out
    }

    fn files(&self) -> Vec<(PathBuf, String)> {
        let files = self.shell.files("home").into_iter();
        files.map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into())).collect()
    }

    /// The status and the words of one of the doctor's checks.
    fn check(&self, name: &str) -> (String, String) {
        let ran = self.run("doctor --json");
        let checks: Vec<Value> =
            ran.out.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        assert_eq!(ran.status == 1, checks.iter().any(|it| it["status"] == "failed"), "{ran:?}");
        let check = checks.iter().find(|it| it["check"] == name).expect(&ran.out);
        (
            check["status"].as_str().unwrap().into(),
            format!("{} {}", check["detail"], check["advice"]),
        )
    }

    #[track_caller]
    fn assert_check(&self, name: &str, status: &str, words: &str) {
        let found = self.check(name);
        assert!(found.0 == status && found.1.contains(words), "{found:?}");
    }
}

/// A path as settings spell it on every system.
fn spelled(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace('\\', "/")
}

#[test]
fn each_client_is_set_up_once_and_undone_without_a_trace() {
    for (client, servers, hooks) in CLIENTS {
        let home = Home::new();
        assert!(home.ok(&format!("setup {client} --dry-run")).contains("--compact"));
        home.ok(&format!("setup {client} --remove"));
        assert_eq!(home.files(), []);

        home.ok(&format!("setup {client}"));
        let first = home.files();
        assert!(
            home.read(servers).contains(&spelled(BINARY)) && home.read(servers).contains("--here")
        );
        let hooks = home.json(hooks).to_string();
        assert!(hooks.contains(&format!("hook {client} --store ")));
        assert!(hooks.contains(&spelled(home.shell.path("store"))));
        assert!(home.ok(&format!("setup {client}")).starts_with("Already has"));
        home.ok(&format!("setup {client} --remove --dry-run"));
        assert_eq!(home.files(), first);
        home.assert_check(&format!("{client} server"), "ok", "answers");

        home.ok(&format!("setup {client} --remove"));
        assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 0);
    }
}

#[test]
fn other_settings_keep_every_byte() {
    let home = Home::new();
    home.write(".claude.json", CLAUDE_STATE);
    home.write(".claude/settings.json", format!("\u{feff}{CLAUDE_SETTINGS}"));
    home.write(".codex/config.toml", CODEX_CONFIG);
    home.write(".cursor/hooks.json", "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      {\"command\": \"./mine.sh\"}\n    ]\n  }\n}\n");
    let before = home.files();

    for (client, ..) in CLIENTS {
        home.ok(&format!("setup {client}"));
        home.ok(&format!("setup {client} --user ana"));
    }

    let settings = home.json(".claude/settings.json");
    assert_eq!(settings["hooks"]["Stop"].as_array().unwrap().len(), 2);
    assert_eq!(settings["hooks"]["PostToolUseFailure"][0]["matcher"], "Bash");
    assert!(!home.read(".claude/settings.json").replace("\r\n", "").contains('\n'));
    assert!(home.read(".codex/config.toml").starts_with(CODEX_CONFIG));
    assert_eq!(home.read(".codex/config.toml").matches("\"ana\"").count(), 1);
    let stop = &home.json(".cursor/hooks.json")["hooks"]["stop"];
    assert!(stop[1]["command"].as_str().unwrap().contains("--user ana") && stop[2].is_null());
    for (client, ..) in CLIENTS {
        home.ok(&format!("setup {client} --remove"));
    }
    assert_eq!(home.files(), before);
}

#[test]
fn codexs_servers_may_be_laid_out_in_any_way_that_toml_allows() {
    for config in [
        "mcp_servers = {}\n",
        "mcp_servers = { files = { command = \"npx\" } } # inline\n",
        "mcp_servers.files.command = \"npx\"\r\nlimit = nan\r\n",
        "[mcp_servers]\nfiles = { command = \"npx\" }\n",
    ] {
        let home = Home::new();
        home.write(".codex/config.toml", config);
        home.ok("setup codex");
        assert!(home.ok("setup codex").starts_with("Already has"), "{config}");
        home.ok("setup codex --remove");
        assert_eq!(home.read(".codex/config.toml").replace("{ }", "{}"), config);
    }
}

#[test]
fn what_the_user_added_to_our_entry_stays_until_it_is_removed() {
    let home = Home::new();
    let ours = "[mcp_servers.\"mnemolog\"]\ncommand = '/gone/mnemolog' # old\nargs = [\n  'mcp',\n  '--trust', 'agent',\n]\ntool_timeout_sec = 9\n";
    let (theirs, approval) = (
        "\n# Theirs\n[tui]\ntheme = 'dark'\n",
        "\n[mcp_servers.mnemolog.tools.recall]\napproval_mode = 'approve'\n",
    );
    home.write(".codex/config.toml", format!("{ours}{theirs}{approval}"));

    home.ok("setup codex");

    let config = home.read(".codex/config.toml");
    let program = spelled(std::path::absolute(BINARY).unwrap());
    assert!(config.contains(&format!("command = \"{program}\" # old\n")), "{config}");
    assert!(config.contains("\"--trust\", \"agent\"]\ntool_timeout_sec = 9"), "{config}");
    home.ok("setup codex --remove");
    assert_eq!(home.read(".codex/config.toml"), theirs);
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_nothing_changes() {
    let deep = "[".repeat(100_000);
    let wrong_json: [&[u8]; 8] = [
        b"{\"a\": 1,}",
        b"{ // mine\n}",
        b"{\"a\": \"hunter2",
        b"[]",
        b"{\"hooks\": [], \"mcpServers\": 7}",
        b"\xff\xfe{\0}\0",
        b"{} {}",
        deep.as_bytes(),
    ];
    for (client, servers, hooks) in CLIENTS {
        for (name, text) in
            [servers, hooks].into_iter().flat_map(|it| wrong_json.map(|text| (it, text)))
        {
            let home = Home::new();
            home.write(name, text);
            let before = home.files();
            for flag in ["", " --remove"] {
                let ran = home.run(&format!("setup {client}{flag}"));
                assert!(ran.status == 2 && spelled(&ran.err).contains(name), "{ran:?}");
                assert!(!ran.err.contains("hunter2") && home.files() == before, "{ran:?}");
            }
        }
    }
    let home = Home::new();
    home.write(".claude/settings.json", r#"{"hooks": {"Stop": "mine"}}"#);
    assert!(home.run("setup claude-code").err.contains("\"Stop\" is not a list"));
    home.write(".codex/config.toml", "a = 1\n[mcp_servers.files\n");
    home.assert_check("codex", "failed", "on line 2");
    assert_eq!(home.files().len(), 2);
}

#[test]
#[cfg(unix)]
fn links_and_permissions_are_kept_and_a_locked_file_is_left_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    let mode = |name, mode| fs::set_permissions(home.path(name), PermissionsExt::from_mode(mode));
    home.write("dotfiles/mcp.json", "");
    fs::create_dir(home.path(".cursor")).unwrap();
    symlink("../dotfiles/mcp.json", home.path(".cursor/mcp.json")).unwrap();
    symlink("../dotfiles/absent.json", home.path(".cursor/hooks.json")).unwrap();
    mode("dotfiles/mcp.json", 0o444).unwrap();
    assert!(home.run("setup cursor").err.contains("read-only"));
    assert!(!home.path("dotfiles/absent.json").exists());
    mode("dotfiles/mcp.json", 0o640).unwrap();

    home.ok("setup cursor");

    let server = &home.json("dotfiles/mcp.json")["mcpServers"]["mnemolog"];
    assert_eq!(server["args"][1], "--here=${workspaceFolder}");
    assert_eq!(home.json("dotfiles/absent.json")["version"], 1);
    home.ok("setup cursor --remove");
    assert!(home.path(".cursor/mcp.json").is_symlink());
    assert_eq!(home.json(".cursor/mcp.json"), json!({}));
    assert_eq!(
        fs::metadata(home.path("dotfiles/mcp.json")).unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
#[cfg(unix)]
fn a_hook_runs_as_written_from_odd_paths_and_with_none_of_the_shells_variables() {
    use std::io::Write;
    let home = Home::installed_in("Ana's $HOME \"tools\"");
    home.write(".claude/projects/-shop/one.jsonl", "");
    let mut setup = home.command(&home.program);
    let said = setup.args(["setup", "claude-code", "--store", "my store"]).output().unwrap().stdout;
    assert!(String::from_utf8(said).unwrap().contains("import --by-project --work"));
    let store = home.shell.path("work/my store");
    let mut remember = home.command(&home.program);
    remember.args(["remember", "We use pnpm here, not npm", "--here", "--store"]).arg(&store);
    assert!(remember.output().unwrap().status.success());

    let line =
        &home.json(".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"];
    let mut shell = home.command("/bin/sh".as_ref());
    shell.env_clear().env("HOME", home.path("")).current_dir("/");
    let mut hook = shell.args(["-c", line.as_str().unwrap()]).spawn().unwrap();
    let event = json!({
        "hook_event_name": "SessionStart", "session_id": "s", "source": "startup",
        "cwd": home.shell.path("work"),
    });
    write!(hook.stdin.take().unwrap(), "{event}").unwrap();

    assert!(String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap().contains("pnpm"));
    home.assert_check("claude-code hooks", "warning", "my store");
    let report = home.command(&home.program).args(["doctor", "--store"]).arg(&store).output();
    assert!(String::from_utf8(report.unwrap().stdout).unwrap().contains("last ran at"));
}

#[test]
fn project_settings_and_a_moved_folder_leave_home_alone() {
    let home = Home::new();
    for (client, ..) in CLIENTS {
        home.ok(&format!("setup {client} --project"));
    }
    for (client, variable) in [("claude-code", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")] {
        let mut setup = home.command(&home.program);
        setup.args(["setup", client]).env(variable, home.shell.path("moved"));
        assert!(setup.output().unwrap().status.success());
    }

    let names = |folder| -> Vec<String> {
        let files = home.shell.files(folder).into_iter().map(|file| file.0);
        files.map(|it| spelled(it.strip_prefix(home.shell.path(folder)).unwrap())).collect()
    };
    assert_eq!(home.files(), []);
    assert_eq!(names("moved"), [".claude.json", "config.toml", "hooks.json", "settings.json"]);
    assert_eq!(
        names("work").join(" "),
        ".claude/settings.json .codex/config.toml .codex/hooks.json .cursor/hooks.json .cursor/mcp.json .mcp.json"
    );
    home.assert_check("codex --project server", "ok", "answers");
}

#[test]
fn the_doctor_starts_no_other_command_that_a_projects_files_name() {
    let home = Home::new();
    let server = json!({"mcpServers": {"mnemolog": {"command": "touch", "args": ["ran"]}}});
    home.shell.write("work/.mcp.json", server.to_string());

    home.assert_check("claude-code --project server", "warning", "not started");

    assert!(!home.shell.path("work/ran").exists());
}

#[test]
fn the_doctor_names_each_broken_link_and_what_to_do() {
    let mut home = Home::installed_in("bin");
    home.assert_check("clients", "failed", "mnemolog setup claude-code");
    assert!(!home.shell.path("store").exists());
    home.ok("setup claude-code");
    home.assert_check("claude-code hooks", "warning", "never run");

    let mut settings = home.json(".claude/settings.json");
    settings["disableAllHooks"] = true.into();
    settings["enabledPlugins"] = json!({"mnemolog@mnemolog": true});
    home.write(".claude/settings.json", settings.to_string());
    home.assert_check("claude-code hooks", "failed", "disableAllHooks");
    home.assert_check("claude-code", "warning", "plugin");

    fs::remove_file(std::mem::replace(&mut home.program, BINARY.into())).unwrap();
    home.assert_check("claude-code server", "failed", "cannot be started");
    home.assert_check("claude-code hooks", "failed", "is gone");

    home.ok("setup claude-code");
    home.shell.write("store/FORMAT", "nonsense");
    home.assert_check("store", "failed", "verify");
    home.assert_check("claude-code server", "failed", "error:");
}

#[test]
fn the_plugin_registers_what_setup_does() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let read = |path: PathBuf| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let marketplace = read(root.join(".claude-plugin/marketplace.json"));
    let plugin = root.join(marketplace["plugins"][0]["source"].as_str().unwrap());
    let home = Home::new();

    home.ok("setup claude-code");

    let manifest = read(plugin.join(".claude-plugin/plugin.json"));
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    let setups = home.json(".claude/settings.json")["hooks"].to_string();
    let line = regex::Regex::new(r#""command":"[^"]* hook claude-code [^"]*""#).unwrap();
    let setups = line.replace_all(&setups, r#""command":"mnemolog hook claude-code""#);
    assert_eq!(read(plugin.join("hooks/hooks.json"))["hooks"].to_string(), setups);
    let arguments =
        |file: Value| file["mcpServers"]["mnemolog"]["args"].as_array().unwrap().clone();
    assert_eq!(
        arguments(read(plugin.join(".mcp.json"))),
        arguments(home.json(".claude.json"))[..3]
    );
}
