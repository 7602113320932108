//! The error for input that is refused.

use std::error::Error;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// Input that is refused. The message names the cause, and never quotes a memory's text.
///
/// Two are equal if their messages are.
#[derive(Clone)]
pub struct Invalid {
    message: String,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

impl Invalid {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), source: None }
    }

    /// Keeps the error that caused it, which must not quote a memory's text either.
    #[doc(hidden)]
    pub fn with_source(self, source: impl Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }
}

impl Error for Invalid {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Invalid").field(&self.message).finish()
    }
}

impl PartialEq for Invalid {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
    }
}

impl Eq for Invalid {}

// Callers may rely on these, and the compiler does not infer them for a `dyn Error`.
impl UnwindSafe for Invalid {}
impl RefUnwindSafe for Invalid {}

#[cfg(test)]
mod tests {
    use std::error::Error;

    use crate::{Schedule, decode};

    #[test]
    fn a_parsers_error_is_kept_as_the_source() {
        let undecodable = decode(&[0xff]).unwrap_err();
        assert!(undecodable.source().unwrap().is::<minicbor::decode::Error>());
        let not_cron = Schedule::parse("often", "UTC").err().unwrap();
        assert!(not_cron.source().unwrap().is::<croner::errors::CronError>());
    }
}
