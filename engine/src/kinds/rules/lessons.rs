//! Proposing a lesson when a task keeps failing.

use std::collections::BTreeSet;

use mnemolog_compactor::{LESSON_RUNS, failed_task, lesson, lesson_name};
use mnemolog_events::{Id, Kind, Memory, RuleStatus};
use mnemolog_index::Filter;

use super::{Editor, versions};
use crate::base::Result;
use crate::partition::UserLog;

/// Looks again at each task that one of these new episodes failed at, and says how many lessons
/// that proposed. Doing so twice proposes nothing more.
pub(crate) fn propose_lessons(user: &UserLog<'_>, episodes: &[Memory]) -> Result<usize> {
    let failed = episodes.iter().filter_map(|it| Some((failed_task(it)?, &it.labels.scope)));
    let mut proposed = 0;
    for (task, scope) in failed.collect::<BTreeSet<_>>() {
        proposed += user.write(|txn| {
            let earlier = versions(txn, &lesson_name(task), scope.as_deref());
            // One proposal at a time is enough for an operator.
            if earlier.iter().any(|row| row.status == RuleStatus::Proposed) {
                return Ok(0);
            }
            let (kinds, scope) = (vec![Kind::Episode], scope.clone());
            let filter = Filter { kinds, task: Some(task.into()), scope, ..Filter::default() };
            let mut runs =
                txn.memories(&txn.view.list(&filter, txn.now, true, None, LESSON_RUNS))?;
            runs.retain(|run| run.labels.scope == filter.scope);
            let is_cited = |id: Id| earlier.iter().any(|row| row.cites.contains(&id.seq()));
            let Some(mut rule) = lesson(task, &runs, is_cited) else { return Ok(0) };
            rule.labels.scope = filter.scope;
            let cites = rule.sources.iter().map(|id| id.seq()).collect();
            let stored = Editor::default().add(txn, &rule, RuleStatus::Proposed, cites, None)?;
            Ok(usize::from(stored.fresh))
        })?;
    }
    Ok(proposed)
}
