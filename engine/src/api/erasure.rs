//! Forgetting, and its receipts.

use super::{Store, User};
use crate::base::Result;
use crate::kinds::erased;
use crate::ops::erasure::{self, Forget, Preview, Receipt};

impl User {
    /// Erases memories and everything derived from them. When this returns, no file of the store
    /// holds their text, words, vectors or keys. Forgetting what does not exist is `NotFound`.
    pub fn forget(&self, forget: impl Into<Forget>) -> Result<Receipt> {
        erasure::forget(&self.user_log()?, forget.into())
    }

    /// What [`Self::forget`] would take. It changes nothing.
    pub fn preview(&self, forget: impl Into<Forget>) -> Result<Preview> {
        erasure::preview(&self.user_log()?, forget.into())
    }

    /// Those of these keys whose memory was erased, and that none has now. An adapter that is
    /// handed a whole conversation again asks this, so as not to bring back what was erased.
    ///
    /// An erasure keeps nothing of a key from `#text:` on, so a hash of the text can go there. Keys
    /// that differ only after that mark count as one here.
    pub fn erased_keys(
        &self,
        keys: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<String>> {
        erased::keys(&self.user_log()?, keys.into_iter().map(Into::into).collect())
    }

    /// How many erasures this user's memory has had. It is cheap, so a program that holds copies
    /// can ask often, to notice one.
    pub fn erasure_count(&self) -> Result<u64> {
        self.user_log()?.read(|reader| Ok(erased::count(reader)))
    }

    /// The receipts for what was erased of this user, oldest first.
    pub fn receipts(&self) -> Result<Vec<Receipt>> {
        erasure::receipts(&self.user_log()?)
    }
}

impl Store {
    /// Erases every user whose id starts with `prefix`, such as a tenant's `acme:`, and gives
    /// each one's id and receipt. One user's failure does not hold up the others: the error's source
    /// is then a [`PartlyErased`](crate::PartlyErased), and calling it again erases the rest.
    pub fn forget_users(&self, prefix: &str) -> Result<Vec<(String, Receipt)>> {
        erasure::forget_users(self.logs()?, prefix)
    }
}
