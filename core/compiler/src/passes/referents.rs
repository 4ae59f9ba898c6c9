//! Reaches a private variable directly, where the way to it led through an `Option` of a reference.
//!
//! ```text
//! %p = '0: {                                  %p = '0: {
//!     if %c { break '0 $x }                       if %c { break '0 $x }
//!     break '0 Null                 →             break '0 Null
//! }                                           }
//! if %c { %y = Load %p }                      if %c { %y = Load $x }
//! ```
//!
//! A null pointer only fills a place that is not looked at, so `%p` can be followed only to `$x`. The
//! join is then dead, and no longer keeps the variable in memory. `option.filter(…)` is such a case.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Op, Space, Statement, Value, walk};

use crate::analysis::pointers::is_opaque;
use crate::rewrite::{replace_reads, rewrite};

/// What a pointer leads to, if it is followed.
#[derive(Clone, PartialEq, Eq)]
enum Referent {
    Nothing,
    /// The address of a variable, and the indices of the elements and fields that lead into it.
    Place(Value, Vec<usize>),
    Unknown,
}

impl Referent {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            (first, second) if first == second => first,
            _ => Self::Unknown,
        }
    }
}

struct Referents<'a> {
    b: &'a Builder,
    /// Those of results, over all the breaks so far. What a loop carries is not among them.
    joins: FxHashMap<Value, Referent>,
}

impl Referents<'_> {
    fn of(&self, pointer: Value) -> Referent {
        let b = self.b;
        match b.op(pointer) {
            Op::Null => Referent::Nothing,
            Op::Address(variable) if b.variables.borrow()[variable.0].space == Space::Private => {
                Referent::Place(pointer, Vec::new())
            }
            Op::Part(index) => match self.of(b.operands(pointer)[0]) {
                Referent::Place(address, path) => {
                    Referent::Place(address, [path, vec![index]].concat())
                }
                other => other,
            },
            _ => self.joins.get(&pointer).cloned().unwrap_or(Referent::Unknown),
        }
    }
}

pub(super) fn reach_directly(b: &Builder, body: Block) -> Block {
    let mut referents = Referents { b, joins: FxHashMap::default() };
    let mut results = FxHashMap::default();
    // Every break comes before the first use of what it gives.
    walk(&body, &mut |statement| {
        results.extend(statement.exit().map(|exit| (exit.label, exit.results.clone())));
        let Statement::Break(label, given) = statement else { return };
        for (&result, &value) in results[label].iter().zip(given) {
            if b.ty(result).is_pointer() {
                let earlier = referents.joins.remove(&result).unwrap_or(Referent::Nothing);
                referents.joins.insert(result, earlier.or(referents.of(value)));
            }
        }
    });
    rewrite(b, body, &mut |mut statement| {
        if let Some((pointer, _)) = b.access(&statement)
            && is_opaque(b, pointer)
            && let Referent::Place(address, path) = referents.of(pointer)
        {
            let direct = path.into_iter().fold(address, |whole, index| b.part(whole, index));
            replace_reads(b, &mut statement, |read| if read == pointer { direct } else { read });
        }
        b.emit(statement);
    })
}
