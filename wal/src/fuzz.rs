//! The entry point for fuzzing the log's parsers and recovery.

use std::path::Path;
use std::sync::Arc;

use crate::bytes::with_checksum;
use crate::cipher::Cipher;
use crate::entry::Entry;
use crate::{
    Backend, Error, Identity, Ledger, Links, Options, PartitionId, PendingRecord, Record, Result,
    Seq, SimClock, SimFs, SimRandom, frame, head, segment,
};

/// Feeds `data` to every parser, and then applies it as edits to a small log's frames and HEAD.
///
/// # Panics
///
/// If a damaged log gives a record that was never written, or salvage leaves it damaged.
pub fn fuzz(data: &[u8]) {
    let partition = PartitionId::LEDGER;
    let _ =
        (Identity::parse(data, "FORMAT"), Ledger::from_bytes(data), head::parse(partition, data));
    let _ = Ledger::from_bytes(&with_checksum(
        partition,
        [b"mnemolog ledger\n\x01\0\0\0", data].concat(),
    ));
    let _ = frame::parse_any(&segment::empty(partition), data);
    // An entry's checksum gives its sequence number, so any bytes get as far as its links.
    let _ = Entry::parse(partition, data, 1, 0)
        .map(|entry| (entry.without_payload(), entry.open(&Cipher::Plain)));
    #[cfg(feature = "s3")]
    crate::bucket::fuzz(data);
    if let Err(error) = damage_a_log(data) {
        panic!("the log failed in a way that damage does not explain: {error}");
    }
}

fn damage_a_log(edits: &[u8]) -> Result<()> {
    let fs = SimFs::new(0);
    let options = Options {
        fs: Arc::clone(&fs) as _,
        clock: SimClock::new(),
        random: SimRandom::new(0),
        segment_bytes: 400,
        ..Options::default()
    };
    let store = crate::open(Path::new("/store"), options)?;
    let partition = store.create("ana")?;
    for count in [1, 3, 2, 1, 1] {
        let record = PendingRecord {
            kind: 1,
            links: Links { cites: vec![Seq(1)], ..Links::default() },
            payload: vec![count; 20],
        };
        store.append(&store.recover(partition)?, vec![record; count.into()])?;
    }
    let written = read_all(&*store, partition)?;

    let mut files: Vec<_> =
        fs.files().into_iter().filter(|(path, _)| path.starts_with("/store/partitions")).collect();
    for &[how, low, high, value] in edits.as_chunks().0.iter().take(32) {
        let index = usize::from(how >> 2) % files.len();
        let bytes = &mut files[index].1;
        let at = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() + 1);
        match how & 3 {
            0 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= value),
            1 => bytes.truncate(at),
            2 => bytes.iter_mut().skip(at).take(value.into()).for_each(|byte| *byte = 0),
            _ => bytes.extend_from_within(at..bytes.len().min(at + usize::from(value))),
        }
    }
    for (path, bytes) in &files {
        assert!(fs.overwrite(path, bytes).is_ok());
    }

    let assert_written = |records: &[Record]| {
        let mut with_bodies = records.iter().filter(|record| record.payload.is_some());
        assert!(with_bodies.all(|record| {
            written.get(record.seq.0 as usize - 1).is_some_and(|was| was.payload == record.payload)
        }));
    };
    store.verify(partition)?;
    match read_all(&*store, partition) {
        Err(Error::Corrupt { .. }) => {}
        other => assert_written(&other?),
    }
    store.salvage(partition, Some("ana"))?;
    assert_written(&read_all(&*store, partition)?);
    Ok(())
}

fn read_all(store: &dyn Backend, partition: PartitionId) -> Result<Vec<Record>> {
    let head = store.recover(partition)?;
    let segments: Result<Vec<_>> =
        (1..=head.segment).map(|number| store.read(&head, number, None)).collect();
    Ok(segments?.concat())
}
