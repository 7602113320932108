//! Cues: patterns that capture no fact, and only show what kind of sentence this is.

use std::collections::HashMap;
use std::ops::Range;

use super::lexicon::Lexicon;
use super::matcher::{Matcher, lemma};
use super::pattern::{Anchor, Classes, Pattern};

/// A set of patterns, indexed by their first words.
#[derive(Clone, Debug, Default)]
pub(super) struct Cue {
    patterns: Vec<Pattern>,
    by_first_word: HashMap<String, Vec<usize>>,
}

impl Cue {
    pub fn compile<'s>(
        sources: impl IntoIterator<Item = &'s String>,
        lexicon: &Lexicon,
        classes: Classes<'_>,
    ) -> Result<Self, String> {
        let mut cue = Self::default();
        for source in sources {
            let pattern = Pattern::parse(source, classes)?;
            let anchored = matches!(pattern.anchor, Anchor::Clause | Anchor::Anywhere);
            let Some(words) = pattern.first_words(lexicon).filter(|_| anchored) else {
                return Err(format!(
                    "the cue \"{source}\" must start with ^ or >, and then a word"
                ));
            };
            for word in words {
                let patterns = cue.by_first_word.entry(lemma(&word).to_owned()).or_default();
                if patterns.last() != Some(&cue.patterns.len()) {
                    patterns.push(cue.patterns.len());
                }
            }
            cue.patterns.push(pattern);
        }
        Ok(cue)
    }

    /// The tokens of the first match in a sentence.
    pub fn find(&self, matcher: &Matcher<'_>) -> Option<Range<usize>> {
        (0..matcher.tokens.len()).find_map(|at| {
            let candidates = self.by_first_word.get(lemma(matcher.word(at)))?;
            let starts_clause = at == 0 || matcher.is_stop(at - 1);
            let patterns = candidates.iter().map(|&place| &self.patterns[place]);
            patterns
                .filter(|pattern| starts_clause || pattern.anchor == Anchor::Anywhere)
                .find_map(|pattern| Some(at..matcher.run(&pattern.steps, at)?.end))
        })
    }

    pub fn is_in(&self, matcher: &Matcher<'_>) -> bool {
        self.find(matcher).is_some()
    }
}

macro_rules! cues {
    ($($name:ident),+ $(,)?) => {
        /// The cues that the code refers to. The vocabulary's files describe each.
        #[derive(Clone, Debug)]
        pub(super) struct Cues {
            $(pub $name: Cue),+
        }

        impl Cues {
            pub const NAMES: &[&str] = &[$(stringify!($name)),+];

            pub fn new(compile: impl Fn(&str) -> Result<Cue, String>) -> Result<Self, String> {
                Ok(Self { $($name: compile(stringify!($name))?),+ })
            }
        }
    };
}
cues!(
    starts_role_play,
    ends_role_play,
    out_of_character,
    tells_dream,
    announces_paste,
    asks_for_paste,
    introduces_paste,
    discusses_paste,
    withdraws,
    corrects,
    decides,
    prefers,
    describes_self,
    concerns_project,
    is_one_off,
    is_standing,
    moves_on,
    recommends,
    accepts,
    objects,
    leaves_unfinished,
);
