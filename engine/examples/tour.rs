//! Remembers a conversation, shows what was learned from it, answers a question, erases a memory
//! and verifies the log, all in a temporary store.

use std::error::Error;
use std::thread;
use std::time::Duration;

use mnemolog::models::LocalEmbedder;
use mnemolog::{Episode, Facts, Forget, Query, Store, User};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let model = LocalEmbedder::minilm().on_progress(|done, total| {
        eprint!("\rDownloading the embedding model: {} of {} MB", done >> 20, total >> 20);
        if done == total {
            eprintln!();
        }
    });
    let store = Store::builder()
        .default_embedder(model)
        .on_warning(|warning| eprintln!("warning: {warning}"))
        .open(&folder)?;
    let ana = store.user("ana")?;

    let conversation = [
        ("2026-01-12", Episode::user("I live in Oslo, and I'm allergic to walnuts.")),
        ("2026-01-12", Episode::assistant("Noted. No walnuts, then.")),
        ("2026-03-02", Episode::user("My brother Mark is a software engineer.")),
        ("2026-06-20", Episode::user("Big news: I moved to Lima.")),
        ("2026-06-20", Episode::user("I have a dog named George.")),
    ];
    println!("Remembering a conversation");
    let mut ids = Vec::new();
    for (day, episode) in conversation {
        println!("  {day}  {:9}  {}", episode.role.unwrap_or_default(), episode.text);
        ids.push(ana.remember(episode.session(day).at(format!("{day}T12:00:00Z").parse()?))?);
    }

    wait_for_the_thread(&ana)?;
    println!("\nWhat the compaction thread learned");
    show_facts(&ana)?;

    let question = "What is my sibling's job?";
    println!("\nRecalling \"{question}\"");
    for hit in ana.recall(Query::new(question).limit(2))? {
        println!("  {:.2}  {:7}  {}", hit.score, hit.memory.kind(), hit.memory.text);
    }

    println!("\nForgetting \"{}\"", ana.get(ids[0])?.text);
    let receipt = ana.forget(Forget::memory(ids[0]))?;
    println!("  {}", serde_json::to_string(&receipt)?);
    show_facts(&ana)?;

    let report = store.verify()?;
    if !report.is_intact() {
        return Err(format!("the log is damaged: {:?}", report.findings).into());
    }
    println!("\nVerified {} records and {} erasure: intact", report.records, report.erasures);
    Ok(())
}

fn wait_for_the_thread(user: &User) -> Result<(), Box<dyn Error>> {
    for _ in 0..600 {
        if user.stats()?.pending.consolidate == 0 {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
    Err("the compaction thread did not get to the conversation".into())
}

fn show_facts(user: &User) -> Result<(), Box<dyn Error>> {
    for memory in user.facts(Facts::new().all())? {
        let status = memory.fact().map(|fact| fact.status).unwrap_or_default();
        println!("  {status:10}  {}", memory.text);
        for &source in &memory.sources {
            println!("{:16}from \"{}\"", "", user.get(source)?.text);
        }
    }
    Ok(())
}
