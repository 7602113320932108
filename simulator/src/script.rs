//! From a seed, or a fuzzer's bytes, to steps.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::generator::{Focus, StepBytes, StepGenerator};
use crate::{Fault, Op, Simulation, Step, Tally, Violation};

/// More steps than this make a fuzzer slow, and find little that fewer do not.
const MAX_STEPS: usize = 64;

/// A run that can be repeated exactly. Leaving out any of its steps gives another valid run.
#[derive(Clone, Debug)]
pub struct Script {
    seed: u64,
    step_bytes: Vec<StepBytes>,
    ignored_syncs: Option<&'static str>,
}

/// A violation, with the steps that led to it.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What was violated.
    pub violation: Violation,
    steps: Vec<Step>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Step { process, user, op, fault } in &self.steps {
            let fault = fault.map(|fault| format!(" under {fault:?}")).unwrap_or_default();
            writeln!(f, "process {process}, user {user}{fault}: {op:?}")?;
        }
        f.write_str(&self.violation.0)
    }
}

impl Script {
    /// The script of a seed: 10 to 50 steps, with no, few or many faults.
    pub fn from_seed(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let fault_free_quarters = [0, 1, 1, 4][rng.usize(..4)];
        let roll = |rng: &mut Rng| {
            let [op, fault, a, b] = rng.u32(..).to_le_bytes();
            [op, if rng.u8(..4) < fault_free_quarters { 0 } else { fault }, a, b]
        };
        let step_bytes = (0..rng.usize(10..=50)).map(|_| roll(&mut rng)).collect();
        Self { seed, step_bytes, ignored_syncs: None }
    }

    /// The script for any bytes: the first is the seed, and each four after it are a step.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (&seed, rest) = bytes.split_first().unwrap_or((&0, &[]));
        let step_bytes = rest.as_chunks().0.iter().take(MAX_STEPS).copied().collect();
        Self { seed: seed.into(), step_bytes, ignored_syncs: None }
    }

    /// Runs on a disk that lies about syncs of paths that end like this.
    pub fn ignoring_syncs(self, ending: &'static str) -> Self {
        Self { ignored_syncs: Some(ending), ..self }
    }

    /// Runs it, cuts the power, and audits the store.
    pub fn run(&self) -> Result<Tally, Failure> {
        // From a segment for each commit, to one for all.
        let segment_bytes = [1, 400, 900, 2000, 1 << 14][(self.seed % 5) as usize];
        let mut simulation = Simulation::new(self.seed, segment_bytes);
        // Only a few, since no search of the files can fail on them.
        if self.seed % 8 == 7 {
            simulation.encrypt();
        } else if self.seed % 3 == 2 {
            simulation.relax();
        }
        if self.seed % 7 == 2 {
            simulation.follow_windows_rules();
        }
        self.ignored_syncs.inspect(|ending| simulation.ignore_syncs(ending));
        let focus = Focus::ALL.get((self.seed / 5 % 5) as usize).copied();
        let (mut generator, mut steps) = (StepGenerator::new(focus), Vec::new());
        let run = || {
            for &step_bytes in &self.step_bytes {
                let step = generator.step(step_bytes, &simulation);
                steps.push(step.clone());
                simulation.take(&step)?;
            }
            let fault = Some(Fault::PowerCut(0));
            simulation.take(&Step { process: 0, user: 0, op: Op::Wait(0), fault })?;
            if focus == Some(Focus::Background) {
                simulation.take(&Step { process: 0, user: 0, op: Op::CatchUp, fault: None })?;
            }
            simulation.audit()
        };
        let panicked = |_| Err(Violation("something panicked".into()));
        match catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(panicked) {
            Ok(()) => Ok(simulation.tally),
            Err(violation) => Err(Failure { violation, steps }),
        }
    }

    /// Leaves out every step and fault that the script still fails without.
    pub fn shrink(mut self) -> Self {
        loop {
            let before = self.step_bytes.clone();
            for index in (0..self.step_bytes.len()).rev() {
                let (mut shorter, mut without_fault) = (self.clone(), self.clone());
                shorter.step_bytes.remove(index);
                without_fault.step_bytes[index][1] = 0;
                self = [shorter, without_fault]
                    .into_iter()
                    .find(|it| it.run().is_err())
                    .unwrap_or(self);
            }
            if self.step_bytes == before {
                return self;
            }
        }
    }
}
