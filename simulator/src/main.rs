//! Runs a range of seeds, or shows the shortest form of one that fails.

use std::process::ExitCode;

use mnemolog_simulator::{Script, Tally};

const USAGE: &str = "\
usage: simulate FROM..TO   run these seeds, and list those that fail
       simulate SEED       run one, and if it fails, print the fewest steps that still do";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let passed = match arguments.as_slice() {
        [seeds] => match seeds.split_once("..") {
            Some((from, to)) => from.parse().ok().zip(to.parse().ok()).and_then(run_range),
            None => seeds.parse().ok().map(replay),
        },
        _ => None,
    };
    match passed {
        Some(passed) => ExitCode::from(u8::from(!passed)),
        None => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

/// `None` if the range is empty.
fn run_range((from, to): (u64, u64)) -> Option<bool> {
    let count = to.checked_sub(from).filter(|&count| count > 0)?;
    let (mut total, mut failed) = (Tally::default(), 0);
    for seed in from..to {
        match Script::from_seed(seed).run() {
            Ok(tally) => total.merge(&tally),
            Err(failure) => {
                failed += 1;
                println!("seed {seed}: {:.200}", failure.violation.0);
            }
        }
        if (seed - from + 1) % 5000 == 0 {
            eprintln!("{} of {count}", seed - from + 1);
        }
    }
    println!("{total}{failed} of {count} seeds failed");
    Some(failed == 0)
}

fn replay(seed: u64) -> bool {
    let script = Script::from_seed(seed);
    match script.run() {
        Ok(tally) => println!("{tally}seed {seed} passes"),
        Err(failure) => {
            println!("{}", script.shrink().run().err().unwrap_or(failure));
            return false;
        }
    }
    true
}
