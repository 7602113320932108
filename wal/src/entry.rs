//! One record, byte by byte: a permanent skeleton, and a body that can be erased.

use crate::bytes::{Reader, checked, checksum, put_varint};
use crate::cipher::{Cipher, Position};
use crate::{Error, Hash, Links, Location, PartitionId, Record, Result, Seq};

/// The length of the random salt at the start of a body.
pub(crate) const SALT: usize = 16;

/// No entry is shorter than this.
pub(crate) const MIN_BYTES: usize = 50;

/// The error for a body that passes its checksum but does not decrypt. The key is probably wrong.
pub(crate) const UNDECRYPTABLE: &str = "a record's body does not decrypt";

// The checksum leaves out the state byte, so that writing that one byte, which cannot tear, erases
// a body in place. The two values differ in four bits, and neither is the zero that a hole reads
// as.
const PRESENT: u8 = 0x3c;
pub(crate) const ERASED: u8 = 0x5a;

// An entry's checksum is XORed with its sequence number times an odd factor. That can be inverted,
// so salvage can recover the number of an entry that it finds alone. Damage gives a number far from
// the true one.
const SEQ_FACTOR: u32 = 0x9e37_79b1;
const SEQ_FACTOR_INVERSE: u32 = 0x0e8b_2f51;

/// A record as stored in a segment. Its checksums are checked, but its body is not decrypted.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub seq: Seq,
    pub location: Location,
    /// Kind, time, links and commitment: what the chain covers.
    pub skeleton: &'a [u8],
    pub body: Body<'a>,
    /// The stored body and its checksum, which follow the state byte. Zeros after an erasure in
    /// place.
    pub body_area: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Body<'a> {
    /// Salt and payload, encrypted if the store is.
    Present(&'a [u8]),
    Erased,
    Damaged,
}

impl<'a> Entry<'a> {
    /// Parses the entry at the start of `bytes`. Its sequence number is whatever makes the
    /// checksum right, so the caller must compare it with the one that it expects.
    pub fn parse(
        partition: PartitionId,
        bytes: &'a [u8],
        segment: u32,
        offset: u32,
    ) -> Option<Self> {
        let mut reader = Reader(bytes);
        let so_far = |reader: &Reader| &bytes[..bytes.len() - reader.0.len()];
        reader.take(9)?;
        for _ in 0..3 {
            for _ in 0..reader.varint()? {
                reader.varint().filter(|gap| *gap > 0)?;
            }
        }
        reader.take(32)?;
        let skeleton = so_far(&reader);
        let body_len = reader.varint()?;
        let summed = so_far(&reader);
        let (sum, state) = (reader.u32()?, reader.u8()?);
        let body_area = reader.take(body_len as usize)?;
        let body = match state {
            PRESENT => {
                checked(partition, body_area).map_or(Body::Damaged, |body| Body::Present(body.0))
            }
            ERASED => Body::Erased,
            _ => Body::Damaged,
        };
        let location = Location { segment, offset, len: so_far(&reader).len().try_into().ok()? };
        let seq = Seq((sum ^ checksum(partition, summed)).wrapping_mul(SEQ_FACTOR_INVERSE));
        Some(Self { seq, location, skeleton, body, body_area })
    }

    /// Where the state byte lies in the segment. The body follows it.
    pub fn state_offset(&self) -> u64 {
        u64::from(self.location.offset) + u64::from(self.location.len)
            - self.body_area.len() as u64
            - 1
    }

    /// The record without its payload.
    pub fn without_payload(&self) -> Option<Record> {
        let mut reader = Reader(self.skeleton);
        let (kind, recorded) = (reader.u8()?, i64::from_le_bytes(reader.array()?));
        let mut list = || read_links(&mut reader, self.seq);
        let links = Links { cites: list()?, saw: list()?, ends: list()? };
        let (seq, location, commitment) = (self.seq, self.location, reader.array()?);
        Some(Record { seq, recorded, kind, links, commitment, location, payload: None })
    }

    /// The record, with its payload checked against the commitment; or what is wrong with it.
    pub fn open(&self, cipher: &Cipher) -> std::result::Result<Record, &'static str> {
        let mut record = self.without_payload().ok_or("a record links to one before the first")?;
        let stored = match self.body {
            Body::Present(stored) => stored,
            Body::Erased => return Ok(record),
            Body::Damaged => return Err("a record's body fails its checksum"),
        };
        let body = cipher.decrypt(Position::Body(self.seq), stored).ok_or(UNDECRYPTABLE)?;
        let (salt, payload) = body.split_first_chunk().ok_or("a record's body has no salt")?;
        if commitment_of(salt, payload) != record.commitment {
            return Err("a record's body does not match its commitment");
        }
        record.payload = Some(payload.to_vec());
        Ok(record)
    }
}

/// BLAKE3 of the payload, keyed by the salt.
pub(crate) fn commitment_of(salt: &[u8; SALT], payload: &[u8]) -> Hash {
    let mut key = [0; 32];
    key[..SALT].copy_from_slice(salt);
    blake3::keyed_hash(&key, payload).into()
}

/// The chain of an empty log.
pub(crate) fn chain_start(partition: PartitionId) -> Hash {
    blake3::derive_key("mnemolog 1 chain", &partition.0.to_le_bytes())
}

/// The chain after one more skeleton.
pub(crate) fn extend_chain(chain: &Hash, seq: Seq, skeleton: &[u8]) -> Hash {
    blake3::Hasher::new_keyed(chain).update(&seq.0.to_le_bytes()).update(skeleton).finalize().into()
}

/// A record's skeleton.
pub(crate) fn skeleton_of(record: &Record) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(64);
    out.push(record.kind);
    out.extend(record.recorded.to_le_bytes());
    for list in [&record.links.cites, &record.links.saw, &record.links.ends] {
        put_varint(&mut out, list.len() as u32);
        let mut above = record.seq;
        for &link in list.iter().rev() {
            if link >= above || link == Seq(0) {
                return Err(Error::Invalid(
                    "links must name earlier records, in ascending order".into(),
                ));
            }
            put_varint(&mut out, above.0 - link.0);
            above = link;
        }
    }
    out.extend(record.commitment);
    Ok(out)
}

fn read_links(reader: &mut Reader, mut above: Seq) -> Option<Vec<Seq>> {
    let mut links = Vec::new();
    for _ in 0..reader.varint()? {
        above = Seq(above.0.checked_sub(reader.varint()?).filter(|seq| *seq > 0)?);
        links.push(above);
    }
    links.reverse();
    Some(links)
}

/// Appends an entry. Without a body it is an erased one.
pub(crate) fn put_entry(
    out: &mut Vec<u8>,
    partition: PartitionId,
    seq: Seq,
    skeleton: &[u8],
    body: Option<&[u8]>,
) {
    let start = out.len();
    out.extend_from_slice(skeleton);
    put_varint(out, body.map_or(0, |body| body.len() as u32 + 4));
    let sum = checksum(partition, &out[start..]) ^ seq.0.wrapping_mul(SEQ_FACTOR);
    out.extend(sum.to_le_bytes());
    out.push(if body.is_some() { PRESENT } else { ERASED });
    if let Some(body) = body {
        out.extend_from_slice(body);
        out.extend(checksum(partition, body).to_le_bytes());
    }
}
