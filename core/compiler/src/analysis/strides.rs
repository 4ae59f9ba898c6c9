//! Finds the loops that would skip or repeat elements, if the range had padding.
//!
//! A strided loop starts at the work-item's id, and steps by the number of work-items that run.
//! Over `NdRange::covering([1000], [256])`, that number is:
//!
//! | Kernel | Work-items that run | A wrong stride |
//! |---|---|---|
//! | not `async` | 1000 | `group_count * local_size`, which is 1024; or `local_size`, as the last group has 232 |
//! | `async` | 1024 | `global_size`, which is 1000, unless the padding stays out of the loop |
//!
//! So this follows ids and those sizes through the code, to where `i += stride`, `id + k * stride`
//! or `len / stride` joins them. The launch is then refused, if it has padding.

use std::collections::{HashMap, HashSet};

use usm_ir::{
    Binary, Builder, Definition, Input, Line, Op, Region, Space, Statement, Stride, Value, walk,
};

/// What a value depends on, as a set of the bits below.
type Taint = u8;

/// The work-item's place along the axis.
const ID: Taint = 1;
/// Any id, or anything in memory that is not private.
const OWN: Taint = 2;
/// The round of a loop.
const ROUND: Taint = 4;
/// The size of the range, in a kernel that waits; and otherwise that of a work-group.
const SIZE: Taint = 8;
/// The number of work-groups, in a kernel that does not wait.
const COUNT: Taint = 16;
/// A product of a round and one of those two.
const STEPS: Taint = 32;
/// Whether the work-item is padding.
const GUARD: Taint = 64;

struct Search<'a> {
    b: &'a Builder,
    values: &'a [Definition],
    spaces: Vec<Space>,
    marks: HashMap<Value, Stride>,
    /// The conditions of checks, which keep no work-item out.
    checked: &'a HashSet<Value>,
    axis: usize,
    waits: bool,
    /// Whether the size may be the length of a row, as it is in a range of several dimensions.
    has_rows: bool,
    taints: Vec<Taint>,
    variables: HashMap<Region, Taint>,
    has_changed: bool,
    /// Whether the kernel compares the id itself with anything, as it does to keep padding out.
    tests_id: bool,
    /// Whether a stride was found that such a test excuses, and one that it does not.
    found: [bool; 2],
}

/// For each axis of a kernel with this `body`, the line of a size that it strides by.
pub(crate) fn find_strides(
    b: &Builder,
    body: &[Statement],
    waits: bool,
    dimensions: usize,
) -> [Option<Line>; 3] {
    let (values, marks) = (&b.values.borrow()[..], b.strides.borrow());
    let mut checked = HashSet::new();
    walk(body, &mut |statement| {
        if let Statement::Check { ok, .. } = statement {
            checked.insert(*ok);
        }
    });
    std::array::from_fn(|axis| {
        let suspects = match waits {
            true => [Stride::GlobalSize(axis); 2],
            false => [Stride::GroupCount(axis), Stride::LocalSize(axis)],
        };
        let line = |suspect| marks.iter().find(|(_, mark, _)| *mark == suspect).map(|mark| mark.2);
        let line = suspects.into_iter().find_map(line)?;
        let mut search = Search {
            b,
            values,
            spaces: b.spaces(),
            checked: &checked,
            marks: marks.iter().map(|&(value, mark, _)| (value, mark)).collect(),
            axis,
            waits,
            has_rows: dimensions > 1,
            taints: vec![0; values.len()],
            variables: HashMap::new(),
            has_changed: true,
            tests_id: false,
            found: [false; 2],
        };
        while std::mem::take(&mut search.has_changed) {
            (0..values.len()).for_each(|index| search.taints[index] = search.taint(Value(index)));
            (search.found, search.tests_id) = Default::default();
            search.block(body, false, false);
        }
        let [excusable, certain] = search.found;
        (certain || excusable && !(waits && search.tests_id)).then_some(line)
    })
}

