use mnemolog::{Episode, ErrorKind, Item, Memory, Run, ToolCall};

use crate::world::{World, time};

#[test]
fn an_export_imports_back_without_loss_and_only_once() {
    let world = World::new();
    let ana = world.user("ana");
    let episodes = [
        Episode::user("hello").session("s").speaker("Ana").metadata("n", 1).vector([0.0, 1.0]),
        Episode::assistant("").calls(ToolCall::new("c1", "search", "{}")).scope("shop"),
        Episode::tool("").answers("c1").importance(2).expires(time("2999-01-01")),
        Episode::run(Run::new("deploy").inputs(serde_json::json!({"to": "prod"})).outcome("ok")),
    ];
    ana.remember_all(episodes.into_iter().enumerate().map(|(n, it)| it.key(n.to_string())))
        .unwrap();
    let exported: Vec<Memory> = ana.export().map(Result::unwrap).collect();
    assert_eq!(exported[0].vector, Some(vec![0.0, 1.0]));

    let copy = World::new();
    let totals = [(); 2].map(|()| {
        let mut importer = copy.store.importer();
        for memory in &exported {
            let line = serde_json::to_string(memory).unwrap();
            importer.add("ana", Item::Exported(serde_json::from_str(&line).unwrap())).unwrap();
        }
        let totals = importer.finish().unwrap();
        (totals.imported, totals.duplicates)
    });

    assert_eq!(totals, [(4, 0), (0, 4)]);
    for (original, back) in exported.iter().zip(copy.user("ana").export()) {
        let mut back = back.unwrap();
        (back.id, back.recorded) = (original.id, original.recorded);
        assert_eq!(&back, original);
    }
}

#[test]
fn checking_finds_what_would_fail_and_stores_nothing() {
    let world = World::new();
    world.user("ana").remember(Episode::user("stored").key("old")).unwrap();
    let mut importer = world.store.importer();
    let mut check =
        |user, episode| importer.check(user, &Item::Episode(episode)).map_err(|it| it.kind());

    assert_eq!(check("ana", Episode::user("stored").key("old")), Ok(()));
    assert_eq!(check("bo", Episode::user("new").key("old").vector([1.0])), Ok(()));
    assert_eq!(check("bo", Episode::user("changed").key("old")), Err(ErrorKind::Conflict));
    assert_eq!(check("ana", Episode::user("changed").key("old")), Err(ErrorKind::Conflict));
    assert_eq!(check("ana", Episode::user("wide").vector([1.0, 2.0])), Err(ErrorKind::Invalid));
    assert_eq!(check("", Episode::user("nobody's")), Err(ErrorKind::Invalid));
    assert_eq!(world.store.users("").unwrap(), ["ana"]);
}
