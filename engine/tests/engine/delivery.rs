//! Reminders reach a worker at least once, whatever dies.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use mnemolog::wal::{Options, SimFs};
use mnemolog::{ErrorKind, Reminder, Result, Store};

use crate::clock::Clock;
use crate::world::{World, eventually, quiet, time};

const HOUR: Duration = Duration::from_secs(3600);
const NOON: &str = "2026-01-01T12:00Z";

fn due_now() -> Reminder {
    Reminder::at(time(NOON), "Now")
}

/// The other processes of the test below. Each waits for a line, does its job and waits to die.
#[test]
#[ignore = "run by another test, as a process"]
fn process() {
    let Ok(path) = std::env::var("REMINDER_STORE") else { return };
    let store = Clock::at(NOON).builder().open(path).unwrap();
    println!("\n=ready");
    for job in std::io::stdin().lines() {
        let count = match job.unwrap().as_str() {
            "set" => store.user("ana").unwrap().remind(due_now()).map(|_| 1),
            _ => store.take_reminders(HOUR, 9).map(|taken| taken.len()),
        };
        println!("={}", count.unwrap());
    }
}

/// Gives a job to several processes at once, kills them, and adds up their answers.
fn compete(world: &World, job: &str, processes: usize) -> usize {
    let spawn = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "delivery::process", "--ignored", "--nocapture"]);
        command.env("REMINDER_STORE", world.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.spawn().unwrap()
    };
    let answer = |child: &mut Child| {
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        lines.find_map(|line| Some(line.unwrap().strip_prefix('=')?.to_owned())).unwrap()
    };
    let mut children: Vec<Child> = (0..processes).map(spawn).collect();
    children.iter_mut().for_each(|child| drop(answer(child)));
    children.iter().for_each(|child| writeln!(child.stdin.as_ref().unwrap(), "{job}").unwrap());
    let total = children.iter_mut().map(|child| answer(child).parse::<usize>().unwrap()).sum();
    for mut child in children {
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    total
}

#[test]
fn a_killed_process_s_reminder_goes_to_one_of_three_and_again_only_after_the_lease() {
    let clock = Clock::at(NOON);
    let world = clock.world();
    compete(&world, "set", 1);

    assert_eq!(compete(&world, "take", 3), 1);

    clock.set("2026-01-01T12:59:59Z");
    assert_eq!(world.store.take_reminders(HOUR, 9).unwrap(), []);
    clock.set("2026-01-01T13:00Z");
    let [again] = world.store.take_reminders(HOUR, 9).unwrap().try_into().unwrap();
    assert_eq!((again.attempt, again.due), (2, time(NOON)));
}

#[test]
fn only_the_latest_taker_acknowledges_and_may_do_so_twice() {
    let clock = Clock::at(NOON);
    let world = clock.world();
    let ana = world.user("ana");
    ana.remind(due_now()).unwrap();
    let slow = ana.take_reminders(HOUR, 1).unwrap()[0].id;
    clock.set("2026-01-02");
    let second = ana.take_reminders(HOUR, 1).unwrap()[0].id;

    assert_eq!(ana.acknowledge(slow).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(world.user("bo").acknowledge(second).unwrap_err().kind(), ErrorKind::NotFound);
    ana.acknowledge(second).and_then(|()| ana.acknowledge(second)).unwrap();

    clock.set("2027-01-01");
    assert_eq!(ana.take_reminders(HOUR, 1).unwrap(), []);
}

fn open(disk: &Arc<SimFs>, clock: &Clock) -> Result<Store> {
    let options = Options { fs: disk.clone(), segment_bytes: 1 << 14, ..clock.options() };
    quiet().simulate(options).open("/store")
}

#[test]
fn a_power_cut_at_any_call_leaves_a_stored_reminder_to_be_found() {
    for calls in 0.. {
        let (disk, clock) = (SimFs::new(calls), Clock::at("2026-01-01T11:30Z"));
        let store = open(&disk, &clock).unwrap();
        let ana = store.user("ana").unwrap();
        ana.remember("Hello").unwrap();
        disk.crash_after(calls);
        let set = ana.remind(Reminder::cron("0 12 * * *", "UTC", "Noon"));
        clock.set(NOON);
        for delivery in store.take_reminders(HOUR, 9).unwrap_or_default() {
            let _ = ana.acknowledge(delivery.id);
        }
        let crashed = disk.is_dead();

        clock.set("2026-01-05");
        let store = open(&disk.power_cut(), &clock).unwrap();
        let taken = store.take_reminders(HOUR, 9).unwrap().len();

        assert_eq!(taken, store.user("ana").unwrap().reminders(None).unwrap().len(), "{calls}");
        assert!(taken == 1 || set.is_err(), "{calls}");
        if !crashed {
            return assert!(calls > 20);
        }
    }
}

#[test]
fn finding_what_is_due_costs_the_same_however_many_users_have_nothing_due() {
    let calls_among = |users: usize| {
        let (disk, clock) = (SimFs::new(1), Clock::at(NOON));
        let store = open(&disk, &clock).unwrap();
        for number in 0..users {
            let user = store.user(number.to_string()).unwrap();
            user.remind(Reminder::at(time("2030-01-01"), "Later")).unwrap();
            let id = user.remind(due_now()).unwrap().id;
            match number % 3 {
                0 => user.cancel_reminder(id),
                1 => user.acknowledge(id),
                _ => user.acknowledge(user.take_reminders(HOUR, 1).unwrap()[0].id),
            }
            .unwrap();
        }
        store.user("ana").unwrap().remind(due_now()).unwrap();
        clock.set("2026-01-02");
        let store = open(&disk, &clock).unwrap();
        let before = disk.calls();
        assert_eq!(store.take_reminders(HOUR, 9).unwrap().len(), 1);
        disk.calls() - before
    };
    assert_eq!(calls_among(30), calls_among(0));
}

#[test]
fn a_replay_rebuilds_markers_that_were_lost() {
    let world = World::new();
    world.user("ana").remind(Reminder::at(time("2020-01-01"), "Late")).unwrap();
    for marker in crate::world::files_in(&world.path().join("due")) {
        std::fs::remove_file(marker).unwrap();
    }
    assert_eq!(world.store.take_reminders(HOUR, 9).unwrap(), []);

    world.store.replay().unwrap();

    assert_eq!(world.store.take_reminders(HOUR, 9).unwrap().len(), 1);
}

#[test]
fn a_callback_gets_a_reminder_again_until_it_succeeds() {
    let clock = Clock::at(NOON);
    let world = clock.world();
    let (sender, attempts) = mpsc::channel();
    let subscription = world.store.on_reminder(HOUR, move |delivery| {
        sender.send(delivery.attempt).unwrap();
        assert!(delivery.attempt > 1, "a worker's own bug");
        delivery.attempt > 2
    });
    let ana = world.open(clock.builder()).user("ana").unwrap();
    ana.remind(due_now()).unwrap();

    for attempt in 1..=3 {
        clock.set(&format!("2026-02-0{attempt}"));
        assert_eq!(attempts.recv_timeout(Duration::from_secs(60)), Ok(attempt));
    }

    eventually(|| ana.reminders(None).unwrap().is_empty());
    subscription.unwrap().stop();
    assert_eq!(attempts.recv().ok(), None);
}
