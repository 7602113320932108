//! Takes steps on the machine and in the models, and compares the two.

mod background;
mod preview;
mod reminders;
mod secrets;
mod topic;

use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use mnemolog::{ErrorKind, Id, Ledger, Memory, Store, Timestamp, User};

use self::preview::Previewed;
use crate::candidates::Candidates;
use crate::machine::{Machine, PROCESSES};
use crate::model::{Model, State};
use crate::observation::Observation;
use crate::{Checked, Fault, Op, Step, Tally, Target, Violation, Word, Write, ensure};

pub const USERS: usize = 2;

/// A store on a simulated machine, and what it should hold.
pub struct Simulation {
    machine: Machine,
    users: [Candidates; USERS],
    backup: Option<(PathBuf, Vec<Model>)>,
    rng: Rng,
    /// The fault of the step under way. Only then may a call fail.
    fault: Option<Fault>,
    /// Whether only a sweep may find some work: a power cut lost its marker, or the job that made
    /// it was told that its commit failed.
    needs_sweep: bool,
    /// Whether an index file may have been put in place and never synced. If a power cut loses
    /// one, it is written again only after the user's next write.
    may_lose_index: bool,
    /// What has happened so far.
    pub tally: Tally,
}

impl Simulation {
    /// An empty disk, whose logs will be sealed at this length.
    pub fn new(seed: u64, segment_bytes: u32) -> Self {
        let (machine, rng) = (Machine::new(seed, segment_bytes), Rng::with_seed(seed));
        let (users, tally) = Default::default();
        let (needs_sweep, may_lose_index) = (false, false);
        Self { machine, users, backup: None, rng, fault: None, needs_sweep, may_lose_index, tally }
    }

    /// Makes the store an encrypted one, before the first step. Its keyring shares the disk.
    pub fn encrypt(&mut self) {
        self.machine.is_encrypted = true;
        self.tally.add("encrypted stores", 1);
    }

    /// Gives two of the processes relaxed durability, before the first step. The logs are flushed
    /// before each step that cuts the power, so that only that step's writes are in doubt.
    pub fn relax(&mut self) {
        self.machine.has_relaxed = true;
        self.tally.add("stores with relaxed processes", 1);
    }

    /// Whether a power cut is about to come that may take this process's acknowledged write.
    fn may_lose_write(&self, process: usize) -> bool {
        self.machine.is_relaxed(process) && matches!(self.fault, Some(Fault::PowerCut(_)))
    }

    /// Makes the disk follow Windows' rules for files in use, before the first step.
    pub fn follow_windows_rules(&mut self) {
        self.machine.disk.follow_windows_rules();
        self.tally.add("stores on Windows", 1);
    }

    /// A copy that goes on by itself, after all processes have exited.
    pub fn fork(&self, seed: u64) -> Self {
        let (users, backup) = (self.users.clone(), self.backup.clone());
        Self { machine: self.machine.fork(seed), users, backup, ..Self::new(seed, 0) }
    }

    /// The simulated time.
    pub fn now(&self) -> Timestamp {
        self.machine.now()
    }

    /// The id of a user's memory, once it is known.
    pub fn id(&self, user: usize, word: Word) -> Option<Id> {
        self.users[user].any().entry(word)?.id
    }

    /// How many of the store's files have this extension.
    pub fn count_files(&self, extension: &str) -> usize {
        let contents = self.machine.contents();
        contents.paths().filter(|path| path.extension().is_some_and(|it| it == extension)).count()
    }

    /// Makes the disk lie about syncs of paths that end like this, to show that it is noticed.
    pub fn ignore_syncs(&self, ending: &str) {
        self.machine.disk.ignore_syncs(Some(ending));
    }

    pub(crate) fn has_backup(&self) -> bool {
        self.backup.is_some()
    }

    pub(crate) fn candidates(&self, user: usize) -> &Candidates {
        &self.users[user]
    }

    /// Takes one step, and checks what it should have done.
    pub fn take(&mut self, step: &Step) -> Checked {
        self.machine.clock.advance(Duration::from_secs(1));
        self.tally.add("steps", 1);
        match step.op {
            Op::ForgetTopic(topic, choice) => {
                if let Some(target) = self.choose_from_topic(step, topic, choice)? {
                    self.attempt(&Step { op: Op::Write(Write::Forget(target)), ..*step })?;
                }
            }
            // The setting is then known, whatever became of the first attempt.
            Op::SetSecrets(_) if step.fault.is_some() => {
                self.attempt(step)?;
                self.attempt(&Step { fault: None, ..step.clone() })?;
            }
            Op::CatchUp => self.attempt(&Step { process: 0, fault: None, ..step.clone() })?,
            _ => self.attempt(step)?,
        }
        self.check_overheard()
    }

