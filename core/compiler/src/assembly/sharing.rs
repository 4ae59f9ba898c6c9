//! Computes once an address in global memory that several branches need, before the first of them.
//! So `if ok { sum += a[i + 1] }`, unrolled or written out for each neighbour, takes one address in all.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Op, Space, Statement, Value};

use super::equals::Equals;
use crate::Context;

/// Where a statement is: its place in each block around it, with which of its own blocks leads on.
type Path = Vec<usize>;

struct Place {
    own: Path,
    /// How many steps of that path lead to the innermost block that holds every equal value.
    common: usize,
    count: usize,
}

struct Survey {
    equals: Equals,
    /// The place of the first of each set of equal values.
    places: FxHashMap<Value, Place>,
    /// The addresses among them that are computed more than once, in order.
    addresses: Vec<Value>,
}

impl Survey {
    fn block(&mut self, b: &Builder, block: &[Statement], path: &mut Path) {
        for (at, statement) in block.iter().enumerate() {
            path.push(at);
            if let Statement::Let(value) = *statement
                && self.equals.has(value)
            {
                self.value(b, value, path);
            }
            for (nth, inner) in statement.blocks().enumerate() {
                path.push(nth);
                self.block(b, inner, path);
                path.pop();
            }
            path.pop();
        }
    }

    fn value(&mut self, b: &Builder, value: Value, path: &Path) {
        let (op, first) = (b.op(value), self.equals.first(value));
        let new = || Place { own: path.clone(), common: path.len(), count: 0 };
        let Place { own, common, count } = self.places.entry(first).or_insert_with(new);
        let alike = own.iter().zip(path).take_while(|(own, other)| own == other).count();
        (*common, *count) = ((alike | 1).min(*common), *count + 1);
        let is_address = matches!(op, Op::Offset(_))
            && b.known(b.operands(value)[1]).is_none()
            && b.space(b.target(value).0) == Space::Global;
        self.addresses.extend((is_address && *count == 2).then_some(first));
    }

    /// A value that is equal to this one, and in scope at `place`. It is a new copy if need be.
    fn compute(
        &self,
        b: &Builder,
        value: Value,
        place: &[usize],
        copies: &mut FxHashMap<Value, Value>,
    ) -> Value {
        let first = self.equals.first(value);
        // A load or a join is in scope wherever it is used, and so before the first of those places.
        let Some(Place { own, .. }) = self.places.get(&first) else { return value };
        if own.len() <= place.len() && place.starts_with(&own[..own.len() - 1]) && own[..] < *place
        {
            return first;
        }
        copies.get(&first).copied().unwrap_or_else(|| {
            let operands = Vec::from_iter(
                b.operands(first).iter().map(|&x| self.compute(b, x, place, copies)),
            );
            let copy = b.define(b.ty(first), b.op(first), &operands);
            copies.insert(first, copy);
            copy
        })
    }
}

/// It adds a copy of each address and of its arithmetic, and leaves it to `simplify` to merge the others into that.
pub(crate) fn share_addresses(context: &Context<'_>, mut body: Block) -> Block {
    let b = context.b;
    let mut survey = Survey {
        equals: Equals::new(b, &body),
        places: FxHashMap::default(),
        addresses: Vec::new(),
    };
    survey.block(b, &body, &mut Vec::new());
    let mut by_place = BTreeMap::<&[usize], Vec<Value>>::new();
    for address in &survey.addresses {
        let Place { own, common, .. } = &survey.places[address];
        by_place.entry(&own[..*common]).or_default().push(*address);
    }
    // From the back, so that the earlier places stay where they are.
    for (place, addresses) in by_place.into_iter().rev() {
        let (mut copies, mut block) = (FxHashMap::default(), &mut body);
        let (code, ()) = b.capture(|| {
            addresses.iter().for_each(|&own| _ = survey.compute(b, own, place, &mut copies))
        });
        let (steps, &[at]) = place.as_chunks() else { unreachable!("a path ends at a statement") };
        for &[at, nth] in steps {
            let Some(inner) = block[at].blocks_mut().nth(nth) else {
                unreachable!("the survey went this way")
            };
            block = inner;
        }
        block.splice(at..at, code);
    }
    body
}
