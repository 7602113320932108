//! Storing episodes, and listing them.

use std::sync::Arc;
use std::time::Duration;

use mnemolog_events::{Embedding, Episode, Event, Id, Kind, Memory, Seq};
use mnemolog_index::Filter;
use mnemolog_secrets::repeats_but_for_masks;

use super::listing::{self, Listing};
use super::{erased, reminders};
use crate::base::{Error, ErrorKind, Result, Secrets};
use crate::embed;
use crate::partition::group::Round;
use crate::partition::mask::mask_new_turns;
use crate::partition::{NewRecord, PreparedEpisode, Stored, Txn, UserLog};
use crate::storage::Settings;

pub(crate) fn remember(user: &UserLog<'_>, episode: Episode) -> Result<Id> {
    Ok(store_episodes(user, vec![episode])?[0].id)
}

pub(crate) fn remember_all(user: &UserLog<'_>, episodes: Vec<Episode>) -> Result<Vec<Id>> {
    let stored = store_episodes(user, episodes)?;
    Ok(stored.into_iter().map(|stored| stored.id).collect())
}

pub(crate) fn episodes(user: &UserLog<'_>, listing: Listing) -> Result<Vec<Memory>> {
    listing::list(user, listing.only(Kind::Episode))
}

pub(crate) fn mark_used(user: &UserLog<'_>, ids: &[Id]) -> Result<()> {
    user.write(|txn| {
        let mut used = ids.iter().map(|&id| txn.seq(id)).collect::<Result<Vec<Seq>>>()?;
        used.retain(|&seq| txn.view.is_live(seq));
        if !used.is_empty() {
            txn.push(Event::Used(used))?;
        }
        Ok(())
    })
}

/// Commits the episodes together, and gives one result for each.
pub(crate) fn store_episodes(
    user: &UserLog<'_>,
    mut episodes: Vec<Episode>,
) -> Result<Vec<Stored>> {
    user.check_writable()?;
    episodes.iter().try_for_each(Episode::validate)?;
    let settings = user.storage().settings_unless_damaged()?;
    if let Some(policy) = settings.as_ref().map(|it| &it.policy) {
        apply_floor(policy.importance_floor, &mut episodes);
        if policy.secrets == Secrets::Redact {
            mask_new_turns(user, &*policy.privacy()?, &mut episodes)?;
        }
    }
    let batch = Arc::new(prepare(user, settings.as_deref(), episodes)?);
    let commit = |round: &Round<'_, Arc<Vec<PreparedEpisode>>, Vec<Stored>>,
                  time_left: Duration| {
        user.within(time_left).write(|txn| {
            let outcomes: Vec<_> =
                round.requests().iter().map(|batch| txn.attempt(|txn| push(txn, batch))).collect();
            // A conflict fails only its own caller's batch. After a purge, all must run again.
            match outcomes.iter().find_map(|it| it.as_ref().err().filter(|it| it.is_stale())) {
                Some(stale) => Err(stale.clone()),
                None => Ok(outcomes),
            }
        })
    };
    let alone = || user.write(|txn| push(txn, &batch));
    let Some(partition) = user.partition()? else { return alone() };
    let timeout = user.storage().config.lock_timeout;
    match user.logs.cache.open(partition).episodes.submit(Arc::clone(&batch), timeout, commit) {
        // It may be another caller's batch that does not fit.
        Err(error) if error.kind() == ErrorKind::StorageFull => alone(),
        stored => stored,
    }
}