    fn attempt(&mut self, step: &Step) -> Checked {
        let &Step { process, user, ref op, fault } = step;
        if matches!(op, Op::Reopen) {
            self.machine.close(process);
        }
        if matches!(op, Op::Backup | Op::Restore) && !self.reopen_and_observe(process)? {
            return Ok(());
        }
        if self.machine.has_relaxed && matches!(fault, Some(Fault::PowerCut(_))) {
            self.machine.flush_logs().map_err(mnemolog::Error::from)?;
        }
        self.fault = fault;
        fault.inspect(|&fault| self.machine.start_fault(process, fault));
        let is_done = match self.open(process)? {
            Some(store) => self.perform(&store, step)?,
            None => false,
        };
        self.tally.add(op.name(), is_done.into());
        self.tally.add("crashes within a call", self.machine.is_dead(process).into());
        if let Some(fault) = self.fault.take() {
            self.tally.add("power cuts", matches!(fault, Fault::PowerCut(_)).into());
            self.end_fault(process, fault);
        }
        // Only sometimes, or no write would ever meet a view that has fallen behind.
        let reader = self.rng.usize(..2 * PROCESSES);
        let is_setting_unknown = matches!(op, Op::SetSecrets(_)) && fault.is_some();
        if reader < PROCESSES && self.machine.is_open(reader) && !is_setting_unknown {
            let reader = self.machine.open(reader)?.user(user_id(user))?;
            self.observe(&reader, user)?;
        }
        match op {
            Op::Write(Write::Forget(_)) | Op::Restore | Op::Reimport => self.search_files(),
            Op::Upkeep | Op::UpkeepAll | Op::CatchUp => self.search_files(),
            _ => Ok(()),
        }
    }

    fn end_fault(&mut self, process: usize, fault: Fault) {
        self.needs_sweep |= matches!(fault, Fault::PowerCut(_));
        self.may_lose_index |= match fault {
            Fault::Kill(_) => self.machine.is_dead(process),
            other => matches!(other, Fault::FailingSyncs(_)),
        };
        self.machine.end_fault(process, fault);
    }

    /// Checks everything, from a new process: each user's memories, that none which was erased can
    /// be imported, the files, and the chains.
    pub fn audit(&mut self) -> Checked {
        self.reopen_and_observe(0)?;
        let store = self.machine.open(0)?;
        (0..USERS).try_for_each(|user| self.reimport(&store, user).map(drop))?;
        self.search_files()?;
        self.verify(&store).map(drop)
    }

    /// Says whether the call succeeded.
    fn perform(&mut self, store: &Store, step: &Step) -> Checked<bool> {
        let (user, handle) = (step.user, store.user(user_id(step.user))?);
        match &step.op {
            Op::Write(Write::Forget(Target::User)) => self.forget_user(&handle, step),
            // Only sometimes, since the preview brings the view up to date.
            Op::Write(write @ (Write::Forget(target) | Write::ForgetDeferred(target)))
                if self.fault.is_none()
                    && self.is_certain()
                    && *target != Target::User
                    && self.rng.bool() =>
            {
                let previewed = Previewed::of(&handle, target.request())?;
                let is_done = self.write(&handle, write, step)?;
                ensure!(
                    is_done == previewed.is_some(),
                    "only one of a preview and its erasure was refused"
                );
                self.tally.add("previews compared", is_done.into());
                previewed.map_or(Ok(()), |it| it.check(store, &handle)).map(|()| is_done)
            }
            Op::Write(write) => self.write(&handle, write, step),
            Op::ForgetTopic(..) => unreachable!("`take` has made it a write"),
            Op::Reimport => self.reimport(store, user),
            Op::Take(lease) => self.take_reminders(&handle, user, *lease),
            Op::TakeAll(lease) => self.take_all_reminders(store, *lease),
            Op::SetSecrets(secrets) => self.set_secrets(store, *secrets),
            Op::Background(work) => self.step_background(store, step.process, *work),
            Op::CatchUp => {
                self.catch_up(store)?;
                self.erasures_finished();
                self.check_upkeep(Ok(()), store, 0..USERS)
            }
            Op::Upkeep => self.check_upkeep(handle.upkeep(), store, user..user + 1),
            Op::UpkeepAll => {
                let outcome = store.upkeep();
                if outcome.is_ok() {
                    self.erasures_finished();
                }
                self.check_upkeep(outcome, store, 0..USERS)
            }
            Op::Replay => {
                let before = self.observe(&handle, user)?.filter(|_| self.is_certain());
                let is_done = self.allow_fault(handle.replay())?.is_some();
                if let Some((before, after)) = before.zip(self.observe(&handle, user)?) {
                    ensure!(before.derived == after.derived, "a replay changed what is derived");
                }
                Ok(is_done)
            }
            Op::Read => Ok(self.observe(&handle, user)?.is_some()),
            Op::ReadOnlyOpen => {
                let builder = self.machine.builder(step.process).read_only(true);
                let Some(store) = self.allow_fault(builder.open(&self.machine.root))? else {
                    return Ok(false);
                };
                Ok(self.observe(&store.user(user_id(user))?, user)?.is_some())
            }
            Op::Wait(seconds) => {
                self.machine.clock.advance(Duration::from_secs(*seconds));
                Ok(true)
            }
            Op::Reopen => Ok(true),
            Op::Backup => self.back_up(store),
            Op::Restore => self.restore(store, step.process),
            Op::Verify => self.verify(store),
        }
    }

