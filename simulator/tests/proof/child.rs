//! Real child processes. A child runs the same test as its parent, and `role` tells them apart.

use std::process::{Child, Command};
use std::{env, thread};

const ROLE: &str = "MNEMOLOG_TEST_ROLE";

/// What the parent asked this process to do, if it is a child.
pub fn role() -> Option<String> {
    env::var(ROLE).ok()
}

/// A command that runs the calling test in a new process.
pub fn command(role: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    run_this_test(&mut command, role);
    command
}

fn run_this_test(command: &mut Command, role: &str) {
    let test = thread::current().name().unwrap().to_owned();
    command.args([&test, "--exact", "--include-ignored", "--nocapture", "--quiet"]).env(ROLE, role);
}

/// Runs the body of the calling test in a process with this `ulimit`, such as `-n 256`.
#[cfg(target_os = "linux")]
pub fn with_ulimit(limit: &str, body: impl FnOnce()) {
    if role().is_some() {
        return body();
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {limit} && exec \"$0\" \"$@\"")]);
    run_this_test(shell.arg(env::current_exe().unwrap()), "confined");
    let output = shell.stderr(std::process::Stdio::inherit()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && printed.contains("1 passed"),
        "{}\n{printed}",
        output.status
    );
}

/// A child that does not outlive a failed test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
