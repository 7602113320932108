//! Any additions to the built-in extractor's vocabulary.
#![no_main]

use mnemolog::ErrorKind;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let store = mnemolog_fuzz::store(|builder| builder);
    let mut policy = store.policy().unwrap();
    policy.vocabulary = String::from_utf8_lossy(data).into();
    if let Err(error) = store.set_policy(policy) {
        return assert_eq!(error.kind(), ErrorKind::Invalid);
    }
    let user = store.user("ana").unwrap();
    user.remember("I row a red kayak. My new boat is a canoe, and I sold the kayak.").unwrap();
    user.consolidate().unwrap();
});