    fn open(&mut self, process: usize) -> Checked<Option<Store>> {
        let is_start = !self.machine.is_open(process);
        let is_clean_start = is_start && self.fault.is_none();
        let opened = self.machine.open(process);
        // An open finishes erasures, and only reports a failure, which may have left a commit.
        if is_start && !is_clean_start {
            self.users.iter_mut().for_each(Candidates::unrecovered);
        }
        let store = self.allow_fault(opened)?;
        if is_clean_start {
            self.erasures_finished();
        }
        Ok(store)
    }

    fn write(&mut self, handle: &User, write: &Write, step: &Step) -> Checked<bool> {
        let must_fit = matches!((write, self.fault), (Write::Forget(_), Some(Fault::FullDisk(_))))
            && self.machine.has_reserve();
        let (outcome, now) = (write.send(handle), self.now());
        let is_dead = self.machine.is_dead(step.process);
        let is_erasure = matches!(write, Write::Forget(_) | Write::ForgetDeferred(_));
        let is_in_doubt = self.may_lose_write(step.process) && !is_erasure;
        let candidates = &mut self.users[step.user];
        match outcome.as_ref().map_err(mnemolog::Error::kind) {
            Ok(_) if is_in_doubt => candidates.interrupted(write, now),
            Ok(ids) => candidates.answered(write, Ok(()), ids, now)?,
            Err(kind @ (ErrorKind::NotFound | ErrorKind::Conflict)) if !is_dead => {
                self.tally.add("refusals", 1);
                return candidates.answered(write, Err(kind), &[], now).map(|()| false);
            }
            Err(kind) => {
                ensure!(!must_fit, "a full disk stopped an erasure: {outcome:?}");
                // Any other error promises that nothing was committed.
                if is_dead || kind == ErrorKind::OutcomeUnknown {
                    self.tally.add("unknown outcomes", 1);
                    candidates.interrupted(write, now);
                }
                return self.allow_fault(outcome).map(|_| false);
            }
        }
        if let Write::Forget(target) = write {
            candidates.mark_purged(|entry| entry.state == State::Erased);
            match *target {
                Target::Session(name) if self.is_certain() => self.check_free_of(name)?,
                Target::User => self.check_free_of(user_word(step.user))?,
                _ => {}
            }
        }
        Ok(true)
    }

    /// Also checks that a handle in another process, which has used the user, is cut off.
    fn forget_user(&mut self, handle: &User, step: &Step) -> Checked<bool> {
        let other = (step.process + 1) % PROCESSES;
        let mut old_handle = None;
        if self.machine.is_open(other) && self.fault.is_none() {
            let handle = self.machine.open(other)?.user(user_id(step.user))?;
            old_handle = handle.export().next().transpose()?.map(|_| handle);
        }
        let is_done = self.write(handle, &Write::Forget(Target::User), step)?;
        if let Some(old_handle) = old_handle.filter(|_| is_done) {
            ensure!(old_handle.export().next().is_none(), "an old handle reads an erased user");
            let refusal = old_handle.remember("Too late").map_err(|error| error.kind());
            ensure!(refusal == Err(ErrorKind::NotFound), "an old handle's write gave {refusal:?}");
        }
        Ok(is_done)
    }

    /// After `upkeep`, all that has ended or expired is purged, unless something was learned from
    /// it.
    fn check_upkeep(
        &mut self,
        outcome: mnemolog::Result<()>,
        store: &Store,
        users: std::ops::Range<usize>,
    ) -> Checked<bool> {
        if self.allow_fault(outcome)?.is_none() {
            self.users[users].iter_mut().for_each(Candidates::unrecovered);
            return Ok(false);
        }
        let now = self.now();
        for user in users {
            self.users[user].recovered();
            if let Some(observation) = self.observe(&store.user(user_id(user))?, user)? {
                self.users[user].mark_purged(|entry| {
                    (entry.is_expired(now) || entry.state == State::Ended)
                        && entry.state != State::Erased
                        && !observation.derives_from(entry.spec.word)
                });
            }
        }
        Ok(true)
    }

