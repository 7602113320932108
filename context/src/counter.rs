//! Counting tokens, which is most of what packing costs.

use std::cell::RefCell;
use std::collections::HashMap;

/// A token counter that caches its results for one prompt.
pub struct Counter<'a> {
    count: &'a dyn Fn(&str) -> usize,
    additive: bool,
    known: RefCell<HashMap<String, usize>>,
}

impl<'a> Counter<'a> {
    /// Wraps any counting function.
    pub fn new(count: &'a dyn Fn(&str) -> usize) -> Self {
        Self { count, additive: false, known: RefCell::default() }
    }

    /// Says whether a token always ends at a line break that `-`, `(` or `<` follows, as in
    /// tiktoken. The whole is then the sum of its lines, and need not be counted again.
    pub fn additive(self, additive: bool) -> Self {
        Self { additive, ..self }
    }

    /// The tokens in a text.
    pub fn count(&self, text: &str) -> usize {
        if text.is_empty() {
            return 0;
        }
        if let Some(&known) = self.known.borrow().get(text) {
            return known;
        }
        // Capped, so that no sum of counts can overflow.
        let tokens = (self.count)(text).min(u32::MAX as usize);
        self.known.borrow_mut().insert(text.to_owned(), tokens);
        tokens
    }

    /// The tokens in these lines once they are joined.
    pub(crate) fn count_joined(&self, lines: &[&str]) -> usize {
        if self.additive {
            lines.iter().map(|line| self.count(line)).sum()
        } else {
            self.count(&lines.concat())
        }
    }
}
