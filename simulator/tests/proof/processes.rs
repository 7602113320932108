//! Real processes on one real folder.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use mnemolog::{Episode, Forget, Kind, Query, Store, Timestamp};
use mnemolog_simulator::{MemorySpec, Word, WordEmbedder};

use crate::child::{self, Running};
use crate::folder::{all_of, assert_gone, eventually, small_segments};

const WRITERS: usize = 8;
const KILLS: usize = 200;
const KILLED: &str = if cfg!(windows) { "exit code: 1" } else { "signal: 9 (SIGKILL)" };

/// One of the writers, across its restarts.
struct Writer {
    number: usize,
    folder: PathBuf,
    process: Running,
}

impl Writer {
    fn start(folder: &Path, number: usize) -> Self {
        let path = folder.join(format!("acks{number}"));
        let acks = File::options().create(true).append(true).open(path).unwrap();
        // It sends the write that it was killed in again, as a real client would.
        let role = format!("{number} {} {}", acknowledged(folder, number), folder.display());
        let process = child::command(&role).stdin(Stdio::piped()).stdout(acks).spawn().unwrap();
        Self { number, folder: folder.into(), process: Running(process) }
    }

    fn acknowledged(&self) -> usize {
        acknowledged(&self.folder, self.number)
    }

    /// Lets it make so many more writes. Without a limit, writers would only make the test long.
    fn allow(&mut self, writes: usize) {
        self.process.0.stdin.as_mut().unwrap().write_all(&vec![b'\n'; writes]).unwrap();
    }

    fn kill(&mut self) {
        self.process.0.kill().unwrap();
        let status = self.process.0.wait().unwrap();
        assert_eq!(status.to_string(), KILLED, "writer {} saw an error", self.number);
    }

    /// Whether it has the job queue open, which only the holder of the compactor lock does.
    fn is_compacting(&self) -> bool {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", self.process.0.id()));
        let targets = descriptors.into_iter().flatten().flatten().map(|it| it.path().read_link());
        targets.flatten().any(|target| target.ends_with("agenda/db"))
    }
}

fn acknowledged(folder: &Path, writer: usize) -> usize {
    let acks = fs::read_to_string(folder.join(format!("acks{writer}"))).unwrap();
    acks.matches("ack!").count()
}

/// Every other write goes to the user whom all writers share, and each is a batch of two.
fn nth_write(writer: usize, nth: usize) -> (String, [String; 2]) {
    let user = if nth.is_multiple_of(2) { "shared".into() } else { format!("own{writer}") };
    (user, ["a", "b"].map(|half| format!("w{writer}n{nth}{half}")))
}

fn be_a_writer(role: &str) {
    let [writer, first, folder] = role.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!() };
    let (writer, first) = (writer.parse().unwrap(), first.parse().unwrap());
    // Two of them seal a segment every few commits, which the others must follow.
    let options = if writer < 2 { small_segments() } else { Store::builder() };
    let options = options.embedder(WordEmbedder).on_warning(|warning| {
        // The only expected warning is that a killed process's last write was cut.
        if !warning.contains("unfinished commit") && !warning.contains("half-made") {
            eprintln!("{warning}");
            std::process::exit(2);
        }
    });
    let store = options.open(Path::new(folder).join("store")).unwrap();
    for (nth, _) in (first..).zip(io::stdin().lines()) {
        let (user, keys) = nth_write(writer, nth);
        let episodes = keys.map(|key| Episode::user(format!("I like {key}")).key(key));
        store.user(user).unwrap().remember_all(episodes).unwrap();
        println!("ack!");
    }
}

