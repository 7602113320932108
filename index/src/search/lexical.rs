//! BM25 over the live memories of every segment.

use super::allowed::Allowed;
use super::top::{Ranked, Top};
use crate::View;
use crate::dictionary::Key;
use crate::layout::Posting;
use crate::segment::Segment;
use crate::sets::Set;

/// How soon the repeats of a word stop counting.
const K1: f32 = 1.2;
/// How much a long text is discounted.
const B: f32 = 0.75;
/// A longer query is matched by its rarest words.
const MAX_TERMS: usize = 256;

/// Each memory's score for a query's words.
pub struct Lexical<'a> {
    view: &'a View,
    /// For each segment, its first record and its rows' scores, unless none has a word.
    scores: Vec<(u32, Vec<f32>)>,
    /// The best allowed memories, best first.
    pub best: Vec<Ranked>,
}

struct Term<'a> {
    rarity: f32,
    /// By segment.
    postings: Vec<&'a [Posting]>,
}

impl<'a> Lexical<'a> {
    pub fn new(view: &'a View, words: &[String], allowed: &Allowed, keep: usize) -> Self {
        let segments: Vec<Segment<'_>> = view.segments().collect();
        let memories = view.live_set(Set::Searchable).len() as f32;
        let terms = terms(view, &segments, words, memories);
        let per_word = K1 * B * memories / view.total_length().max(1) as f32;

        let mut best = Top::new(keep);
        let mut all = Vec::with_capacity(segments.len());
        for (position, segment) in segments.into_iter().enumerate() {
            let (first, lengths) = (segment.first(), segment.lengths());
            let matches = terms.iter().any(|term| !term.postings[position].is_empty());
            if !matches || !allowed.any_in(segment.seqs()) {
                all.push((first, Vec::new()));
                continue;
            }
            let mut scores = vec![0.0; lengths.len()];
            for term in &terms {
                for posting in term.postings[position] {
                    let count = f32::from(posting.count());
                    let damping =
                        K1 * (1.0 - B) + per_word * f32::from(lengths[posting.row()].get());
                    scores[posting.row()] += term.rarity * count / (count + damping);
                }
            }
            collect(&scores, first, allowed, &mut best);
            all.push((first, scores));
        }
        Self { view, scores: all, best: best.into_sorted() }
    }

    pub fn score(&self, seq: u32) -> f32 {
        let (first, scores) = &self.scores[self.view.position_of(seq)];
        scores.get(seq.wrapping_sub(*first) as usize).copied().unwrap_or(0.0)
    }
}

fn terms<'a>(
    view: &View,
    segments: &[Segment<'a>],
    words: &[String],
    memories: f32,
) -> Vec<Term<'a>> {
    let unpurged = view.unpurged_set();
    let ended: Vec<Vec<usize>> = segments
        .iter()
        .map(|it| unpurged.range(it.seqs()).map(|seq| (seq - it.first()) as usize).collect())
        .collect();
    let mut terms = Vec::new();
    for word in words {
        let key = Key::new(word.as_bytes());
        let postings: Vec<_> = segments.iter().map(|segment| segment.word(&key)).collect();
        let holders: usize = postings.iter().zip(&ended).map(|(it, ended)| live(it, ended)).sum();
        if holders > 0 {
            let rarity = ((memories + 1.0) / (holders as f32 + 0.5)).ln();
            terms.push(Term { rarity, postings });
        }
    }
    terms.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
    terms.truncate(MAX_TERMS);
    terms
}

/// How many postings are not of these rows.
fn live(postings: &[Posting], ended: &[usize]) -> usize {
    if ended.len() < postings.len() {
        let has = |row: &&usize| postings.binary_search_by_key(*row, |it| it.row()).is_ok();
        postings.len() - ended.iter().filter(has).count()
    } else {
        postings.iter().filter(|it| ended.binary_search(&it.row()).is_err()).count()
    }
}

fn collect(scores: &[f32], first: u32, allowed: &Allowed, best: &mut Top<Ranked>) {
    const LANES: usize = 16;
    for (group, scores) in scores.chunks(LANES).enumerate() {
        let floor = best.floor().map_or(f32::MIN_POSITIVE, Ranked::score);
        // No early exit, so that this is vectorized. Most groups stop here.
        if !scores.iter().fold(false, |any, &score| any | (score >= floor)) {
            continue;
        }
        for (seq, &score) in (first + (group * LANES) as u32..).zip(scores) {
            if score >= floor && allowed.contains(seq) {
                best.push(Ranked::new(score, seq));
            }
        }
    }
}
