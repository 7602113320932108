use std::error::Error as _;
use std::{fs, io, iter};

use mnemolog::models::ModelError;
use mnemolog::{Error, ErrorKind, Invalid};

use crate::world::World;

#[test]
fn a_failure_of_the_file_system_keeps_its_cause() {
    let world = World::new();
    fs::remove_dir(world.path().join("inbox")).unwrap();
    fs::write(world.path().join("inbox"), "not a folder").unwrap();

    let error = world.user("ana").remember("walnuts").unwrap_err();

    let mut causes = iter::successors(error.source(), |&cause| cause.source());
    assert!(causes.any(|cause| cause.is::<io::Error>()), "{error:?}");
}

#[test]
fn refused_input_and_a_models_failure_keep_their_causes() {
    let refused = World::new().store.user("").unwrap_err();
    assert!(refused.source().unwrap().is::<Invalid>());
    assert_eq!(refused.code(), "invalid");

    let failed = Error::from(ModelError::transient("overloaded"));
    assert!(failed.source().unwrap().downcast_ref::<ModelError>().unwrap().is_transient());
    assert_eq!(failed.clone(), failed);
}

#[test]
fn the_codes_never_change() {
    use ErrorKind::*;
    for (kind, code) in [
        (Invalid, "invalid"),
        (NotFound, "not_found"),
        (Conflict, "conflict"),
        (Busy, "busy"),
        (Unavailable, "unavailable"),
        (StorageFull, "storage_full"),
        (OutcomeUnknown, "outcome_unknown"),
        (Corrupt, "corrupt"),
        (NewerFormat, "newer_format"),
    ] {
        assert_eq!(kind.code(), code);
    }
}
