//! `mnemolog verify`

use std::path::{Path, PathBuf};

use mnemolog::{Anchor, ErrorKind, Finding, Report};
use mnemolog_calls::{Session, Verify, VerifyReceipt};
use serde_json::{Value, json};

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::output::count;
use crate::{arguments, progress};

const EXAMPLES: &str = "\
Examples:
  mnemolog verify
  mnemolog verify --anchor anchor.json
  mnemolog verify --receipt receipts.jsonl";

/// Check the whole store: chains, bodies, tombstones, index files and erasures
///
/// The exit status is 1 if anything is damaged. Other processes can go on writing meanwhile.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also check that every log has only grown since `anchor` printed this file
    #[arg(long, value_name = "FILE")]
    anchor: Option<PathBuf>,
    /// Check only that an erasure was carried out: its receipt's id, or a file of receipts as JSON
    #[arg(long, value_name = "ID|FILE", conflicts_with = "anchor")]
    receipt: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result {
    let store = app.store_to_audit()?;
    let spinner = progress::spinner("Verifying");
    let report = match (args.anchor, args.receipt) {
        (Some(path), _) => store.call(Verify { anchor: Some(read_anchor(&path)?) })?,
        (_, Some(receipt)) => verify_receipts(&store, &receipt)?,
        _ => store.call(Verify::default())?,
    };
    drop(spinner);
    let shown = show(&report, app).and_then(|()| app.out.flush());
    if report.is_intact() {
        return shown;
    }
    // Whether or not anyone still reads the output, the status must tell.
    let failure = Failure::failed("the store is damaged");
    Err(failure
        .advise("`restore` a backup, `salvage` what can be read, or `forget` the damaged user"))
}

fn show(report: &Report, app: &App) -> Result {
    let Report { users, records, erasures, .. } = *report;
    for finding in &report.findings {
        app.out.one(finding, describe)?;
    }
    let damage = report.findings.iter().filter(|finding| finding.damage).count();
    let totals = json!({ "intact": damage == 0, "damage": damage, "users": users, "records": records, "erasures": erasures });
    app.out.one(&totals, |_| {
        let verdict = if damage == 0 { "Intact" } else { "Damaged" };
        format!(
            "{verdict}: checked {}, {} and {}",
            count(users, "user"),
            count(records, "record"),
            count(erasures, "erasure")
        )
    })
}

fn describe(finding: &Finding) -> String {
    let whose = match (&finding.user, &finding.log) {
        (Some(user), _) => format!("user {user}: "),
        (None, Some(log)) => format!("log {log}: "),
        (None, None) => String::new(),
    };
    format!("{}: {whose}{}", if finding.damage { "damage" } else { "note" }, finding.message)
}

/// The values of a file, of which there is at least one.
fn read<T>(path: &Path, what: &str, parse: impl Fn(Value) -> Option<T>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    mnemolog_formats::read_json(&path.to_string_lossy(), arguments::reader(path)?, &mut |value| {
        values.push(parse(value).ok_or(format!("this is not {what}"))?);
        Ok(())
    })?;
    if values.is_empty() {
        return Err(Failure::wrong_input(format!("{} is empty", path.display())));
    }
    Ok(values)
}

fn read_anchor(path: &Path) -> Result<Anchor> {
    match <[Anchor; 1]>::try_from(read(path, "an anchor", |value| {
        serde_json::from_value(value).ok()
    })?) {
        Ok([anchor]) => Ok(anchor),
        Err(_) => {
            Err(Failure::wrong_input(format!("{} holds more than one anchor", path.display())))
        }
    }
}

fn verify_receipts(store: &Session, receipt: &str) -> Result<Report> {
    let path = Path::new(receipt);
    let ids = match receipt.chars().all(|c| c.is_ascii_hexdigit()) && !path.exists() {
        true => vec![receipt.to_owned()],
        false => read(path, "a receipt", |value| value["id"].as_str().map(String::from))?,
    };
    let mut all = Report::default();
    for id in ids {
        let verified = store.call(VerifyReceipt { receipt: id.clone() });
        let report = verified.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::failed(format!("the ledger has no receipt {id}")),
            _ => error.into(),
        })?;
        all.findings.extend(report.findings);
        all.users += report.users;
        all.records += report.records;
        all.erasures += report.erasures;
    }
    Ok(all)
}
