//! Internal to mnemolog: embedders, rerankers, chat models and token counters.

mod error;
mod traits;

pub use error::ModelError;
pub use traits::{ChatModel, ChatRequest, Embedder, Reranker, TokenCounter};
