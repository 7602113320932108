//! A receipt says what was erased, and no altered one passes.

use mnemolog::{Episode, Forget, Receipt, User};
use serde_json::{Value, json};

use crate::world::World;

/// Erases a fact whose source stays, so that the receipt has every field.
fn erase_fact(ana: &User) -> Receipt {
    ana.remember("I live in Oslo").unwrap();
    ana.consolidate().unwrap();
    ana.forget(ana.fact("city").unwrap().unwrap().id).unwrap()
}

/// The receipt with each field changed in turn, and that field's name.
fn forgeries(receipt: &Receipt) -> Vec<(&'static str, Value)> {
    let changes = [
        ("/at", json!("2020-01-01T00:00:00Z")),
        ("/counts", json!({"fact": 2})),
        ("/counts", json!({"fact": 1, "episode": 1})),
        ("/purged", json!(false)),
        ("/still_stated_by", json!([])),
        ("/covered", Value::Null),
        ("/covered/by", json!("user")),
        ("/covered/log", json!("0".repeat(32))),
        ("/covered/records", json!([[1, 9]])),
    ];
    let forge = |(path, value): (&'static str, Value)| {
        let mut forged = json!(receipt);
        *forged.pointer_mut(path).unwrap() = value;
        (path.split('/').nth(1).unwrap(), forged)
    };
    changes.map(forge).into()
}

#[test]
fn a_receipt_is_checked_in_every_field() {
    let world = World::new();
    let receipt = erase_fact(&world.user("ana"));
    let report = world.store.check_receipt(&receipt).unwrap();
    assert!(report.is_intact());
    assert_eq!(report.receipts, world.user("ana").receipts().unwrap());
    assert_eq!(report.receipts, std::slice::from_ref(&receipt));

    for (field, forged) in forgeries(&receipt) {
        let report = world.store.check_receipt(&serde_json::from_value(forged).unwrap()).unwrap();
        assert_eq!((report.is_intact(), report.mismatches), (false, 1), "{field}");
        assert!(report.findings[0].message.ends_with(field), "{field}: {report:?}");
    }
}

#[test]
fn the_receipt_for_a_whole_user_is_checked_in_every_field() {
    let world = World::new();
    world.user("ana").remember("The hives are calm").unwrap();
    let receipt = world.user("ana").forget(Forget::all()).unwrap();
    assert!(world.store.check_receipt(&receipt).unwrap().is_intact());

    let (mut uncovered, mut unpurged) = (receipt.clone(), receipt);
    (uncovered.covered, unpurged.purged) = (None, false);
    for forged in [uncovered, unpurged] {
        assert_eq!(world.store.check_receipt(&forged).unwrap().mismatches, 1);
    }
}

#[test]
fn a_receipt_shows_what_it_covered() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember("The hives are calm").unwrap();
    let id = ana.remember(Episode::user("Locker qx71").key("k")).unwrap().to_string();
    let covered = ana.forget(Forget::key("k")).unwrap().covered.unwrap();
    let (log, record) = id.split_once('-').unwrap();
    assert_eq!(covered.by.as_deref(), Some("key"));
    assert!(covered.log.starts_with(log));
    assert_eq!(covered.records, [(record.parse().unwrap(), record.parse().unwrap())]);

    let whole = ana.forget(Forget::all()).unwrap().covered.unwrap();
    assert_eq!(
        (whole.by.as_deref(), whole.log, whole.records),
        (Some("user"), covered.log, vec![])
    );
}

#[test]
fn the_receipt_for_a_topic_is_as_the_ledger_has_it() {
    let world = World::new();
    let ana = world.user("ana");
    let spared = ana.remember(Episode::user("The hives are calm").session("a")).unwrap();
    ana.remember(Episode::user("I sold two hives").session("b")).unwrap();
    let mut receipt = ana.forget(Forget::about("hives").spare([spared])).unwrap();
    assert_eq!(receipt.covered.as_ref().unwrap().by.as_deref(), Some("about"));
    assert!(world.store.check_receipt(&receipt).unwrap().is_intact());
    receipt.still_resembling.push(spared);
    assert_eq!(world.store.check_receipt(&receipt).unwrap().mismatches, 1);
}

#[test]
fn a_deferred_receipt_holds_once_the_purge_is_done() {
    let world = World::new();
    let ana = world.user("ana");
    let receipt = ana.forget(Forget::memory(ana.remember("qx71").unwrap()).defer_purge()).unwrap();
    assert!(!world.store.check_receipt(&receipt).unwrap().is_intact());
    world.store.upkeep().unwrap();
    assert!(world.store.check_receipt(&receipt).unwrap().is_intact());
}

#[cfg(feature = "signing")]
#[test]
fn a_signed_receipt_is_checked_with_only_the_public_key() {
    use mnemolog::{ErrorKind, SigningKey, verify_signature};

    let world = World::new();
    let ana = world.user("ana");
    let [key, other] = ["1f", "2e"].map(|it| it.repeat(32).parse::<SigningKey>().unwrap());
    let unsigned = erase_fact(&ana);
    let signed = world.store.sign_receipt(&unsigned.id, &key).unwrap();
    assert!(verify_signature(&signed, &key.public_key()).unwrap());
    assert!(world.store.check_receipt(&signed).unwrap().is_intact());
    assert!(!verify_signature(&signed, &other.public_key()).unwrap());
    assert!(verify_signature(&unsigned, &key.public_key()).is_err());

    let mut added = json!(signed);
    added["user"] = "bo".into();
    for (field, forged) in forgeries(&signed).into_iter().chain([("user", added)]) {
        assert!(!verify_signature(&forged, &key.public_key()).unwrap(), "{field}");
    }
    let mut renamed = signed.clone();
    renamed.signature.as_mut().unwrap().public_key = other.public_key();
    assert_eq!(world.store.check_receipt(&renamed).unwrap().mismatches, 1);

    let pending = ana.forget(Forget::memory(ana.remember("qx71").unwrap()).defer_purge()).unwrap();
    assert_eq!(
        world.store.sign_receipt(&pending.id, &key).unwrap_err().kind(),
        ErrorKind::Conflict
    );
}
