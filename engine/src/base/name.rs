//! The name of a note, a rule or a signal.

use std::fmt;

use mnemolog_events::{Labels, limits};

use super::Result;

/// A name, and the scope to use it in. A string converts to a name in no scope.
///
/// A read in a scope finds that scope's note or rule, or else the unscoped one. A write changes
/// only the scope that it names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub(crate) name: String,
    scope: Option<String>,
}

impl Name {
    /// A name in no scope.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), scope: None }
    }

    /// Uses it in a scope, such as a repository.
    #[must_use]
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// The name under which a memory with these labels is written.
    pub(crate) fn of(name: &str, labels: &Labels) -> Self {
        Self::within_scope(name, labels.scope.as_deref())
    }

    pub(crate) fn within_scope(name: &str, scope: Option<&str>) -> Self {
        Self { name: name.into(), scope: scope.map(Into::into) }
    }

    pub(crate) fn checked(name: impl Into<Self>) -> Result<Self> {
        let name = name.into();
        limits::check_name("name", &name.name)?;
        limits::check_optional_name("scope", name.within())?;
        Ok(name)
    }

    pub(crate) fn within(&self) -> Option<&str> {
        self.scope.as_deref()
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<&String> for Name {
    fn from(name: &String) -> Self {
        Self::new(name)
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)?;
        self.scope.iter().try_for_each(|scope| write!(f, " in scope {scope:?}"))
    }
}
