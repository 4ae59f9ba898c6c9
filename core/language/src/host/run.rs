//! Chooses the code that runs a part of a launch.
//!
//! Each strategy is compiled with the kernel inlined, once for each instruction set, and the best
//! that the processor has is chosen at run time.

use std::ops::Range;

use super::loops::{Teams, either, holds, reason};
use super::param::Cursor;
use super::{Kernel, Param, Strategy, direct, races};
use crate::launch::Arguments;
use crate::twin::dead;
use crate::twin::generated::{infer, value};

pub(super) type State<K> = <<K as Kernel>::Params as Param>::State;

pub(super) const fn needs_groups<K: Kernel>() -> bool {
    K::Params::NEEDS_GROUPS || K::OPTIONS.waits
}

/// Whether a kernel has code of its own for a strategy.
pub(super) fn has<K: Kernel>(strategy: Strategy) -> bool {
    // SAFETY: the closures are never called.
    unsafe {
        match strategy {
            Strategy::Direct => true,
            Strategy::Rows => needs_groups::<K>() && !K::OPTIONS.waits,
            Strategy::Loops => holds(|| K::loops(value(infer()), value(infer()))),
            Strategy::Lockstep => holds(|| K::lockstep(value(infer()), value(infer()))),
            Strategy::NarrowLockstep => wide::is_available() && has::<K>(Strategy::Lockstep),
        }
    }
}

/// Why a kernel has no loops, if it has none.
pub(super) fn why_uncut<K: Kernel>() -> Option<&'static str> {
    // SAFETY: the closure is never called.
    reason(|| unsafe { K::loops(value(infer()), value(infer())) })
}

/// # Safety
///
/// As for [`crate::launch::Entry::run`].
pub(super) unsafe fn run<K: Kernel>(
    launch: &Arguments,
    strategy: Strategy,
    units: Range<usize>,
    part: usize,
) {
    let has_loops = has::<K>(Strategy::Loops);
    let strategy = if strategy == Strategy::Lockstep && !has::<K>(strategy) {
        Strategy::Loops
    } else {
        strategy
    };
    // Loops that check their indices seldom gain by the wide set, and each copy takes time to build.
    let prefers_wide =
        strategy == Strategy::Lockstep || strategy != Strategy::NarrowLockstep && !has_loops;
    // SAFETY: the caller's promise, and the processor has what is chosen.
    unsafe {
        if const { wide::IS_BUILT } && prefers_wide && wide::is_available() {
            wide::run::<K>(launch, strategy, units, part);
        } else if narrow::is_available() {
            narrow::run::<K>(launch, strategy, units, part);
        } else {
            plain::<K>(launch, units, part);
        }
    }
}

/// Defines the module of an instruction set of x86. The one that is `$elsewhere` is always built: on other
/// processors it is their ordinary code. Only that one has the strategy `Loops`.
macro_rules! instruction_set {
    ($name:ident, $elsewhere:literal, $($feature:tt),*) => {
        mod $name {
            use super::*;

            pub(super) const IS_BUILT: bool = $elsewhere || cfg!(all(target_arch = "x86_64", not(debug_assertions)));

            pub(super) fn is_available() -> bool {
                IS_BUILT && cfg_select! {
                    target_arch = "x86_64" => $(is_x86_feature_detected!($feature))&&*,
                    _ => true,
                }
            }

            $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $feature))])*
            pub(super) unsafe fn run<K: Kernel>(launch: &Arguments, strategy: Strategy, units: Range<usize>, part: usize) {
                // SAFETY: the caller's promise.
                unsafe { optimised::<K, $elsewhere>(launch, strategy, units, part) }
            }
        }
    };
}

instruction_set!(
    wide, false, "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt"
);
instruction_set!(narrow, true, "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt");

/// Runs directly, on any processor. It alone tells the race detector what the work-items do.
#[cold]
#[inline(never)]
unsafe fn plain<K: Kernel>(launch: &Arguments, units: Range<usize>, part: usize) {
    let state = K::Params::bind(&mut Cursor::new(launch));
    if races::is_on() {
        K::Params::declare(&state, K::PARAMETERS);
    }
    // SAFETY: the caller's promise.
    unsafe {
        direct::run::<K, true>(launch, &state, units, false);
        K::Params::end(state, launch, part);
    }
}

#[inline(always)]
unsafe fn optimised<K: Kernel, const WITH_LOOPS: bool>(
    launch: &Arguments,
    strategy: Strategy,
    units: Range<usize>,
    part: usize,
) {
    // From here on the optimiser knows that the detector is off for a kernel with cells, and drops each
    // test of that.
    let is_watched = races::is_on() && (K::Params::HAS_CELLS || races::is_watching());
    if is_watched || strategy == Strategy::Direct && has::<K>(Strategy::Loops) {
        // SAFETY: the caller's promise.
        return unsafe { plain::<K>(launch, units, part) };
    }
    let state = K::Params::bind(&mut Cursor::new(launch));
    // SAFETY: the caller's promise. `either` calls only the code whose verdict holds.
    unsafe {
        let teams = Teams::new(launch, units.clone());
        if matches!(strategy, Strategy::Lockstep | Strategy::NarrowLockstep)
            && has::<K>(Strategy::Lockstep)
        {
            either(
                #[inline(always)]
                || K::lockstep(&state, teams),
                || (),
            );
        } else {
            either(
                #[inline(always)]
                || if const { WITH_LOOPS } { K::loops(&state, teams) } else { dead() },
                #[inline(always)]
                || direct::run::<K, false>(launch, &state, units, strategy == Strategy::Rows),
            );
        }
        K::Params::end(state, launch, part);
    }
}
