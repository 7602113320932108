//! Clients for servers that speak OpenAI's API.

mod chat;
mod embedder;
mod endpoint;

pub use chat::OpenAiChat;
pub use embedder::OpenAiEmbedder;
pub use endpoint::Endpoint;
