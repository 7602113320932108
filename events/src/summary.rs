//! Summaries and insights: text made from the episodes that it cites.

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::Labels;
use crate::enum_names::enum_names;

/// Why a summary was written.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[cbor(index_only)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SummaryForm {
    /// It summarizes a session, or part of one.
    #[default]
    #[n(0)]
    Session,
    /// It is one part of a session's running summary: turns folded out of the window.
    #[n(1)]
    Window,
    /// It is a conclusion that a model drew from the episodes.
    #[n(2)]
    Insight,
}
enum_names!(SummaryForm, "form", Session = "session", Window = "window", Insight = "insight");

/// A summary as the log holds it. Its record cites the episodes.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(map)]
pub struct Summary {
    /// What it says.
    #[n(0)]
    pub text: String,
    /// Why it was written.
    #[n(1)]
    pub form: SummaryForm,
    /// The session of its episodes.
    #[n(2)]
    pub session: Option<String>,
    /// The time of its last episode.
    #[cbor(n(3), with = "crate::codec::optional_time", has_nil)]
    pub at: Option<Timestamp>,
    /// Its scope, writer and so on.
    #[n(4)]
    pub labels: Labels,
}

/// What a summary has beyond the fields of every memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SummaryDetail {
    /// Why it was written.
    pub form: SummaryForm,
}
