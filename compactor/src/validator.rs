//! The validator: what a proposal must be before the arbiter hears it.

use mnemolog_events::Fact;
use mnemolog_index::tables::fold_name;

/// Fills in what a writer may leave out of a fact of `user`'s: its subject and its sentence.
pub fn complete(mut fact: Fact, user: &str) -> Fact {
    let subject = fact.subject.get_or_insert_with(|| user.into());
    if fact.text.trim().is_empty() {
        // An id such as `u_8812` would read badly, and mean nothing to an embedder.
        let shown = if subject == user { "User" } else { subject };
        let attribute = fold_name(&fact.attribute);
        let is_verb = attribute.split(' ').next().is_some_and(|first| VERBS.contains(&first));
        fact.text = match is_verb {
            true => format!("{shown} {attribute} {}", fact.value),
            false => format!("{shown}'s {attribute} is {}", fact.value),
        };
    }
    fact
}

/// Attributes that start with one of these read as "Ana knows Bo", not "Ana's knows is Bo".
const VERBS: [&str; 26] = [
    "avoids", "belongs", "depends", "dislikes", "drinks", "drives", "eats", "enjoys", "has",
    "hates", "is", "keeps", "knows", "likes", "lives", "loves", "manages", "owns", "plays",
    "prefers", "speaks", "studies", "teaches", "uses", "wants", "works",
];
