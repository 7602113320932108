//! Keeps the best few of a stream.

/// The greatest items pushed so far. It gathers twice what it keeps and then halves them, which
/// costs less than a heap.
pub struct Top<T> {
    items: Vec<T>,
    keep: usize,
    floor: Option<T>,
}

impl<T: Ord + Copy> Top<T> {
    pub fn new(keep: usize) -> Self {
        Self { items: Vec::new(), keep: keep.max(1), floor: None }
    }

    /// Nothing below this can still be among the best.
    #[inline]
    pub fn floor(&self) -> Option<T> {
        self.floor
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.floor.is_none_or(|floor| item > floor) {
            self.items.push(item);
            if self.items.len() / 2 >= self.keep {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        if self.items.len() > self.keep {
            self.floor = Some(*self.items.select_nth_unstable_by(self.keep - 1, |a, b| b.cmp(a)).1);
            self.items.truncate(self.keep);
        }
    }

    pub fn into_unsorted(mut self) -> Vec<T> {
        self.cut();
        self.items
    }

    /// The best first.
    pub fn into_sorted(self) -> Vec<T> {
        let mut items = self.into_unsorted();
        items.sort_unstable_by(|a, b| b.cmp(a));
        items
    }
}

/// A score and a record in one integer, which sorts by score and then by place in the log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked(u64);

impl Ranked {
    #[inline]
    pub fn new(score: f32, seq: u32) -> Self {
        let bits = score.to_bits();
        let ordered = if score.is_sign_negative() { !bits } else { bits | 1 << 31 };
        Self(u64::from(ordered) << 32 | u64::from(seq))
    }

    #[inline]
    pub fn score(self) -> f32 {
        let ordered = (self.0 >> 32) as u32;
        f32::from_bits(if ordered >> 31 == 0 { !ordered } else { ordered & !(1 << 31) })
    }

    #[inline]
    pub fn seq(self) -> u32 {
        self.0 as u32
    }
}
