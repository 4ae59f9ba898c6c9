//! Chooses the code that runs a part of a launch.
//!
//! Each strategy is compiled with the kernel inlined, once for each instruction set, and the best
//! that the processor has is chosen at run time.

use std::ops::Range;

use super::loops::{Teams, either, holds};
use super::param::Cursor;
use super::{Kernel, Param, Strategy, direct, races};
use crate::launch::Arguments;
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
            Strategy::Loops => holds(|| K::loops(value(infer()), value(infer()))),
            Strategy::Lockstep => holds(|| K::lockstep(value(infer()), value(infer()))),
        }
    }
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
    macro_rules! with_features {
        ($($feature:tt),*) => {{
            $(#[target_feature(enable = $feature)])*
            unsafe fn specialised<K: Kernel>(launch: &Arguments, strategy: Strategy, units: Range<usize>, part: usize) {
                // SAFETY: the caller's promise.
                unsafe { optimised::<K>(launch, strategy, units, part) }
            }
            // SAFETY: the caller's promise, and the processor has these features.
            unsafe { specialised::<K>(launch, strategy, units, part) }
        }};
    }
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! if_detected {
            ($($feature:tt),*) => {
                if $(is_x86_feature_detected!($feature))&&* {
                    return with_features!($($feature),*);
                }
            };
        }
        if_detected!(
            "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt"
        );
        if_detected!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt");
        // SAFETY: the caller's promise.
        unsafe { plain::<K>(launch, units, part) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    with_features!()
}

/// Runs directly, on any processor. It alone tells the race detector what the work-items do.
#[inline(never)]
unsafe fn plain<K: Kernel>(launch: &Arguments, units: Range<usize>, part: usize) {
    let state = K::Params::bind(&mut Cursor::new(launch));
    if races::is_on() {
        K::Params::declare(&state, K::PARAMETERS);
    }
    // SAFETY: the caller's promise.
    unsafe {
        direct::run::<K, true>(launch, &state, units);
        K::Params::end(state, launch, part);
    }
}

#[inline(always)]
unsafe fn optimised<K: Kernel>(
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
        if strategy == Strategy::Lockstep && has::<K>(Strategy::Lockstep) {
            either(
                #[inline(always)]
                || K::lockstep(&state, teams),
                || (),
            );
        } else {
            either(
                #[inline(always)]
                || K::loops(&state, teams),
                #[inline(always)]
                || direct::run::<K, false>(launch, &state, units),
            );
        }
        K::Params::end(state, launch, part);
    }
}
