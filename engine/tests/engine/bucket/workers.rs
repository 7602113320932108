//! Four worker processes write to shared users while they are killed, the server is restarted, and
//! replies are lost after the write was applied.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use mnemolog::{Episode, ErrorKind, Kind};

use super::proxy::{Action, Proxy, server};
use super::{SERVER, new_url, storage};
use crate::world::quiet;

const USERS: [&str; 3] = ["ana", "bo", "cy"];
const TEST: &str = "bucket::workers::nothing_acknowledged_is_lost_or_doubled";

/// The texts that workers said were acknowledged.
type Acknowledged = Arc<Mutex<Vec<String>>>;

/// Writes until it is killed. Half the writes have no key and are never repeated, so only the back
/// end can double those; the others are repeated until they are acknowledged.
fn work(endpoint: &str, url: &str, name: &str) -> ! {
    let options = || {
        quiet().background(true).object_storage(storage(endpoint).handover(Duration::from_secs(2)))
    };
    let store = std::iter::repeat_with(|| options().open(url)).find_map(Result::ok).unwrap();
    let users = USERS.map(|user| store.user(user).unwrap());
    for number in 0.. {
        let (text, user) = (format!("{name}-{number}"), &users[fastrand::usize(..USERS.len())]);
        let is_keyed = number % 2 == 0;
        let episode = if is_keyed { Episode::user(&text).key(&text) } else { Episode::user(&text) };
        loop {
            match user.remember(episode.clone()).map_err(|error| (error.kind(), error)) {
                Ok(_) => println!("acknowledged {text}"),
                Err((ErrorKind::OutcomeUnknown | ErrorKind::Unavailable | ErrorKind::Busy, _))
                    if is_keyed =>
                {
                    continue;
                }
                Err((ErrorKind::OutcomeUnknown | ErrorKind::Unavailable | ErrorKind::Busy, _)) => {}
                Err((_, error)) => panic!("{error}"),
            }
            break;
        }
    }
    unreachable!()
}

struct Worker(Child);

impl Worker {
    fn start(job: &str, acknowledged: &Acknowledged) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .args([TEST, "--exact", "--ignored", "--nocapture"])
            .env("MNEMOLOG_TEST_WORKER", job);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, acknowledged) =
            (BufReader::new(child.stdout.take().unwrap()), Arc::clone(acknowledged));
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                acknowledged
                    .lock()
                    .unwrap()
                    .extend(line.split_once("acknowledged ").map(|(_, text)| text.into()));
            }
        });
        Self(child)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let ended = self.0.try_wait().unwrap();
        let _ = (self.0.kill(), self.0.wait());
        assert!(ended.is_none() || thread::panicking(), "a worker failed by itself");
    }
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn nothing_acknowledged_is_lost_or_doubled() {
    if let Ok(job) = env::var("MNEMOLOG_TEST_WORKER") {
        let job: Vec<_> = job.split(' ').collect();
        work(job[0], job[1], job[2]);
    }
    let _alone = SERVER.write();
    let kills: usize = env::var("MNEMOLOG_TEST_KILLS").map_or(12, |kills| kills.parse().unwrap());
    let (url, proxy, acknowledged) = (new_url(), Proxy::start(), Acknowledged::default());
    let writes = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&writes);
    proxy.set_rule(move |request| {
        let is_lost =
            request.starts_with("PUT") && counted.fetch_add(1, Ordering::SeqCst) % 11 == 10;
        if is_lost { Action::LoseReply } else { Action::Pass }
    });
    let start = |life: usize| Worker::start(&format!("{} {url} w{life}", proxy.url), &acknowledged);
    let wait_for_writes = |more: usize| {
        let count = || acknowledged.lock().unwrap().len();
        let (goal, deadline) = (count() + more, Instant::now() + Duration::from_secs(180));
        while count() < goal {
            assert!(Instant::now() < deadline, "the workers make no progress");
            thread::sleep(Duration::from_millis(fastrand::u64(5..50)));
        }
    };

    let mut workers: Vec<_> = (0..4).map(start).collect();
    for kill in 0..kills {
        wait_for_writes(12);
        workers[kill % 4] = start(4 + kill);
        if kill == kills / 2 {
            assert!(
                Command::new(env::var("MNEMOLOG_TEST_S3_RESTART").unwrap())
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }
    wait_for_writes(12);
    drop(workers);

    let store = quiet().object_storage(storage(&server())).open(&url).unwrap();
    let acknowledged = acknowledged.lock().unwrap().clone();
    let mut stored = HashMap::<String, usize>::new();
    for memory in USERS
        .iter()
        .flat_map(|user| store.user(user).unwrap().export().map(Result::unwrap).collect::<Vec<_>>())
    {
        *stored.entry(memory.text.clone()).or_default() +=
            usize::from(memory.kind() == Kind::Episode);
    }
    println!(
        "{} acknowledged, {} stored, {} replies lost",
        acknowledged.len(),
        stored.len(),
        writes.load(Ordering::SeqCst) / 11
    );
    assert_eq!(acknowledged.iter().find(|text| !stored.contains_key(*text)), None, "lost");
    assert_eq!(stored.iter().find(|(_, copies)| **copies > 1), None, "doubled");
    let report = store.verify().unwrap();
    assert!(report.is_intact(), "{report:?}");
}
