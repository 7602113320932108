//! One caller's part in a commit.

use super::state::State;
use super::{Reader, Txn};
use crate::base::Result;
use crate::storage::Storage;

pub(super) struct Write<'a> {
    pub decide: &'a mut dyn FnMut(&mut Txn<'_>) -> Result<()>,
    /// Reads the view that has this write and no later one. It is skipped if there is no such view.
    pub answer: Option<&'a mut dyn FnMut(&Reader<'_>)>,
}

impl Write<'_> {
    pub fn answer_from(&mut self, storage: &Storage, user: &str, state: &State) {
        if let Some(answer) = self.answer.as_mut().filter(|_| state.is_valid()) {
            answer(&Reader::new(storage, user, state));
        }
    }
}