#[test]
fn killed_writers_lose_nothing_double_nothing_and_disturb_nobody() {
    if let Some(role) = child::role() {
        return be_a_writer(&role);
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut rng) = (folder.path(), fastrand::Rng::with_seed(1));
    let mut writers: Vec<_> = (0..WRITERS).map(|number| Writer::start(folder, number)).collect();
    let idle = Store::builder().background(false).no_embedder().open(folder.join("store")).unwrap();

    for kill in 0..KILLS {
        let mut victim = rng.usize(..WRITERS);
        if kill % 20 == 10 && cfg!(target_os = "linux") {
            eventually(|| {
                let holder = writers.iter().position(Writer::is_compacting);
                holder.inspect(|&holder| victim = holder).is_some()
            });
        }
        let before = writers[victim].acknowledged();
        writers[victim].allow(100);
        writers[rng.usize(..WRITERS)].allow(2);
        // Three times in four it dies among its writes, and else it may still be starting.
        if kill % 4 != 0 {
            eventually(|| writers[victim].acknowledged() > before);
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..3000)));
        writers[victim].kill();
        writers[victim] = Writer::start(folder, victim);
    }

    // The last holder was killed, so another must have taken over.
    writers.iter_mut().for_each(|writer| writer.allow(1));
    eventually(|| is_locked(&folder.join("store/locks/compactor")));
    writers.iter_mut().for_each(Writer::kill);
    idle.upkeep().unwrap();
    let mut stored = BTreeMap::new();
    for user in idle.users("").unwrap() {
        let memories = all_of(&idle.user(&user).unwrap());
        for episode in memories.into_iter().filter(|memory| memory.kind() == Kind::Episode) {
            let key = episode.labels.key.unwrap();
            assert_eq!(episode.text, format!("I like {key}"));
            assert_eq!(stored.insert(key, user.clone()), None, "a write is doubled");
        }
    }
    for writer in &writers {
        let acknowledged = writer.acknowledged();
        for nth in 0..=acknowledged {
            let (user, keys) = nth_write(writer.number, nth);
            let found = keys.map(|key| stored.remove(&key));
            let was_in_flight = nth == acknowledged && found == [None, None];
            assert!(was_in_flight || found == [Some(user.clone()), Some(user)], "{nth}: {found:?}");
        }
    }
    assert_eq!(stored, BTreeMap::new(), "nobody sent these");
    assert!(writers.iter().map(Writer::acknowledged).sum::<usize>() > KILLS);
    assert!(idle.verify().unwrap().is_intact());
    assert_eq!(idle.stats().unwrap().last_failure, None);
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Reads without pause. Asked, it reads once more, and prints the words that it was shown.
fn be_a_reader(folder: &str) {
    let user = small_segments().open(folder).unwrap().user("ana").unwrap();
    let past = user.as_of(Timestamp::MAX);
    let read = move || {
        let hits = user.recall(Query::new("allergic").limit(100)).unwrap();
        let log: Vec<_> = user.log().map(|record| record.unwrap().text).collect();
        let mut words = Word::all_in(&format!("{:?}", (hits, log, all_of(&user), all_of(&past))));
        words.sort_unstable();
        words.dedup();
        words
    };
    let (ask, asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || io::stdin().lines().try_for_each(|_| ask.send(())));
    loop {
        match asked.try_recv() {
            Ok(()) => println!("shown {:?}", read()),
            Err(std::sync::mpsc::TryRecvError::Empty) => drop(read()),
            Err(_) => return,
        }
    }
}

#[test]
fn a_reader_in_another_process_neither_shows_nor_rewrites_what_was_erased() {
    if let Some(folder) = child::role() {
        return be_a_reader(&folder);
    }
    let folder = tempfile::tempdir().unwrap();
    let user = small_segments().open(&folder).unwrap().user("ana").unwrap();
    let mut words: Vec<Word> = (1..=12).map(|n| Word(3 * n)).collect();
    let mut ids: Vec<_> =
        words.iter().map(|&word| user.remember(MemorySpec::new(word).episode()).unwrap()).collect();
    user.upkeep().unwrap();
    let mut command = child::command(folder.path().to_str().unwrap());
    let mut reader = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(reader.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut assert_shown = |words: &[Word]| {
        writeln!(reader.0.stdin.as_mut().unwrap()).unwrap();
        let shown = lines.find(|line| line.starts_with("shown"));
        assert_eq!(shown.expect("the reader failed"), format!("shown {words:?}"));
    };
    assert_shown(&words);

    let mut erased = Vec::new();
    while words.len() > 2 {
        user.forget(ids.pop().unwrap()).unwrap();
        erased.extend(words.pop());
        assert_shown(&words);
        erased.iter().for_each(|&word| assert_gone(folder.path(), word));
    }
    user.forget(Forget::all()).unwrap();

    assert_shown(&[]);
    words.iter().for_each(|&word| assert_gone(folder.path(), word));
}
