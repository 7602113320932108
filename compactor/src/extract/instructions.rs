//! Tells when a standing instruction cancels an earlier one.

use mnemolog_index::words;

use super::Vocabulary;
use super::tokens::{Token, tokenize};
use super::vocabulary::Values;

/// The attribute of standing instructions.
pub(super) const INSTRUCTION: &str = "instruction";

/// Whether to follow `new` is to break `old`.
pub(super) fn cancels(vocabulary: &Vocabulary, new: &str, old: &str) -> bool {
    let ((new_forbids, new), (old_forbids, old)) = (parse(vocabulary, new), parse(vocabulary, old));
    let same = |(a, b): (&Token, &Token)| {
        a.word == b.word || (!words(&a.word).is_empty() && words(&a.word) == words(&b.word))
    };
    let shared = new.iter().zip(&old).take_while(|&pair| same(pair)).count();
    if new_forbids != old_forbids {
        // "Never use tabs in YAML" is only an exception to "always use tabs".
        return shared > 0 && shared == new.len();
    }
    // "Answer in German" replaces "answer in French".
    let are_alternatives = vocabulary.attributes.iter().any(|attribute| {
        let is_value = |rest: &[Token]| {
            let class = attribute.words.map(|words| &vocabulary.lexicon[words]);
            class.and_then(|class| class.longest(rest)) == Some(rest.len())
        };
        (attribute.values == Values::One || attribute.name == "speaks")
            && is_value(&new[shared..])
            && is_value(&old[shared..])
    });
    !new_forbids && shared > 0 && are_alternatives
}

/// Whether an instruction forbids, and what it forbids or demands.
fn parse(vocabulary: &Vocabulary, instruction: &str) -> (bool, Vec<Token>) {
    let mut tokens = tokenize(instruction);
    let prohibition = vocabulary.grammar.prohibiting.longest(&tokens);
    let always = tokens.first().is_some_and(|token| token.word == "always");
    tokens.drain(..prohibition.unwrap_or(always.into()));
    (prohibition.is_some(), tokens)
}
