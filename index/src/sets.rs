//! The sets of records that nearly every read needs, as roaring bitmaps.

use std::ops::{Index, IndexMut};

use mnemolog_events::{RecordKind, Role};
use roaring::RoaringBitmap;

use crate::layout::Row;

/// Names a set. All but the last two hold only records that have a body.
#[derive(Clone, Copy)]
pub enum Set {
    Kind(RecordKind),
    /// The episodes of a role.
    Role(Role),
    /// Records of any kind that still have a body.
    WithBody,
    /// What recall can find.
    Searchable,
    /// Memories that have a scope.
    Scoped,
    /// What these records end, here or earlier.
    Ended,
    /// What these records cite or saw, here or earlier.
    Linked,
}

const KINDS: usize = RecordKind::ALL.len();
const ROLES: usize = 4;
/// How many of the sets are of a segment's own records.
const OWN: usize = KINDS + ROLES + 3;

impl Set {
    fn position(self) -> usize {
        match self {
            Self::Kind(kind) => kind as usize,
            Self::Role(role) => KINDS + usize::from(Row::role_code(role)),
            Self::WithBody => KINDS + ROLES,
            Self::Searchable => KINDS + ROLES + 1,
            Self::Scoped => KINDS + ROLES + 2,
            Self::Ended => OWN,
            Self::Linked => OWN + 1,
        }
    }
}

/// Every [`Set`], for one segment or a whole view.
#[derive(Default)]
pub struct Sets([RoaringBitmap; OWN + 2]);

impl Sets {
    /// The sets of a segment's own records.
    pub fn own(&self) -> &[RoaringBitmap] {
        &self.0[..OWN]
    }

    pub fn own_mut(&mut self) -> &mut [RoaringBitmap] {
        &mut self.0[..OWN]
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|set| set.serialized_size() * 2).sum()
    }

    pub fn write(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for mut set in self.0.iter().cloned() {
            set.optimize();
            set.serialize_into(&mut bytes).expect("a vector takes any write");
        }
        bytes
    }

    pub fn read(mut bytes: &[u8]) -> Option<Self> {
        let mut sets = Self::default();
        for set in &mut sets.0 {
            *set = RoaringBitmap::deserialize_from(&mut bytes).ok()?;
        }
        Some(sets)
    }
}

impl Index<Set> for Sets {
    type Output = RoaringBitmap;

    fn index(&self, set: Set) -> &RoaringBitmap {
        &self.0[set.position()]
    }
}

impl IndexMut<Set> for Sets {
    fn index_mut(&mut self, set: Set) -> &mut RoaringBitmap {
        &mut self.0[set.position()]
    }
}
