//! Index files are checked before use, and keep nothing of what was purged.

use std::sync::Arc;

use mnemolog_events::{Episode, Event, Fact};
use mnemolog_index::{Sealed, Stamp, Unusable, fuzz};

use crate::log::{Log, STAMP, at};

fn refusal(file: &[u8], stamp: Stamp) -> Option<Unusable> {
    Sealed::open(Arc::new(file.to_vec()), stamp).err()
}

fn small_file() -> Vec<u8> {
    let mut log = Log::default();
    log.say(Episode::user("Ivo keeps bees").vector([1.0, 2.0]));
    log.view().freeze_tail(STAMP)
}

#[test]
fn a_file_that_is_cut_or_altered_anywhere_is_refused() {
    let file = small_file();
    assert_eq!(refusal(&file, STAMP), None);
    for position in 0..file.len() {
        assert_eq!(refusal(&file[..position], STAMP), Some(Unusable::Damaged));
        let mut altered = file.clone();
        altered[position] ^= 4;
        assert!(refusal(&altered, STAMP).is_some(), "byte {position}");
    }
}

#[test]
fn a_stale_file_or_one_of_another_version_says_so() {
    let mut file = small_file();
    assert_eq!(refusal(&file, Stamp([2; 32])), Some(Unusable::Stale));
    file[8] = 200;
    assert_eq!(refusal(&file, STAMP), Some(Unusable::OtherVersion(200)));
}

#[test]
fn nonsense_behind_a_right_checksum_never_panics() {
    let file = fuzz::sample_index_file();
    assert!(fuzz::index_file(&file));
    let mut accepted = 0;
    for position in 0..file.len() {
        for byte in [0xff, file[position].wrapping_add(1)] {
            let mut altered = file.clone();
            altered[position] = byte;
            accepted += usize::from(fuzz::index_file(&altered));
        }
    }
    // Both the checks and the reads behind them were reached.
    assert!((1..2 * file.len()).contains(&accepted));
}

#[test]
fn a_rebuilt_file_is_the_same_whatever_the_purged_records_said() {
    let file = |secret: &str, day: &str, value: f32| {
        let mut log = Log::default();
        log.say(Episode::user("Ivo keeps bees").vector([1.0, 2.0]));
        let episode = Episode::user(secret).key(secret).session(secret).speaker(secret);
        let episode = episode.metadata(secret, secret).at(at(day)).expires(at(day));
        let erased = log.say(episode.vector([value, 1.0]));
        let fact = log.push(Event::Fact(Fact::new("code", secret).text(secret))).seq;
        log.end(&[erased, fact]);
        assert!(log.view().freeze_tail(STAMP).windows(4).any(|it| *it == secret.as_bytes()[..4]));
        log.purged().view().freeze_tail(STAMP)
    };
    assert!(file("qx71", "2020-01-01", 1.0) == file("zebra yesterday", "2031-05-05", -3.0));
}
