//! The memories of the times that a query names.

use roaring::RoaringBitmap;

use super::allowed::Allowed;
use crate::View;
use crate::text::dates::Period;

/// A period longer than this, such as a year, says little about which memory is meant.
const SHARP_DAYS: i32 = 40;
const VAGUE_SHARE: f32 = 0.4;

pub struct Dated {
    pub memories: Allowed,
    /// How much being among them says, up to 1.
    pub share: f32,
}

impl Dated {
    /// The allowed memories that are from one of these periods, or speak of one.
    pub fn new(view: &View, periods: &[Period], allowed: &Allowed) -> Self {
        let is_sharp = |period: &Period| period.days() <= SHARP_DAYS;
        let any_sharp = periods.iter().any(is_sharp);
        let periods: Vec<Period> =
            periods.iter().copied().filter(|it| is_sharp(it) == any_sharp).collect();

        let mut memories = RoaringBitmap::new();
        for (since, until) in periods.iter().map(|period| period.seconds()) {
            memories |= view.during((since, 0)..(until, 0));
        }
        if let Some(hull) = periods.iter().copied().reduce(hull) {
            for mention in view.segments().flat_map(|segment| segment.mentions()) {
                let named = Period { first: mention.first.get(), last: mention.last.get() };
                // "Last year" is no answer to a question about one day of it.
                let fits = |it: &Period| it.overlaps(named) && named.days() <= it.days().max(14);
                if hull.overlaps(named) && periods.iter().any(fits) {
                    memories.insert(mention.seq.get());
                }
            }
        }
        let share = if any_sharp { 1.0 } else { VAGUE_SHARE };
        Self { memories: Allowed::new(memories & &allowed.set), share }
    }
}

fn hull(a: Period, b: Period) -> Period {
    Period { first: a.first.min(b.first), last: a.last.max(b.last) }
}