fn prepare(
    user: &UserLog<'_>,
    settings: Option<&Settings>,
    episodes: Vec<Episode>,
) -> Result<Vec<PreparedEpisode>> {
    let storage = user.storage();
    let mut supplied = episodes.iter().filter_map(|episode| episode.vector.as_deref());
    let tag = match supplied.clone().next() {
        Some(first) => {
            let proposed = embed::space_for(storage, first)?;
            supplied.try_for_each(|vector| proposed.check_width(vector))?;
            let space = embed::init_space(storage, proposed)?;
            space.check_width(first).map(|()| space.tag())?
        }
        None => String::new(),
    };
    // A model that is not the token table may be an endpoint, so it reads masked copies.
    let mut shown = if embed::slows_writes(storage) { episodes.clone() } else { Vec::new() };
    if !shown.is_empty() {
        mask_new_turns(user, &*user.privacy()?, &mut shown)?;
    }
    let shown: Vec<Event> = shown.into_iter().map(Event::Episode).collect();
    let mut batch = Vec::with_capacity(episodes.len());
    for mut episode in episodes {
        let vector = episode.vector.take();
        episode.own_vector = vector.is_some().then_some(true);
        let embedding = vector.map(|vector| Embedding::new(&tag, &[vector])).transpose()?;
        let author = user.author().clone();
        batch.push(PreparedEpisode { event: Event::Episode(episode), embedding, author });
    }
    let mut unembedded: Vec<_> =
        batch.iter_mut().enumerate().filter(|(_, it)| it.embedding.is_none()).collect();
    if unembedded.is_empty() || storage.config.embedder.is_none() {
        return Ok(batch);
    }
    let lookup_costs_more = storage.location.is_remote && unembedded.len() == 1;
    if embed::slows_writes(storage)
        && !lookup_costs_more
        && unembedded.iter().any(|(_, prepared)| prepared.key().is_some())
    {
        // Sending a conversation again should not cost a model's time again.
        let known: Vec<bool> = user.read(|reader| {
            let is_known = |key| reader.view.by_key(key).is_some();
            Ok(unembedded
                .iter()
                .map(|(_, prepared)| prepared.key().is_some_and(is_known))
                .collect())
        })?;
        let mut known = known.into_iter();
        unembedded.retain(|_| known.next() == Some(false));
    }
    let events = unembedded.iter().map(|(place, it)| shown.get(*place).unwrap_or(&it.event));
    let embeddings = embed::for_events_under(storage, settings, &events.collect::<Vec<_>>())?;
    for ((_, prepared), embedding) in unembedded.into_iter().zip(embeddings) {
        prepared.embedding = embedding;
    }
    Ok(batch)
}

fn push(txn: &mut Txn<'_>, batch: &[PreparedEpisode]) -> Result<Vec<Stored>> {
    let mut stored = Vec::with_capacity(batch.len());
    let mut fresh = Vec::with_capacity(batch.len());
    for PreparedEpisode { event, embedding, author } in batch {
        txn.author = author.clone();
        let Event::Episode(episode) = event else { continue };
        let repeats =
            |old: &Event| matches!(old, Event::Episode(old) if repeats_but_for_masks(episode, old));
        stored.push(match txn.repeat_of(&episode.labels, repeats)? {
            Some(earlier) => earlier,
            None if episode.unless_erased && erased::is_erased_episode(txn, episode) => {
                return Err(Error::conflict("a record was erased during the import"));
            }
            None => {
                let seq = txn.push(NewRecord::borrowed(event).embedding(embedding.as_ref()))?;
                fresh.push((seq, episode));
                txn.stored(seq)
            }
        });
    }
    reminders::on_episodes(txn, &fresh)?;
    Ok(stored)
}

/// Makes the episodes under the importance floor expire as they are stored. Their writer still
/// gets an id, no read returns them, and the next purge removes them.
fn apply_floor(floor: Option<u8>, episodes: &mut [Episode]) {
    for labels in episodes.iter_mut().map(|episode| &mut episode.labels) {
        if labels.importance.is_some() && labels.importance < floor {
            labels.expires = Some(mnemolog_events::Timestamp::UNIX_EPOCH);
        }
    }
}

/// The episodes of a session, or of all, that a reader in this scope sees.
pub(crate) fn turns_of(session: Option<&str>, scope: Option<&str>) -> Filter {
    let (session, scope) = (session.map(Into::into), scope.map(Into::into));
    Filter { kinds: vec![Kind::Episode], session, scope, ..Filter::default() }
}
