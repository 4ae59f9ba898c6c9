//! Runs one program again and again, failing each call of a back end in turn.

use std::collections::HashMap;
use std::sync::Arc;

use usm::{Advice, ErrorKind};
use usm_simulated::{Call, Failure, Mode};

use crate::generate::generate;
use crate::program::{Program, Step};
use crate::rig::{Plan, Rig};
use crate::watchdog::Case;

/// What a sweep did.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// For each sort of call, the runs in which one was made to fail.
    pub struck: HashMap<Call, u64>,
    /// The runs in which a call of `usm` returned the injected error.
    pub reported: u64,
    /// The runs in which one had to, since nothing else could have hidden it.
    pub owed: u64,
    /// The steps that were left out of the run in which nothing was made to fail.
    pub left_out: u64,
}

/// Whether the failure of such a call always fails a command, or the call that submits one.
fn fails_a_command(call: Call) -> bool {
    matches!(call, Call::Compile | Call::Order | Call::Enqueue | Call::Signal)
}

/// Sweeps a program on simulated devices in these modes, whose habits and streams `seed` chooses.
///
/// Each run has all the checks of any other, but that a command or a call may end in the injected
/// error, and that a lost device may leak the blocks that it was busy with.
pub fn sweep(program: &Program, modes: &[Mode], seed: u64) -> Result<Sweep, String> {
    let plans = Plan::simulated(modes, seed);
    let program = Arc::new(program.clone());
    let case = |rig: &Arc<Rig>, what: String| Case {
        name: format!("{modes:?} with seed {seed}, and {what}"),
        rig: rig.clone(),
        program: program.clone(),
    };
    let plain = case(&Arc::new(Rig::new(&plans)), "no failure".into()).run()?;
    let mut sweep = Sweep { left_out: plain.counts.left_out, ..Sweep::default() };

    // Another cause could hide the injected one, and a dropped queue could not report it. Nor is
    // anybody told when a write-back fails that only an eviction or `ReadMostly` asked for.
    let may_hide = |step: &Step| {
        matches!(step, Step::DropQueue(_) | Step::Advise { advice: Advice::ReadMostly, .. })
    };
    let is_healthy = !program.steps.iter().any(may_hide)
        && plain.errors.is_empty()
        && plain.counts.starvable == 0;

    // Counting each sort by itself keeps polls, whose number varies, from shifting the others.
    let sorts = Call::ALL.map(|call| (call, ErrorKind::Driver));
    let sorts = sorts.into_iter().chain([(Call::Allocate, ErrorKind::OutOfMemory)]);
    for (device, (call, kind)) in sorts.flat_map(|sort| (0..modes.len()).map(move |d| (d, sort))) {
        for n in 1.. {
            let rig = Arc::new(Rig::fallible(&plans));
            let victim = rig.simulated().nth(device).expect("every device is simulated");
            victim.inject(Failure::nth(n).of(call).with_kind(kind));
            let what = format!("{kind:?} from call {n} of {call:?} on d{device}");
            let report = case(&rig, what.clone()).run()?;
            if !rig.has_injected() {
                break;
            }
            *sweep.struck.entry(call).or_default() += 1;
            let is_injected = |error: &usm::Error| {
                // Another thread may be the first to notice the loss, and then gives its own reason.
                error.kind() == ErrorKind::DeviceLost
                    || error.to_string().contains("an injected failure")
            };
            let is_reported = report.errors.iter().any(is_injected);
            sweep.reported += u64::from(is_reported);
            if is_healthy && fails_a_command(call) && report.counts.eviction == 0 {
                sweep.owed += 1;
                if !is_reported {
                    return Err(case(&rig, what).explain("no call returned the injected error"));
                }
            }
        }
    }
    Ok(sweep)
}

/// As [`sweep`], for the random program that `seed` gives on such devices.
pub fn sweep_seed(modes: &[Mode], seed: u64) -> Result<Sweep, String> {
    let plans = Plan::simulated(modes, seed);
    sweep(&generate(seed, &Rig::new(&plans).traits()), modes, seed)
}
