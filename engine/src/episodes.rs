//! Storing episodes, and listing them.

use mnemolog_events::{Embedding, Episode, Event, Id, Kind, Memory, Seq};

use crate::partition::{NewRecord, Stored, Txn};
use crate::{Listing, Result, User, consolidate, reminders};

/// An episode with its vectors, ready for the lock.
pub(crate) struct Prepared {
    event: Event,
    embedding: Option<Embedding>,
}

impl User {
    /// Stores a message or a run. When this returns it is on disk, and every process sees it.
    ///
    /// With a key, the same episode lands once however often it is sent, and has the same id.
    pub fn remember(&self, episode: impl Into<Episode>) -> Result<Id> {
        Ok(self.store_episodes(vec![episode.into()])?[0].id)
    }

    /// Stores several episodes in one commit: all of them, or none.
    pub fn remember_all(
        &self,
        episodes: impl IntoIterator<Item = impl Into<Episode>>,
    ) -> Result<Vec<Id>> {
        let stored = self.store_episodes(episodes.into_iter().map(Into::into).collect())?;
        Ok(stored.into_iter().map(|stored| stored.id).collect())
    }

    /// One page of episodes, in order of time.
    pub fn episodes(&self, listing: Listing) -> Result<Vec<Memory>> {
        self.list(listing.only(Kind::Episode))
    }

    /// Notes that these memories were used now, so that their recency counts from here. Recall
    /// itself writes nothing. A memory that is gone by now is passed over.
    pub fn mark_used(&self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let ids: Vec<Id> = ids.into_iter().collect();
        self.write(|txn| {
            let mut used = ids.iter().map(|&id| txn.seq(id)).collect::<Result<Vec<Seq>>>()?;
            used.retain(|&seq| txn.view.is_live(seq));
            if !used.is_empty() {
                txn.push(Event::Used(used))?;
            }
            Ok(())
        })
    }

    /// Gives one answer for each episode.
    pub(crate) fn store_episodes(&self, mut episodes: Vec<Episode>) -> Result<Vec<Stored>> {
        self.check_writable()?;
        episodes.iter().try_for_each(Episode::validate)?;
        consolidate::apply_floor(self.shared()?, &mut episodes)?;
        let batch = self.prepare(episodes)?;
        let commit = |batches: &[Vec<Prepared>]| {
            self.write(|txn| {
                let outcomes: Vec<_> =
                    batches.iter().map(|batch| txn.attempt(|txn| push(txn, batch))).collect();
                // One caller's conflict is that caller's alone, but a purge concerns them all.
                match outcomes.iter().find_map(|it| it.as_ref().err().filter(|it| it.is_stale())) {
                    Some(stale) => Err(stale.clone()),
                    None => Ok(outcomes),
                }
            })
        };
        match self.partition()? {
            Some(partition) => self.shared()?.cache.open(partition).episodes.submit(batch, commit),
            None => self.write(|txn| push(txn, &batch)),
        }
    }

    fn prepare(&self, episodes: Vec<Episode>) -> Result<Vec<Prepared>> {
        let shared = self.shared()?;
        let mut supplied = episodes.iter().filter_map(|episode| episode.vector.as_deref());
        let tag = match supplied.clone().next() {
            Some(first) => {
                let proposed = shared.space_for(first)?;
                supplied.try_for_each(|vector| proposed.check_width(vector))?;
                let space = shared.settle_space(proposed)?;
                space.check_width(first).map(|()| space.tag())?
            }
            None => String::new(),
        };
        let mut batch = Vec::with_capacity(episodes.len());
        for mut episode in episodes {
            let vector = episode.vector.take();
            episode.own_vector = vector.is_some().then_some(true);
            let embedding = vector.map(|vector| Embedding::new(&tag, &[vector])).transpose()?;
            batch.push(Prepared { event: Event::Episode(episode), embedding });
        }
        let mut bare: Vec<_> = batch.iter_mut().filter(|it| it.embedding.is_none()).collect();
        if bare.is_empty() || shared.options.embedder.is_none() {
            return Ok(batch);
        }
        let costs_more_than_it_saves = shared.location.is_remote && bare.len() == 1;
        if !costs_more_than_it_saves && bare.iter().any(|prepared| prepared.key().is_some()) {
            // Sending a conversation again should not cost a model's time again.
            let known: Vec<bool> = self.read(|reader| {
                let is_known = |key| reader.view.by_key(key).is_some();
                Ok(bare.iter().map(|prepared| prepared.key().is_some_and(is_known)).collect())
            })?;
            let mut known = known.into_iter();
            bare.retain(|_| known.next() == Some(false));
        }
        let embeddings = shared.embed(&bare.iter().map(|it| &it.event).collect::<Vec<_>>())?;
        for (prepared, embedding) in bare.into_iter().zip(embeddings) {
            prepared.embedding = embedding;
        }
        Ok(batch)
    }
}

impl Prepared {
    fn key(&self) -> Option<&str> {
        self.event.labels()?.key.as_deref()
    }
}

fn push(txn: &mut Txn<'_>, batch: &[Prepared]) -> Result<Vec<Stored>> {
    let mut stored = Vec::with_capacity(batch.len());
    let mut fresh = Vec::with_capacity(batch.len());
    for Prepared { event, embedding } in batch {
        let Event::Episode(episode) = event else { continue };
        let repeats = |old: &Event| matches!(old, Event::Episode(old) if episode.repeats(old));
        stored.push(match txn.repeat_of(&episode.labels, repeats)? {
            Some(earlier) => earlier,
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
