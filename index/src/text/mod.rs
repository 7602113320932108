//! What the index makes of a text: words to match, and chunks to embed.

mod chunks;
mod stems;
mod tokens;

pub use chunks::embedding_texts;
pub use stems::stem;
pub use tokens::each_token;

/// The terms by which a text is found, in order: folded, stemmed, and without stop words.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each_token(text, &mut |token| words.extend(stem(token).map(String::from)));
    words
}