    fn back_up(&mut self, store: &Store) -> Checked<bool> {
        let path = PathBuf::from(format!("/backup{}", self.rng.u64(..)));
        let is_done = self.allow_fault(store.backup(&path))?.is_some();
        if is_done {
            self.backup = Some((path, self.users.iter().map(|it| it.any().clone()).collect()));
        }
        Ok(is_done)
    }

    fn restore(&mut self, store: &Store, process: usize) -> Checked<bool> {
        let Some((backup, models)) = self.backup.clone() else { return Ok(false) };
        let path = PathBuf::from(format!("/restored{}", self.rng.u64(..)));
        let ledger = store.ledger().and_then(|ledger| Ledger::from_bytes(&ledger.to_bytes()));
        let builder = self.machine.builder(process);
        let outcome = ledger.and_then(|ledger| builder.restore(backup, &path, &ledger));
        if self.allow_fault(outcome)?.is_none() {
            return Ok(false);
        }
        self.machine.move_to(path);
        for (candidates, model) in self.users.iter_mut().zip(models) {
            *candidates = Candidates::of(model.restored(candidates.any()));
        }
        if let Some(fault) = self.fault.take() {
            self.end_fault(process, fault);
        }
        self.reopen_and_observe(process).map(|_| true)
    }

    fn verify(&mut self, store: &Store) -> Checked<bool> {
        let Some(report) = self.allow_fault(store.verify())? else { return Ok(false) };
        ensure!(report.is_intact(), "verify finds damage: {:?}", report.findings);
        Ok(true)
    }

    /// Reads all users from a new process, and returns whether each has just one candidate model.
    fn reopen_and_observe(&mut self, process: usize) -> Checked<bool> {
        self.machine.close(process);
        let store = self.open(process)?.ok_or_else(|| Violation("the store is shut".into()))?;
        for user in 0..USERS {
            self.users[user].recovered();
            self.observe(&store.user(user_id(user))?, user)?;
        }
        Ok(self.is_certain())
    }

    fn observe(&mut self, handle: &User, user: usize) -> Checked<Option<Observation>> {
        let probe = self.rng.choice(&self.users[user].any().entries);
        let Some(observation) = self.allow_fault(Observation::of(handle, probe))? else {
            return Ok(None);
        };
        self.tally.add("comparisons with the model", 1);
        self.tally.add("prompts searched for a secret", observation.shown.is_some().into());
        self.tally.add("derived memories seen", observation.derived.len());
        let quotes_uncited =
            |memory: &&Memory| Word::all_in(&memory.text).len() > memory.sources.len();
        self.tally.add(
            "uncited quotations seen",
            observation.derived.iter().filter(quotes_uncited).count(),
        );
        self.users[user].compare(&observation, self.machine.now()).map(|()| Some(observation))
    }

    /// Searches every file for all that should be gone.
    fn search_files(&mut self) -> Checked {
        let mut words: Vec<Word> = self.users.iter().flat_map(Candidates::purged_words).collect();
        self.tally.add("searches for a purged word", words.len());
        let redacted: Vec<Word> = self.users.iter().flat_map(|it| it.redacted_secrets()).collect();
        self.tally.add("searches for a redacted secret", redacted.len());
        words.extend(redacted);
        if words.is_empty() {
            return Ok(());
        }
        let contents = self.machine.contents();
        words.into_iter().try_for_each(|word| contents.check_free_of(word))
    }

    fn check_free_of(&self, word: Word) -> Checked {
        self.machine.contents().check_free_of(word)
    }

    fn erasures_finished(&mut self) {
        let now = self.now();
        self.users.iter_mut().for_each(|candidates| candidates.erasures_finished(now));
    }

    fn is_certain(&self) -> bool {
        self.users.iter().all(|candidates| candidates.certain().is_some())
    }

    /// Lets a call fail only under a fault, and only in the ways that the fault explains.
    fn allow_fault<T>(&mut self, outcome: mnemolog::Result<T>) -> Checked<Option<T>> {
        use ErrorKind::{OutcomeUnknown, StorageFull, Unavailable};
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        match (self.fault, error.kind()) {
            (Some(Fault::FullDisk(_)), StorageFull | OutcomeUnknown) => {
                self.tally.add("calls failed by a full disk", 1);
            }
            (Some(Fault::FailingSyncs(_)), Unavailable | OutcomeUnknown) => {
                self.tally.add("calls failed by a sync", 1);
            }
            (Some(Fault::Kill(_) | Fault::PowerCut(_)), Unavailable | OutcomeUnknown) => {}
            _ => return Err(error.into()),
        }
        Ok(None)
    }
}

/// The words of users' ids are below those of sessions and memories.
fn user_word(user: usize) -> Word {
    Word(user as u32)
}

fn user_id(user: usize) -> String {
    format!("tenant:{}", user_word(user))
}