impl Search<'_> {
    fn taint(&self, value: Value) -> Taint {
        let (Definition { op, operands, .. }, axis) = (&self.values[value.0], self.axis);
        let of = |nth: usize| self.taints[operands[nth].0];
        let all = (0..operands.len()).map(of).fold(0, |all, each| all | each);
        match (*op, self.marks.get(&value)) {
            (_, Some(&Stride::LocalSize(own))) if own == axis && !self.waits => SIZE,
            (_, Some(&Stride::GroupCount(own))) if own == axis && !self.waits => COUNT,
            (Op::Input(Input::Size(own)), _) if own == axis && self.waits => SIZE,
            (_, Some(Stride::GroupCount(_))) => 0,
            (Op::LocalId(own), _) if own == axis => ID | OWN,
            (Op::LocalId(_) | Op::GroupId(_) | Op::Atomic(_) | Op::Collective(..), _) => OWN,
            (Op::Load { .. }, _) => match self.b.target(operands[0]).0 {
                region if self.spaces[region.0] != Space::Private => OWN,
                region => self.variables.get(&region).copied().unwrap_or(0),
            },
            (Op::Select, _) => of(0) & GUARD | of(1) | of(2),
            (Op::Binary(op), _) if op.compares() => {
                let is_guard =
                    |id, size| self.is_id(operands[id]) && of(size) & (SIZE | OWN) == SIZE;
                if self.waits && (is_guard(0, 1) || is_guard(1, 0)) { GUARD } else { all & GUARD }
            }
            (Op::Binary(Binary::Mul), _) if all & ROUND != 0 && all & (SIZE | COUNT) != 0 => {
                all | STEPS
            }
            _ => all,
        }
    }

    fn is_id(&self, value: Value) -> bool {
        self.taints[value.0] & (ID | ROUND) == ID
    }

    fn without_casts(&self, value: Value) -> Value {
        let own = &self.values[value.0];
        if own.op == Op::Convert { self.without_casts(own.operands[0]) } else { value }
    }

    /// The id and the stride of a sum of those, where the stride has one of the `kinds`.
    fn sum(
        &self,
        Definition { op, operands, .. }: &Definition,
        kinds: Taint,
    ) -> Option<[Value; 2]> {
        let (Op::Binary(Binary::Add), &[left, right]) = (op, &operands[..]) else { return None };
        [[left, right], [right, left]].into_iter().find(|[id, stride]| {
            let (id, stride) = (self.taints[id.0], self.taints[stride.0]);
            id & (ID | GUARD) == ID && stride & kinds != 0 && stride & OWN == 0
        })
    }

    /// `guarded` says whether padding may have been kept from getting here.
    fn block(&mut self, block: &[Statement], in_loop: bool, mut guarded: bool) {
        for statement in block {
            match *statement {
                Statement::Let(value) => {
                    let own @ Definition { op, operands, .. } = &self.values[value.0];
                    let compares = matches!(op, Op::Binary(op) if op.compares());
                    self.tests_id |= compares
                        && operands.iter().any(|&side| self.is_id(side))
                        && !self.checked.contains(&value);
                    if let Some([_, steps]) = self.sum(own, STEPS).filter(|_| !guarded) {
                        let is_iterator =
                            self.marks.get(&self.without_casts(steps)) == Some(&Stride::Steps);
                        self.found[usize::from(is_iterator && !self.has_rows)] = true;
                    }
                    let divides = *op == Op::Binary(Binary::Div);
                    self.found[1] |= divides
                        && self.taints[operands[1].0] & (SIZE | COUNT | OWN) == SIZE | COUNT;
                }
                Statement::Store(pointer, value) => self.store(pointer, value, in_loop, guarded),
                Statement::If(test, ref then, ref otherwise) => {
                    let is_guard = self.taints[test.0] & GUARD != 0;
                    self.tests_id |= is_guard;
                    [then, otherwise]
                        .into_iter()
                        .for_each(|branch| self.block(branch, in_loop, guarded || is_guard));
                    let leaves = |inner: &Statement| matches!(inner, Statement::Break(..));
                    guarded |= is_guard && then.iter().chain(otherwise).any(leaves);
                }
                Statement::Block(_, ref body) => self.block(body, in_loop, guarded),
                Statement::Loop(_, _, ref body) => self.block(body, true, guarded),
                _ => {}
            }
        }
    }

    fn store(&mut self, pointer: Value, value: Value, in_loop: bool, guarded: bool) {
        let region = self.b.target(pointer).0;
        if self.spaces[region.0] != Space::Private {
            return;
        }
        let is_own = |old| matches!(&self.values[self.without_casts(old).0], Definition { op: Op::Load { .. }, operands, .. } if self.b.target(operands[0]).0 == region);
        let new = &self.values[self.without_casts(value).0];
        let advances = in_loop && new.operands.iter().any(|&old| is_own(old));
        if advances && !guarded && self.sum(new, SIZE | COUNT).is_some_and(|[id, _]| is_own(id)) {
            self.found[usize::from(!self.has_rows)] = true;
        }
        let taint = self.taints[value.0]
            | if advances { ROUND } else { 0 }
            | if guarded { GUARD } else { 0 };
        let known = self.variables.get(&region).copied();
        self.has_changed |= known != Some(known.unwrap_or(0) | taint);
        self.variables.insert(region, known.unwrap_or(0) | taint);
    }
}
