//! Every model of one user that fits what the store has answered so far.
//!
//! There is one until a call's outcome is unknown. Later answers and reads narrow them down
//! again, and if none is left, the store has broken a promise.

use mnemolog::{Id, Timestamp};

use crate::model::{Answer, Entry, Model, State};
use crate::sight::Sight;
use crate::{Checked, Violation, Word, Write, ensure};

#[derive(Clone, Debug)]
pub struct Beliefs {
    possible: Vec<Model>,
    /// False while the log may end in a commit that some processes see, and others do not yet.
    is_recovered: bool,
}

impl Default for Beliefs {
    fn default() -> Self {
        Self::of(Model::default())
    }
}

impl Beliefs {
    pub fn of(model: Model) -> Self {
        Self { possible: vec![model], is_recovered: true }
    }

    pub fn count(&self) -> usize {
        self.possible.len()
    }

    /// One of the models, to choose the next step by.
    pub fn any(&self) -> &Model {
        &self.possible[0]
    }

    pub fn certain(&self) -> Option<&Model> {
        Some(self.any()).filter(|it| self.count() == 1 && !it.has_unfinished() && self.is_recovered)
    }

    pub fn all(&self, holds: impl Fn(&Model) -> bool) -> bool {
        self.possible.iter().all(holds)
    }

    pub fn answered(
        &mut self,
        write: &Write,
        answer: Answer,
        ids: &[Id],
        now: Timestamp,
    ) -> Checked {
        let outcomes = self.possible.iter().flat_map(|model| model.outcomes(write, now));
        let agreeing = outcomes.filter(|(it, _)| *it == answer).filter_map(|(_, mut model)| {
            for (draft, &id) in write.drafts().iter().zip(ids) {
                let entry = model.entries.iter_mut().find(|it| it.draft.word == draft.word)?;
                (*entry.id.get_or_insert(id) == id).then_some(())?;
            }
            Some(model)
        });
        let agreeing: Vec<Model> = agreeing.collect();
        ensure!(
            !agreeing.is_empty(),
            "the answer is {answer:?} {ids:?}, given {:?}",
            self.possible
        );
        self.replace(agreeing, now);
        self.recovered();
        Ok(())
    }

    pub fn interrupted(&mut self, write: &Write, now: Timestamp) {
        self.replace(self.possible.iter().flat_map(|it| it.interrupted(write, now)).collect(), now);
        self.unrecovered();
    }

    /// A failure may have left a commit at the end of the log.
    pub fn unrecovered(&mut self) {
        self.is_recovered = false;
    }

    /// Some process has dealt with whatever a failure left at the end of the log.
    pub fn recovered(&mut self) {
        self.is_recovered = true;
    }

    /// Some process has finished every erasure that reached the ledger.
    pub fn erasures_finished(&mut self, now: Timestamp) {
        let mut possible = std::mem::take(&mut self.possible);
        possible.iter_mut().for_each(Model::drop_unfinished);
        self.replace(possible, now);
        self.mark_purged(|entry| entry.state == State::Erased);
    }

    pub fn mark_purged(&mut self, is_purged: impl Fn(&Entry) -> bool) {
        self.possible.iter_mut().for_each(|model| model.mark_purged(&is_purged));
    }

    pub fn compare(&mut self, sight: &Sight, now: Timestamp) -> Checked {
        let (mut agreeing, mut objections) = (Vec::new(), Vec::new());
        for model in &self.possible {
            match sight.reconcile(model, now) {
                Ok(model) => agreeing.push(model),
                Err(Violation(objection)) => objections.push(objection),
            }
        }
        ensure!(!agreeing.is_empty(), "{}", objections.join("\n  or else "));
        if self.is_recovered {
            self.replace(agreeing, now);
        }
        Ok(())
    }

    /// The words and keys that no file may hold, whichever model is the true one.
    pub fn purged_words(&self) -> impl Iterator<Item = Word> {
        let is_purged = |word| self.all(|model| model.entry(word).is_some_and(|it| it.purged));
        let purged = self.any().entries.iter().filter(move |entry| is_purged(entry.draft.word));
        purged.flat_map(|entry| entry.draft.key.into_iter().chain([entry.draft.word]))
    }

    /// Keeps each model once, along with what it becomes if an unfinished erasure is finished.
    fn replace(&mut self, mut models: Vec<Model>, now: Timestamp) {
        self.possible.clear();
        while let Some(model) = models.pop() {
            if !self.possible.contains(&model) {
                models.extend(model.each_finished(now));
                self.possible.push(model);
            }
        }
    }
}
