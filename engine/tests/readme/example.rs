use mnemolog::{Context, Episode, Forget, Query, Store};

fn main() -> mnemolog::Result<()> {
    let store = Store::open("memory")?; // starts the compaction thread
    let ana = store.user("ana")?;
    let said = ana.remember(Episode::user("We use pnpm here, not npm").session("monday"))?;

    let hits = ana.recall(Query::new("which package manager?").limit(5))?;
    assert!(hits[0].memory.text.contains("pnpm"));
    let prompt = ana.context(Context::new("install the deps").budget(800))?;
    assert!(prompt.text.contains("pnpm"));

    assert!(ana.forget(Forget::memory(said))?.purged);
    Ok(())
}
