//! What makes a reminder due.

use std::time::Duration;

use mnemolog::{
    Episode, ErrorKind, Forget, Item, Name, Reminder, Role, Run, Store, Timestamp, Watch,
};

use crate::clock::Clock;
use crate::world::{World, files_in, time};

const LEASE: Duration = Duration::from_secs(60);

/// Takes and acknowledges whatever is due, and gives the texts.
fn deliver(store: &Store) -> Vec<String> {
    let taken = store.take_reminders(LEASE, 100).unwrap();
    for delivery in &taken {
        store.user(&delivery.user).unwrap().acknowledge(delivery.id).unwrap();
    }
    taken.into_iter().map(|delivery| delivery.reminder.text).collect()
}

/// When a schedule is delivered to a worker that looks every ten minutes for 30 hours.
fn deliveries(schedule: &str, zone: &str, from: &str) -> Vec<Timestamp> {
    let clock = Clock::at(from);
    let world = clock.world();
    world.user("ana").remind(Reminder::cron(schedule, zone, "Now")).unwrap();
    let polls = (1..=180).map(|poll| time(from) + Duration::from_secs(600 * poll));
    polls
        .filter(|now| {
            clock.set(&now.to_string());
            !deliver(&world.store).is_empty()
        })
        .collect()
}

#[test]
fn a_dated_reminder_is_due_from_its_time_and_then_done() {
    let clock = Clock::at("2026-01-01");
    let world = clock.world();
    let ana = world.user("ana");
    let id = ana.remind(Reminder::at(time("2026-03-01T09:00Z"), "Renew")).unwrap().id;
    ana.remind(Reminder::at(time("1960-01-01"), "Late")).unwrap();
    ana.remind(Reminder::at(time("2026-02-01"), "Lapsed").expires(time("2026-02-02"))).unwrap();
    assert_eq!(deliver(&world.store), ["Late"]);

    clock.set("2026-03-01T08:59:59.999999Z");
    assert!(deliver(&world.store).is_empty());
    assert_eq!(ana.acknowledge(id).unwrap_err().kind(), ErrorKind::Conflict);
    clock.set("2026-03-01T09:00Z");
    assert_eq!(ana.due_reminders(None).unwrap().len(), 1);
    assert_eq!(deliver(&world.store), ["Renew"]);

    clock.set("2027-01-01");
    assert!(deliver(&world.store).is_empty() && ana.reminders(None).unwrap().is_empty());
    assert!(ana.get(id).unwrap().reminder().unwrap().done);
}

#[test]
fn a_time_that_summer_skips_comes_at_the_end_of_the_gap() {
    // Oslo goes from 02:00 to 03:00 at 01:00 UTC.
    let expected = ["2026-03-29T01:00Z", "2026-03-30T00:30Z"].map(time);
    assert_eq!(deliveries("30 2 * * *", "Europe/Oslo", "2026-03-28T22:00Z"), expected);
    let twice_a_day = deliveries("30 2,14 * * *", "Europe/Oslo", "2026-03-28T22:00Z");
    assert_eq!(twice_a_day, [expected[0], time("2026-03-29T12:30Z"), expected[1]]);
}

#[test]
fn a_time_that_autumn_repeats_comes_once() {
    // New York goes from 02:00 back to 01:00 at 06:00 UTC.
    let (zone, from) = ("America/New_York", "2026-11-01T03:00Z");
    let expected = ["2026-11-01T05:30Z", "2026-11-02T06:30Z"].map(time);
    assert_eq!(deliveries("30 1 * * *", zone, from), expected);
    assert_eq!(deliveries("0 * * * *", zone, from).len(), 30);

    // A worker that is late takes it during the repeated hour.
    let clock = Clock::at(from);
    let world = clock.world();
    let ana = world.user("ana");
    ana.remind(Reminder::cron("30 1 * * *", zone, "Now")).unwrap();
    clock.set("2026-11-01T06:10Z");
    assert_eq!(deliver(&world.store).len(), 1);
    assert_eq!(ana.reminders(None).unwrap()[0].reminder().unwrap().due, Some(expected[1]));
}

#[test]
fn what_is_missed_while_nothing_runs_fires_once() {
    let clock = Clock::at("2026-01-01");
    let world = clock.world();
    world.user("ana").remind(Reminder::cron("0 9 * * *", "UTC", "Stand up")).unwrap();

    clock.set("2026-06-01T12:00Z");
    let store = world.open(clock.builder());

    assert_eq!([deliver(&store).len(), deliver(&store).len()], [1, 0]);
    clock.set("2026-06-02T09:00Z");
    assert_eq!(deliver(&store).len(), 1);
}

#[test]
fn a_wrong_schedule_or_zone_is_refused_by_name() {
    let world = World::new();
    for (schedule, zone, named) in [
        ("every day", "UTC", "not a cron expression"),
        ("*/0 * * * *", "UTC", "not a cron expression"),
        ("0 9 * * *", "Mars/Olympus", "Mars/Olympus"),
        ("0 0 30 2 *", "UTC", "no time in the future"),
    ] {
        let error = world.user("ana").remind(Reminder::cron(schedule, zone, "x")).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(named), "{error}");
    }
    assert!(world.store.users("").unwrap().is_empty());
}

