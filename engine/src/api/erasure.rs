//! Forgetting, and its receipts.

use super::{Store, User};
use crate::base::Result;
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

    /// The receipts for what was erased of this user, oldest first.
    pub fn receipts(&self) -> Result<Vec<Receipt>> {
        erasure::receipts(&self.user_log()?)
    }
}

impl Store {
    /// Erases every user whose id starts with `prefix`, such as a tenant's `acme:`, and gives
    /// each one's id and receipt. If it fails part way, calling it again erases the rest.
    pub fn forget_users(&self, prefix: &str) -> Result<Vec<(String, Receipt)>> {
        erasure::forget_users(self.logs()?, prefix)
    }
}
