//! Reduces a token to the term that is indexed. Only English is stemmed.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

/// A token's term, unless it is too common to tell texts apart.
pub fn stem(token: &str) -> Option<Cow<'_, str>> {
    if is_stop_word(token) {
        None
    } else if token.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Some(Stemmer::create(Algorithm::English).stem(token))
    } else {
        Some(token.into())
    }
}

#[rustfmt::skip]
fn is_stop_word(token: &str) -> bool {
    matches!(
        token,
        "a" | "an" | "the" | "this" | "that" | "these" | "those" | "some" | "any" | "each" | "such"
            | "i" | "me" | "my" | "myself" | "we" | "us" | "our" | "ours" | "you" | "your" | "yours"
            | "he" | "him" | "his" | "she" | "her" | "hers" | "it" | "its" | "they" | "them"
            | "their" | "theirs"
            | "what" | "which" | "who" | "whom" | "whose" | "when" | "where" | "why" | "how"
            | "am" | "is" | "are" | "was" | "were" | "be" | "been" | "being" | "have" | "has"
            | "had" | "having" | "do" | "does" | "did" | "doing" | "will" | "would" | "shall"
            | "should" | "can" | "could" | "might"
            | "and" | "or" | "but" | "if" | "as" | "so" | "than" | "then" | "because" | "while"
            | "of" | "at" | "by" | "for" | "with" | "about" | "into" | "to" | "from" | "in" | "on"
            | "up" | "out" | "over" | "during" | "through"
            | "there" | "here" | "very" | "too" | "just" | "also" | "not" | "no"
            // What an apostrophe leaves.
            | "s" | "t" | "d" | "m" | "ll" | "re" | "ve" | "don" | "doesn" | "didn" | "isn"
            | "aren" | "wasn" | "weren" | "hasn" | "hadn" | "couldn" | "wouldn" | "shouldn"
    )
}