#[test]
fn a_signal_fires_those_that_wait_for_it_in_its_scope() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remind(Reminder::on_signal("released", "Once")).unwrap();
    ana.remind(Reminder::on_signal("released", "Always").repeating()).unwrap();
    ana.remind(Reminder::on_signal("released", "Shop").scope("shop")).unwrap();
    assert_eq!(
        [ana.signal("other").unwrap(), world.user("bo").signal("released").unwrap()],
        [0, 0]
    );

    assert_eq!([ana.signal("released").unwrap(), ana.signal("released").unwrap()], [2, 0]);
    assert_eq!(deliver(&world.store), ["Once", "Always"]);

    ana.signal(Name::new("released").scope("shop")).unwrap();
    assert_eq!(deliver(&world.store), ["Always", "Shop"]);
}

#[test]
fn a_signal_that_comes_while_a_worker_has_the_reminder_is_not_lost() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remind(Reminder::on_signal("pushed", "Build").repeating()).unwrap();
    ana.signal("pushed").unwrap();
    let [delivery] = ana.take_reminders(LEASE, 9).unwrap().try_into().unwrap();

    ana.signal("pushed").unwrap();
    assert!(deliver(&world.store).is_empty());
    ana.acknowledge(delivery.id).unwrap();

    assert_eq!([deliver(&world.store).len(), deliver(&world.store).len()], [1, 0]);
}

#[test]
fn an_episode_fires_the_reminders_whose_conditions_it_all_meets() {
    let world = World::new();
    let ana = world.user("ana");
    let travel = Watch::new().containing("japan").role(Role::User);
    ana.remind(Reminder::on_episode(travel, "Mention the visa")).unwrap();
    let failure = Watch::new().task("deploy").outcome("failure").metadata("repo", "shop");
    ana.remind(Reminder::on_episode(failure, "Page Bo")).unwrap();
    let failed = Episode::run(Run::new("deploy").outcome("failure"));

    ana.remember_all([Episode::assistant("Japan is far"), failed.clone()]).unwrap();
    assert!(deliver(&world.store).is_empty());

    ana.remember(failed.metadata("repo", "shop")).unwrap();
    assert_eq!(deliver(&world.store), ["Page Bo"]);
    let cause = ana.remember("I fly to JAPAN in May").unwrap();
    assert_eq!(world.store.take_reminders(LEASE, 9).unwrap()[0].cause, Some(cause));
}

#[test]
fn a_reminder_that_is_cancelled_or_forgotten_never_comes() {
    let world = World::new();
    let past = |text| Reminder::at(time("2020-01-01"), text);
    let ana = world.user("ana");
    ana.cancel_reminder(ana.remind(past("Cancelled")).unwrap().id).unwrap();
    let source = ana.remember("Remind me of QX71").unwrap();
    ana.remind(past("QX71").source(source)).unwrap();
    ana.forget(Forget::memory(source)).unwrap();
    ana.remind(Reminder::on_episode(Watch::new().containing("qx71"), "Warn")).unwrap();
    ana.forget(Forget::matching("QX71")).unwrap();
    world.user("bo").remind(past("Erased with its user")).unwrap();
    world.user("bo").forget(Forget::all()).unwrap();

    assert!(deliver(&world.store).is_empty());
    assert!(!world.any_file_contains("QX71") && !world.any_file_contains("Cancelled"));
    assert_eq!(crate::world::files_in(&world.path().join("due")).len(), 0);
}

#[test]
fn an_export_keeps_what_is_done_done_and_what_is_due_due() {
    let world = World::new();
    let ana = world.user("ana");
    let wait = || ana.remind(Reminder::on_signal("go", "Twin")).unwrap();
    wait();
    ana.signal("go").unwrap();
    deliver(&world.store);
    wait();
    ana.signal("go").unwrap();
    ana.remind(Reminder::cron("0 9 1 1 *", "Asia/Tokyo", "New year")).unwrap();
    let import = |into| {
        let mut importer = world.store.importer();
        ana.export().for_each(|it| importer.add(into, Item::Exported(it.unwrap())).unwrap());
        importer.finish().unwrap().imported
    };

    assert_eq!([import("bo"), import("bo"), import("ana")], [3, 0, 0]);

    assert_eq!(deliver(&world.store), ["Twin", "Twin"]);
    assert_eq!(world.user("bo").reminders(None).unwrap().len(), 1);
}

#[test]
fn nothing_is_delivered_to_a_user_whose_erasure_stopped_after_taking_their_name() {
    let world = World::new();
    world.user("ana").remind(Reminder::at(time("2020-01-01"), "Call the clinic")).unwrap();
    let name = files_in(&world.path().join("users")).pop().unwrap();
    let unowned = name.with_extension("unowned");

    std::fs::rename(&name, &unowned).unwrap();
    assert!(world.user("ana").reminders(None).unwrap().is_empty());
    assert!(deliver(&world.store).is_empty());

    std::fs::rename(&unowned, &name).unwrap();
    assert_eq!(deliver(&world.store), ["Call the clinic"]);
}
