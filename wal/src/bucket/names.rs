//! Maps names to partitions, and makes and drops partitions.
//!
//! S3 has conditional writes but no conditional deletes. So a name is an entry in one of 4,096
//! shards, and removing it is a write. The entry is written, as pending, before the partition's
//! first object, so every object that holds a user's id can be found from a name.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::manifest::{Manifest, Parsed, StoredSegment};
use super::{ATTEMPTS, Bucket};
use crate::bytes::{checked, from_hex, to_hex, with_checksum};
use crate::salvage::unless_corrupt;
use crate::{Error, Finding, Head, PartitionId, Result, head, identity, segment};

/// After this many microseconds, the worker that was making a partition is presumed dead.
const ABANDONED_AFTER: i64 = 3_600_000_000;

/// Seeds the shards' checksums.
pub(super) const NO_PARTITION: PartitionId = PartitionId(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry {
    id: PartitionId,
    /// When its creation began, while that is unfinished.
    pending_since: Option<i64>,
}

type Shard = BTreeMap<String, Entry>;

fn shard_name(alias: &str) -> String {
    format!("users/{}", &alias[..3])
}

fn encode(shard: &Shard) -> Vec<u8> {
    let entry = |(alias, entry): (&String, &Entry)| {
        let since = entry.pending_since.map_or(-1, |since| since.max(0));
        [
            &from_hex::<16>(alias).unwrap_or_default()[..],
            &entry.id.0.to_le_bytes(),
            &since.to_le_bytes(),
        ]
        .concat()
    };
    with_checksum(NO_PARTITION, shard.iter().flat_map(entry).collect())
}

pub(super) fn parse(bytes: &[u8]) -> Option<Shard> {
    let (mut reader, mut shard) = (checked(NO_PARTITION, bytes)?, Shard::new());
    while !reader.0.is_empty() {
        let (alias, id) =
            (to_hex(reader.take(16)?), PartitionId(u128::from_le_bytes(reader.array()?)));
        shard.insert(alias, Entry { id, pending_since: reader.u64()?.try_into().ok() });
    }
    Some(shard)
}

impl Bucket {
    fn read_shard(&self, name: &str) -> Result<(Shard, Option<String>)> {
        let Some(object) = self.client.get(name)? else { return Ok((Shard::new(), None)) };
        Ok((
            parse(&object.bytes).ok_or_else(|| self.damaged(name, "it fails its checksum"))?,
            Some(object.tag),
        ))
    }

    fn entry(&self, alias: &str) -> Result<Option<Entry>> {
        Ok(self.read_shard(&shard_name(alias))?.0.remove(alias))
    }

    /// Changes a name's entry by an idempotent rule, and returns what it is then.
    fn change_entry(
        &self,
        alias: &str,
        change: impl Fn(Option<Entry>) -> Option<Entry>,
    ) -> Result<Option<Entry>> {
        let name = shard_name(alias);
        for attempt in 0..ATTEMPTS {
            let (mut shard, tag) = self.read_shard(&name)?;
            let old = shard.remove(alias);
            let new = change(old);
            shard.extend(new.map(|entry| (alias.into(), entry)));
            if new == old || self.client.put_if(&name, tag.as_deref(), encode(&shard))?.is_some() {
                return Ok(new);
            }
            self.back_off(attempt)?;
        }
        Err(Error::Busy(format!("other workers keep changing {}", self.client.describe(&name))))
    }

    fn each_entry(&self, mut visit: impl FnMut(String, Entry)) -> Result<()> {
        let names: Vec<_> =
            self.client.list("users")?.iter().map(|name| (format!("users/{name}"), None)).collect();
        for batch in names.chunks(256) {
            for (object, (name, _)) in self.client.get_all(batch)?.into_iter().zip(batch) {
                let shard = object.map_or(Some(Shard::new()), |object| parse(&object.bytes));
                let shard = shard.ok_or_else(|| self.damaged(name, "it fails its checksum"))?;
                shard.into_iter().for_each(|(alias, entry)| visit(alias, entry));
            }
        }
        Ok(())
    }

    pub(super) fn each_name(&self, mut visit: impl FnMut(String, PartitionId)) -> Result<()> {
        self.each_entry(|alias, entry| {
            if entry.pending_since.is_none() {
                visit(alias, entry.id);
            }
        })
    }

    fn stored_head(&self, id: PartitionId) -> Result<Option<Parsed>> {
        let name = self.head_name(id);
        let parse = |object: super::client::Object| {
            Manifest::parse(id, &object.bytes)
                .ok_or_else(|| self.damaged(&name, "it fails its checksum"))
        };
        self.client.get(&name)?.map(parse).transpose()
    }

    pub(super) fn find_name(&self, name: &str) -> Result<Option<PartitionId>> {
        let alias = self.vault.alias(name)?;
        let is_there = |id| match unless_corrupt(self.manifest_within(id, self.tuning.staleness)) {
            Err(Error::Gone) => Ok(false),
            other => other.map(|_| true),
        };
        let known = self.cache.lock().partition_of(&alias);
        if let Some(id) = known
            && is_there(id)?
        {
            return Ok(Some(id));
        }
        let mut found =
            self.entry(&alias)?.filter(|entry| entry.pending_since.is_none()).map(|entry| entry.id);
        if let Some(id) = found
            && !is_there(id)?
        {
            match self.lost_head(id, &alias)? {
                Some(finding) => self.findings.add([finding]),
                None => found = None,
            }
        }
        self.cache.lock().set_partition_of(&alias, found);
        Ok(found)
    }

    /// A drop removes the name before HEAD, so a name that outlasts its HEAD is damage.
    pub(super) fn lost_head(&self, id: PartitionId, alias: &str) -> Result<Option<Finding>> {
        let lost = self.client.get(&self.head_name(id))?.is_none()
            && self.entry(alias)? == Some(Entry { id, pending_since: None });
        Ok(lost.then(|| {
            Finding::damage(id, self.damaged(&self.head_name(id), "the object is missing"))
        }))
    }

    pub(super) fn create_named(&self, name: &str) -> Result<PartitionId> {
        identity::check_name(name)?;
        let alias = self.vault.alias(name)?;
        for _ in 0..ATTEMPTS {
            let id = PartitionId(u128::from_le_bytes(self.options.random_bytes()?).max(3));
            let claim = Entry { id, pending_since: Some(self.options.clock.now()) };
            let Entry { id, pending_since } =
                self.change_entry(&alias, |current| current.or(Some(claim)))?.unwrap_or(claim);
            if pending_since.is_some() {
                // Any worker that finds a pending name finishes it, since the first may have died.
                let (head, mut bytes) =
                    segment::first(id, Some(name), &self.vault.new_cipher(id)?, &self.options)?;
                self.make_log(&head, &alias, None, &mut |_| Ok(std::mem::take(&mut bytes)))?;
                let ready = Some(Entry { id, pending_since: None });
                if self.change_entry(&alias, |current| {
                    if current.is_some_and(|current| current.id == id) { ready } else { current }
                })? != ready
                {
                    self.drop_named(id, Some(name))?;
                    continue;
                }
            }
            match unless_corrupt(self.fetch_manifest(id)) {
                Err(Error::Gone) if self.lost_head(id, &alias)?.is_none() => {
                    self.drop_named(id, Some(name))?
                }
                Err(Error::Gone) | Ok(_) => {
                    self.cache.lock().set_partition_of(&alias, Some(id));
                    return Ok(id);
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Busy("other workers keep making and erasing this user".into()))
    }

    /// Stores a whole log, unless it exists already; or else in place of `old`.
    pub(super) fn make_log(
        &self,
        head: &Head,
        alias: &str,
        old: Option<&super::cache::TaggedManifest>,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let id = head.partition;
        let (revision, epoch, generation) = old.map_or((0, 0, head::FIRST), |old| {
            (old.manifest.revision + 1, old.manifest.epoch, old.manifest.head.generation + 2)
        });
        let mut manifest = Manifest {
            head: Head { generation, ..*head },
            revision,
            epoch,
            due: None,
            alias: alias.into(),
            segments: Vec::new(),
        };
        for number in 1..=head.segment {
            let bytes = segments(number)?;
            manifest.head.offset = bytes.len() as u32;
            manifest
                .segments
                .push(StoredSegment::new(&bytes, self.upload(id, epoch, bytes.clone())?));
        }
        manifest.due = self.ensure_marker(&manifest)?;
        if self
            .client
            .put_if(&self.head_name(id), old.map(|old| old.tag.as_str()), manifest.encode())?
            .is_none()
        {
            match self.stored_head(id)? {
                Some(Parsed::Live(now)) => {
                    self.delete_uploads(id, manifest.parts().filter(|part| !now.holds(part)))
                }
                Some(Parsed::Dropped(_)) => self.delete_uploads(id, manifest.parts()),
                None => return Err(self.contended(id)),
            }
        }
        Ok(())
    }

    pub(super) fn install_log(
        &self,
        head: &Head,
        alias: Option<&str>,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let id = head.partition;
        let Some(alias) = alias else {
            self.make_log(head, "", Some(&*self.fetch_manifest(id)?), segments)?;
            return self.sweep_log(id);
        };
        if let Some(earlier) = self.entry(alias)? {
            self.drop_aliased(earlier.id, alias)?;
        }
        if let Err(error) = self.make_log(head, alias, None, segments) {
            return self.drop_aliased(id, alias).and(Err(error));
        }
        self.change_entry(alias, |_| Some(Entry { id, pending_since: None })).map(drop)
    }

    pub(super) fn drop_named(&self, id: PartitionId, name: Option<&str>) -> Result<()> {
        if !id.is_named() {
            return Err(Error::Invalid("the ledger and the settings cannot be dropped".into()));
        }
        let alias = match (name, unless_corrupt(self.stored_head(id))?.flatten()) {
            (_, Some(Parsed::Live(Manifest { alias, .. }) | Parsed::Dropped(alias))) => alias,
            (Some(name), None) => self.vault.alias(name)?,
            (None, None) => self.search_alias(id)?.unwrap_or_default(),
        };
        self.drop_aliased(id, &alias)
    }

    pub(super) fn search_alias(&self, id: PartitionId) -> Result<Option<String>> {
        let mut found = None;
        self.each_entry(|alias, entry| found = (entry.id == id).then_some(alias).or(found.take()))?;
        Ok(found)
    }

    /// Overwrites HEAD first, which stops every writer, and deletes it last. The name is removed
    /// after the data, so that the next call for this user finishes an interrupted drop.
    fn drop_aliased(&self, id: PartitionId, alias: &str) -> Result<()> {
        self.client.put(&self.head_name(id), Manifest::encode_dropped(id, alias))?;
        self.cache.lock().drop_partition(id);

        self.vault.destroy_key(id)?;
        let folder = self.folder(id);
        let parts = self.client.list(&folder)?.into_iter().filter(|name| name != "HEAD");
        self.client.delete(parts.map(|name| format!("{folder}/{name}")))?;
        if !alias.is_empty() {
            self.change_entry(alias, |current| current.filter(|current| current.id != id))?;
        }
        self.client.delete([self.head_name(id)])
    }

    /// Raises the epoch, so that uploads under way can no longer be committed, and deletes the
    /// objects that HEAD does not name.
    pub(super) fn sweep_log(&self, id: PartitionId) -> Result<()> {
        let raised = self.update(self.fetch_manifest(id)?, |next| {
            next.epoch += 1;
            Ok(())
        })?;
        self.collect_garbage(&raised.manifest)
    }

    pub(super) fn sweep_names(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        // Folders first: a name is made before its folder, so the names then cover them all.
        let subfolders = self.client.list_folders("partitions")?;
        let mut folders = HashSet::new();
        for subfolder in subfolders {
            let names = self.client.list(&format!("partitions/{subfolder}"))?;
            folders.extend(
                names.iter().filter_map(|name| name.split_once('/')?.0.parse::<PartitionId>().ok()),
            );
        }
        let (mut abandoned, limit) = (HashMap::new(), self.options.clock.now() - ABANDONED_AFTER);
        self.each_entry(|alias, entry| {
            folders.remove(&entry.id);
            if entry.pending_since.is_some_and(|since| since < limit) {
                abandoned.insert(alias, entry);
            }
        })?;
        for (alias, entry) in abandoned {
            if self
                .change_entry(&alias, |current| current.filter(|current| *current != entry))?
                .is_none_or(|current| current.id != entry.id)
            {
                folders.insert(entry.id);
            }
        }
        for id in folders {
            match self.adopt_or_remove(id) {
                Err(error @ Error::Corrupt { .. }) => findings.push(Finding::damage(id, error)),
                other => findings.extend(other?),
            }
        }
        [PartitionId::LEDGER, PartitionId::SETTINGS]
            .into_iter()
            .try_for_each(|id| self.sweep_log(id))?;
        Ok(findings)
    }

    /// Deals with objects that no name leads to.
    fn adopt_or_remove(&self, id: PartitionId) -> Result<Option<Finding>> {
        let alias = match self.stored_head(id)? {
            Some(Parsed::Live(manifest)) if manifest.head.seq.0 > 1 => {
                return self.restore_name(&manifest);
            }
            Some(Parsed::Live(Manifest { alias, .. }) | Parsed::Dropped(alias)) => alias,
            None => String::new(),
        };
        self.drop_aliased(id, &alias)?;
        Ok(Some(Finding::note(id, format!("removed what was left of partition {id}"))))
    }

    /// Points a partition's name at it again, unless that name has another partition.
    pub(super) fn restore_name(&self, manifest: &Manifest) -> Result<Option<Finding>> {
        let id = manifest.head.partition;
        if self.name_points_to(manifest)? {
            return Ok(None);
        }
        Ok(Some(
            match self.change_entry(&manifest.alias, |current| {
                current.or(Some(Entry { id, pending_since: None }))
            })? {
                Some(current) if current.id != id => Finding::damage(
                    id,
                    format!("partition {} has this partition's name", current.id),
                ),
                _ => Finding::note(
                    id,
                    format!("the name of partition {id} was missing, and is rebuilt"),
                ),
            },
        ))
    }

    pub(super) fn name_points_to(&self, manifest: &Manifest) -> Result<bool> {
        Ok(manifest.alias.is_empty()
            || self
                .entry(&manifest.alias)?
                .is_some_and(|entry| entry.id == manifest.head.partition))
    }
}
