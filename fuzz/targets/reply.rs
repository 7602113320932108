//! Any reply of a chat model, to each thing that it is asked.
#![no_main]

use mnemolog::models::{ChatModel, ChatRequest, ModelError};
use mnemolog::{Drift, Episode, ErrorKind, Fact, Forget, Rule};

struct Scripted(String);

impl ChatModel for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn complete(&self, _request: &ChatRequest) -> Result<String, ModelError> {
        Ok(self.0.clone())
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let reply = Scripted(String::from_utf8_lossy(data).into());
    let store = mnemolog_fuzz::store(|builder| builder.chat_model(reply));
    let mut policy = store.policy().unwrap();
    (policy.built_in, policy.reflect_at) = (false, 5);
    store.set_policy(policy).unwrap();
    let user = store.user("ana").unwrap();
    user.set_fact(Fact::new("city", "Oslo")).unwrap();
    user.set_rule(Rule::new("style", "Never mention the city")).unwrap();
    let turns = [Episode::user("I left Oslo for Lima"), Episode::assistant("Lima is a fine city")];
    user.remember_all(turns.map(|turn| turn.session("monday"))).unwrap();

    for error in
        [user.consolidate().err(), user.check_drift(Drift::sessions(1)).err()].into_iter().flatten()
    {
        assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
    }

    // Erasing the turns that the model saw must erase whatever it made.
    user.forget(Forget::session("monday")).unwrap();
    assert_eq!(user.export().map(Result::unwrap).count(), 2);
});
