//! Nothing is stored through an argument that the kernel may only read.
//!
//! This finds the arguments and variables that each pointer may lead into, following pointers
//! through memory, until nothing more is learnt. It does not use regions, which also merge a `&mut`
//! with any `&` that it is ever coerced to.

use std::collections::{BTreeSet, HashMap};

use super::{Code, Verdict};
use crate::{Label, Op, Statement, Type, Value, walk};

/// Each argument or variable is named by the number of the value that is its address.
type Roots = BTreeSet<usize>;

#[derive(Default)]
struct Flow {
    /// Where the pointers in each value may lead.
    of_value: HashMap<Value, Roots>,
    /// Where the pointers that are stored in each root may lead.
    held: HashMap<usize, Roots>,
    results: HashMap<Label, Vec<Value>>,
}

fn has_pointers(ty: &Type) -> bool {
    match ty {
        Type::Array(element, _) => has_pointers(element),
        other => matches!(other, Type::Pointer(..)),
    }
}

fn grow(roots: &mut Roots, more: &Roots) -> bool {
    let before = roots.len();
    roots.extend(more);
    roots.len() > before
}

impl Flow {
    fn roots(&self, code: &Code<'_>, value: Value) -> Roots {
        match code.definition(value) {
            own if !has_pointers(&own.ty) => Roots::new(),
            own if matches!(own.op, Op::Input(_) | Op::Address(_)) => Roots::from([value.0]),
            _ => self.of_value.get(&value).cloned().unwrap_or_default(),
        }
    }

    /// Says whether anything was learnt, from pairs of a join and what arrives there.
    fn join(&mut self, code: &Code<'_>, pairs: impl Iterator<Item = (Value, Value)>) -> bool {
        let learnt = pairs.filter(|&(join, given)| {
            let roots = self.roots(code, given);
            !roots.is_empty() && grow(self.of_value.entry(join).or_default(), &roots)
        });
        learnt.count() > 0
    }

    /// Says whether anything was learnt.
    fn step(&mut self, code: &Code<'_>, statement: &Statement) -> bool {
        self.results.extend(statement.exit().map(|exit| (exit.label, exit.results.clone())));
        match *statement {
            Statement::Break(label, ref given) => {
                self.join(code, self.results[&label].clone().into_iter().zip(given.iter().copied()))
            }
            Statement::Loop(_, ref carried, _) => self
                .join(code, carried.iter().flat_map(|c| [(c.value, c.first), (c.value, c.next)])),
            Statement::Let(value) if has_pointers(&code.definition(value).ty) => {
                let definition = code.definition(value);
                let mut roots =
                    Roots::from_iter(definition.operands.iter().flat_map(|&x| self.roots(code, x)));
                if let Op::Load { .. } = definition.op {
                    roots = roots
                        .iter()
                        .filter_map(|root| self.held.get(root))
                        .flatten()
                        .copied()
                        .collect();
                }
                grow(self.of_value.entry(value).or_default(), &roots)
            }
            Statement::Store(pointer, value) if has_pointers(&code.definition(value).ty) => {
                let (stored, targets) = (self.roots(code, value), self.roots(code, pointer));
                let grown =
                    targets.iter().filter(|&&to| grow(self.held.entry(to).or_default(), &stored));
                grown.count() > 0
            }
            _ => false,
        }
    }
}

pub(super) fn check(code: &Code<'_>, body: &[Statement]) -> Verdict {
    let (mut flow, mut learnt) = (Flow::default(), true);
    while std::mem::take(&mut learnt) {
        walk(body, &mut |statement| learnt |= flow.step(code, statement));
    }
    let (read_only, mut verdict) = (code.builder.read_only.borrow(), Ok(()));
    walk(body, &mut |statement| {
        if let Some((pointer, true)) = code.builder.access(statement)
            && let roots = flow.roots(code, pointer)
            && let Some(&argument) = read_only.iter().find(|argument| roots.contains(&argument.0))
        {
            verdict = Err(format!("{} is read-only, and is written", code.describe(argument)));
        }
    });
    verdict
}
