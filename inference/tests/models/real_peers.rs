use mnemolog_inference::{
    ChatModel, ChatRequest, CrossEncoder, Embedder, Endpoint, OpenAiChat, OpenAiEmbedder, Reranker,
};
use serde_json::{Value, json};

use crate::dot;

fn llama() -> Endpoint {
    Endpoint::new(std::env::var("MNEMOLOG_TEST_CHAT_URL").unwrap())
}

#[test]
#[ignore = "needs scripts/with-models"]
fn the_cross_encoder_puts_the_answer_first() {
    let reranker =
        CrossEncoder::from_folder(std::env::var("MNEMOLOG_TEST_RERANKER").unwrap()).unwrap();
    let query = "How many people live in Berlin?";
    let long = "The kayak is red. ".repeat(10_000);
    let texts = ["Berlin is known for its museums.", "Berlin has 3.5 million inhabitants.", &long];

    let scores = reranker.score(query, &texts).unwrap();

    assert!(scores[1] > 5.0 && scores[0] < 0.0 && scores[2] < scores[0], "{scores:?}");
    assert_eq!(reranker.score(query, &texts[1..2]).unwrap(), [scores[1]]);
}

#[test]
#[ignore = "needs scripts/with-models"]
fn llama_cpp_answers_in_the_schema() {
    let schema = json!({
        "type": "object",
        "properties": {"qx71": {"enum": ["Oslo", "Lima"]}},
        "required": ["qx71"],
        "additionalProperties": false,
    });
    let request = ChatRequest::new("Name the city.", "I live in Oslo.", "city", schema);
    let chat = OpenAiChat::new(llama(), "smol").option("temperature", 0);

    let reply: Value = serde_json::from_str(&chat.complete(&request).unwrap()).unwrap();

    assert!(reply["qx71"] == "Oslo" || reply["qx71"] == "Lima", "{reply}");
    let error = chat.option("max_tokens", 2).complete(&request).unwrap_err();
    assert!(error.to_string().contains("cut off"), "{error}");
}

#[test]
#[ignore = "needs scripts/with-models"]
fn llama_cpp_embeds() {
    let texts = ["I keep bees", "fn main() {}", "I keep bees"];

    let vectors = OpenAiEmbedder::new(llama(), "smol", 576).embed(&texts).unwrap();

    assert!(dot(&vectors[0], &vectors[2]) > 0.999 && dot(&vectors[0], &vectors[1]) < 0.99);
}
