//! Replay: making every view again from the log.

use super::{Stats, stats};
use crate::base::Result;
use crate::kinds::reminders;
use crate::partition::{Logs, UserLog};

pub(crate) fn replay(user: &UserLog<'_>) -> Result<Stats> {
    rebuild(user)?;
    stats::stats(user)
}

fn rebuild(user: &UserLog<'_>) -> Result<()> {
    user.locked(|locked| locked.rebuild())?;
    reminders::refresh_due_marker(user)
}
pub(crate) fn replay_all(logs: &Logs) -> Result<Stats> {
    logs.storage().check_writable()?;
    logs.each_user(rebuild)?;
    stats::stats_all(logs)
}
