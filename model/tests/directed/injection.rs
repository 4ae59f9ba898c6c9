//! Fails each call of a back end in turn. `usm_model::sweep` holds the checks of each run.

use usm_model::{Sweep, sweep, sweep_seed};
use usm_simulated::{Call, Mode};

use crate::tour::tour;

/// The second device of each follows pointers, as the tour needs.
const PAIRS: [[Mode; 2]; 4] = [
    [Mode::Discrete, Mode::Discrete],
    [Mode::PlainBuffers, Mode::FineGrained],
    [Mode::FineGrained, Mode::NoConcurrentAccess],
    [Mode::CoarseGrained, Mode::System],
];

/// Runs the sweeps side by side, since each mostly waits.
fn in_parallel(count: u64, sweep: impl Fn(u64) -> Result<Sweep, String> + Sync) -> Vec<Sweep> {
    let sweep = &sweep;
    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || sweep(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let sweeps = results.into_iter().map(|result| result.unwrap_or_else(|text| panic!("{text}")));
    sweeps.inspect(|sweep| println!("{sweep:?}")).collect()
}

fn tours(rough: bool) -> Vec<Sweep> {
    let program = tour(rough);
    let sweeps = in_parallel(4, |index| sweep(&program, &PAIRS[index as usize], 10 * index));
    assert!(sweeps.iter().all(|sweep| sweep.left_out == 0), "a step of the tour was not taken");
    for call in Call::ALL {
        assert!(sweeps.iter().any(|sweep| sweep.struck.contains_key(&call)), "no {call:?} failed");
    }
    sweeps
}

#[test]
fn an_injected_error_reaches_the_user_of_a_program_that_is_otherwise_well() {
    assert!(tours(false).iter().all(|sweep| sweep.owed >= 40));
}

#[test]
fn a_program_that_fails_and_is_short_of_memory_survives_any_failed_call() {
    assert!(tours(true).iter().all(|sweep| sweep.reported >= 40));
}

#[test]
fn random_programs_survive_any_failed_call() {
    let sweeps = in_parallel(14, |seed| {
        let modes =
            [seed, seed / 2, seed / 3].map(|index| Mode::ALL[index as usize % Mode::ALL.len()]);
        sweep_seed(&modes[..=seed as usize % 3], seed)
    });
    assert!(sweeps.iter().map(|sweep| sweep.reported).sum::<u64>() >= 300);
}
