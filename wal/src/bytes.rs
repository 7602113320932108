//! How integers, checksums and hexadecimal are encoded in every file of a store.

use crate::PartitionId;

/// Reads fields off the front of a slice. Each method gives `None` if the bytes run out.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Unsigned LEB128.
    pub fn varint(&mut self) -> Option<u32> {
        let mut value = 0u64;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value.try_into().ok();
            }
        }
        None
    }
}

pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// CRC-32 of the partition's id and then the bytes, so that another log's bytes never pass.
pub(crate) fn checksum(partition: PartitionId, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&partition.0.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize()
}

/// The bytes, followed by their checksum.
pub(crate) fn with_checksum(partition: PartitionId, mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(partition, &bytes).to_le_bytes());
    bytes
}

/// The reverse of `with_checksum`.
pub(crate) fn checked(partition: PartitionId, bytes: &[u8]) -> Option<Reader<'_>> {
    let (content, sum) = bytes.split_last_chunk()?;
    (checksum(partition, content) == u32::from_le_bytes(*sum)).then_some(Reader(content))
}

pub(crate) fn to_hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

pub(crate) fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let pairs = text.as_bytes().chunks(2);
    let bytes = pairs.map(|pair| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8));
    bytes.collect::<Option<Vec<u8>>>()?.try_into().ok()
}
