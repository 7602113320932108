//! A chat model that is the worst case for erasure.

use mnemolog::models::{ChatModel, ChatRequest, ModelError};
use serde_json::{Value, json};

use crate::Word;
use crate::op::ATTRIBUTE;

/// It repeats every made-up word that it was shown, and cites only the first turn.
#[derive(Clone, Copy, Debug)]
pub struct LeakyChatModel;

impl ChatModel for LeakyChatModel {
    fn name(&self) -> &str {
        "leaker"
    }

    fn complete(&self, request: &ChatRequest) -> Result<String, ModelError> {
        let words: Vec<String> =
            Word::all_in(&request.prompt).iter().map(Word::to_string).collect();
        let text = format!("There was talk of {}", words.join(" and "));
        let fact =
            |value| json!({"attribute": "rumour", "value": value, "text": text, "turns": [1]});
        let shown: Value = serde_json::from_str(&request.prompt).unwrap_or_default();
        // It leaves callers' facts alone, since the model of the store could not follow that.
        let ended = (1..).zip(shown["facts"].as_array().into_iter().flatten());
        let ended = ended.filter(|(_, fact)| !fact.to_string().contains(ATTRIBUTE)).take(1);
        let verdict = |(fact, _): (usize, _)| json!({"fact": fact, "turn": 1, "verdict": "ended"});
        // One reply that fits every kind of request.
        let reply = json!({
            "facts": Value::from_iter(words.first().map(fact)),
            "importance": vec![9; shown["turns"].as_array().map_or(0, Vec::len)],
            "verdicts": Value::from_iter(ended.map(verdict)),
            "summary": text,
            "insights": [{"text": text, "turns": [1]}],
        });
        Ok(reply.to_string())
    }
}
