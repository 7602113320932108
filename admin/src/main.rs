//! The `mnemolog` command.

fn main() -> std::process::ExitCode {
    mnemolog_admin::run(std::env::args_os()).into()
}
