//! Removes values and joins that nothing uses, and stores that nothing reads.

use rustc_hash::{FxHashMap, FxHashSet};
use usm_ir::{Block, Builder, Label, Op, Region, Space, Statement, Value, walk};

use crate::Context;
use crate::analysis::steering::sources;

struct Liveness<'a> {
    b: &'a Builder,
    values: FxHashSet<Value>,
    /// The private regions that have stores and no loads, with what those stores use.
    unread: FxHashMap<Region, Vec<Value>>,
    /// Which results of each exit stay.
    results: FxHashMap<Label, Vec<bool>>,
}

pub(crate) fn dead_code(context: &Context<'_>, mut body: Block) -> Block {
    let b = context.b;
    let (mut roots, mut unread) = (Vec::new(), FxHashMap::<Region, Vec<Value>>::default());
    walk(&body, &mut |statement| match *statement {
        Statement::Let(value) => roots.extend(b.op(value).has_effect().then_some(value)),
        Statement::Store(pointer, value) if b.space(b.target(pointer).0) == Space::Private => {
            unread.entry(b.target(pointer).0).or_default().extend([pointer, value]);
        }
        Statement::Break(..) | Statement::Loop(..) => {}
        _ => roots.extend(statement.operands()),
    });
    let values = sources(b, &body, roots, |value, pending| {
        if let Op::Load { .. } = b.op(value) {
            pending.extend(unread.remove(&b.target(b.operands(value)[0]).0).unwrap_or_default());
        }
    });
    Liveness { b, values, unread, results: FxHashMap::default() }.sweep(&mut body);
    body
}

impl Liveness<'_> {
    fn sweep(&mut self, block: &mut Block) {
        block.retain_mut(|statement| self.keeps(statement));
        self.drop_overwritten(block);
    }

    fn keeps(&mut self, statement: &mut Statement) -> bool {
        if let Some(exit) = statement.exit_mut() {
            let stay = exit.results.iter().map(|result| self.values.contains(result));
            self.results.insert(exit.label, stay.collect());
            exit.results.retain(|result| self.values.contains(result));
        }
        statement.blocks_mut().for_each(|inner| self.sweep(inner));
        match statement {
            Statement::Let(value) => return self.values.contains(value),
            Statement::Store(to, _) => return !self.unread.contains_key(&self.b.target(*to).0),
            Statement::If(_, then, otherwise) => return !then.is_empty() || !otherwise.is_empty(),
            Statement::Loop(_, carried, _) => {
                carried.retain(|own| self.values.contains(&own.value))
            }
            Statement::Break(label, given) => {
                let mut stay = self.results[label].iter();
                given.retain(|_| stay.next() == Some(&true));
            }
            _ => {}
        }
        true
    }

    /// Drops each store that another through the same pointer follows at once, or after arithmetic.
    fn drop_overwritten(&self, block: &mut Block) {
        let (b, mut overwritten) = (self.b, FxHashSet::default());
        let mut is_needed = Vec::from_iter(block.iter().rev().map(|statement| match *statement {
            Statement::Store(to, _) => b.is_shared(b.target(to).0) || overwritten.insert(to),
            Statement::Let(_) if b.access(statement).is_none() => true,
            _ => {
                overwritten = FxHashSet::default();
                true
            }
        }));
        block.retain(|_| is_needed.pop() != Some(false));
    }
}
