//! Finds how often a loop runs, by running the part of it that only constants go into. That treats
//! `while stride > 0 { …; stride /= 2 }` as it does a `for`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usm_ir::{Builder, Statement, Value, leaves};

/// How often a number can be halved or doubled.
pub(crate) const HALVINGS: usize = 64;

/// How a loop ends at the latest.
pub(crate) struct Rounds {
    /// How many whole rounds come first.
    pub(crate) whole: usize,
    /// The place in the body of the branch that then leaves.
    pub(crate) exit: usize,
    /// The carried values that are constant in each round.
    pub(crate) constants: Vec<Value>,
}

/// How a loop ends, if that is within `most` rounds.
pub(crate) fn rounds(b: &Builder, repeated: &Statement, most: usize) -> Option<Rounds> {
    let Statement::Loop(_, carried, body) = repeated else { return None };
    let mut given = Vec::from_iter(carried.iter().map(|own| b.known(own.first)));
    for whole in 0..=most {
        let values =
            carried.iter().zip(&given).filter_map(|(own, bits)| Some((own.value, (*bits)?)));
        let (mut known, mut is_tested) = (FxHashMap::from_iter(values), false);
        let bits = |known: &FxHashMap<_, _>, value| known.get(&value).copied().or(b.known(value));
        for (exit, statement) in body.iter().enumerate() {
            match statement {
                &Statement::Let(value) => {
                    let operands = b.operands(value);
                    let all: Option<SmallVec<[u64; 3]>> =
                        operands.iter().map(|&operand| bits(&known, operand)).collect();
                    let result = all.zip(b.ty(value).scalar()).and_then(|(all, ty)| {
                        b.op(value).evaluate(ty, b.scalar(operands[0]), &all)
                    });
                    known.extend(result.map(|result| (value, result)));
                }
                Statement::If(test, then, _) if leaves(then) => match bits(&known, *test) {
                    Some(0) => is_tested = true,
                    Some(_) => {
                        let values = carried.iter().map(|own| own.value);
                        let constants = values.filter(|value| known.contains_key(value)).collect();
                        return Some(Rounds { whole, exit, constants });
                    }
                    None => {}
                },
                _ => {}
            }
        }
        is_tested.then_some(())?;
        given = carried.iter().map(|own| bits(&known, own.next)).collect();
    }
    None
}
