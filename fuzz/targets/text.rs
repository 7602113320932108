//! Any text, as a message, a query, a document, a time, an id and a schedule.
#![no_main]

use std::hint::black_box;

use mnemolog::{Context, ErrorKind, Forget, Id, Note, Reminder};

const BUDGET: usize = 400;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = &*String::from_utf8_lossy(data);
    black_box((mnemolog::parse_time(text).ok(), text.parse::<Id>().ok()));
    let store = mnemolog_fuzz::store(|builder| builder.token_counter(str::len));
    let user = store.user("ana").unwrap();
    if let Err(error) = user.remind(Reminder::cron(text, "UTC", "Stand up")) {
        assert_eq!(error.kind(), ErrorKind::Invalid);
    }
    if text.trim().is_empty() {
        return;
    }

    let id = user.remember(text).unwrap();
    user.set_document(Note::text("manual", text)).unwrap();
    user.upkeep().unwrap();
    assert_eq!(user.get(id).unwrap().text, text);
    user.recall(text).unwrap();
    assert!(user.context(Context::new(text).budget(BUDGET)).unwrap().text.len() <= BUDGET);

    user.forget(Forget::matching(text)).unwrap();
    assert!(user.export().all(|memory| memory.unwrap().id != id));
});
