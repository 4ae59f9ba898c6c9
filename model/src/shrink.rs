//! Cuts a failing program down.

use std::sync::Arc;

use crate::campaign::plans;
use crate::generate::generate;
use crate::program::{Program, Step, Work};
use crate::rig::Rig;
use crate::watchdog::Case;

/// The ways to make one step simpler.
fn simpler(step: &Step) -> Vec<Step> {
    let without = |len: usize, remove: &dyn Fn(&mut Step, usize)| -> Vec<Step> {
        let edit = |index| {
            let mut step = step.clone();
            remove(&mut step, index);
            step
        };
        (0..len).map(edit).collect()
    };
    let mut steps = match step {
        Step::Yield => return Vec::new(),
        _ => vec![Step::Yield],
    };
    if let Step::Submit { after, .. } = step {
        steps.extend(without(after.len(), &|step, index| {
            if let Step::Submit { after, .. } = step {
                after.remove(index);
            }
        }));
    }
    if let Step::Submit { work: Work::Group(operations), .. } | Step::Record { operations, .. } =
        step
    {
        steps.extend(without(operations.len(), &|step, index| {
            if let Step::Submit { work: Work::Group(all), .. }
            | Step::Record { operations: all, .. } = step
            {
                all.remove(index);
            }
        }));
    }
    steps
}

/// Simplifies the program of a seed for as long as it fails in one of `tries` runs, and describes
/// the last failure. It returns nothing if the whole program never fails.
pub fn shrink(seed: u64, tries: usize) -> Option<String> {
    let new_rig = || Arc::new(Rig::new(&plans(seed)));
    let failure = |program: &Program| {
        let (rig, program) = (new_rig(), Arc::new(program.clone()));
        (0..tries).find_map(|_| {
            let name = format!("seed {seed}, shrunk");
            Case { name, rig: rig.clone(), program: program.clone() }.run().err()
        })
    };
    let mut program = generate(seed, &new_rig().traits());
    let mut text = failure(&program)?;
    for _pass in 0..2 {
        for id in (0..program.steps.len()).rev() {
            while let Some(smaller) = simpler(&program.steps[id]).into_iter().find_map(|step| {
                let mut candidate = program.clone();
                candidate.steps[id] = step;
                failure(&candidate).map(|text| (candidate, text))
            }) {
                (program, text) = smaller;
            }
        }
    }
    Some(text)
}
