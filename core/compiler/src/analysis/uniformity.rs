//! Works out which values and which branches are the same throughout a work-group or a sub-group,
//! and refuses a barrier that only some work-items can reach.
//!
//! Arguments, sizes, group ids, reads of read-only memory at uniform addresses and the results of
//! reductions are uniform. A variable is as uniform as every store to it, and the branches that
//! lead to each. It reads code that has no joins. Levels only rise, so the passes over the code end.

use rustc_hash::FxHashMap;

use crate::Refusal;
use usm_ir::{Builder, Collective, Exit, Label, Level, Op, Region, Statement, Value};

#[derive(Default)]
pub(crate) struct Uniformity {
    values: FxHashMap<Value, Level>,
    regions: FxHashMap<Region, Level>,
    /// For each loop, the level at which work-items agree on going round again.
    loops: FxHashMap<Label, Level>,
    /// The level of the branches that lead to each statement, by its address.
    control: FxHashMap<*const Statement, Level>,
    changed: bool,
}

/// The breaks that may have been taken so far, each with its level.
type Escapes = Vec<(Label, Level)>;

fn raise<K: std::hash::Hash + Eq>(map: &mut FxHashMap<K, Level>, key: K, level: Level) -> bool {
    let known = map.entry(key).or_default();
    let rises = level > *known;
    *known = level.max(*known);
    rises
}

fn highest(floor: Level, escapes: &Escapes) -> Level {
    escapes.iter().map(|(_, level)| *level).fold(floor, Level::max)
}

impl Uniformity {
    /// `sub_groups` is the level at which a sub-group's operations have to be reached. Any
    /// work-item may leave one of the loops in `loose` on its own.
    pub(crate) fn of(
        builder: &Builder,
        body: &[Statement],
        sub_groups: Level,
        loose: &[Label],
    ) -> Result<Self, Refusal> {
        let loops = loose.iter().map(|&label| (label, Level::Item)).collect();
        let mut this = Self { changed: true, loops, ..Self::default() };
        while std::mem::take(&mut this.changed) {
            this.block(builder, body, Level::Group);
        }
        let mut refusal = None;
        usm_ir::walk(body, &mut |statement| {
            if let Some((level, site)) = meeting(builder, statement) {
                refusal = refusal.take().or_else(|| {
                    refuse(builder, site, level, level.min(sub_groups), this.control(statement))
                });
            }
        });
        refusal.map_or(Ok(this), Err)
    }

    pub(crate) fn value(&self, builder: &Builder, value: Value) -> Level {
        self.values.get(&value).copied().unwrap_or_else(|| match builder.op(value) {
            Op::LocalId(_) => Level::Item,
            _ => Level::Group,
        })
    }

    pub(crate) fn control(&self, statement: &Statement) -> Level {
        self.control.get(&std::ptr::from_ref(statement)).copied().unwrap_or_default()
    }

    pub(crate) fn of_loop(&self, label: Label) -> Level {
        self.loops.get(&label).copied().unwrap_or_default()
    }

    fn block(&mut self, builder: &Builder, block: &[Statement], entry: Level) -> Escapes {
        let mut escapes = Escapes::new();
        for statement in block {
            let control = highest(entry, &escapes);
            self.control.insert(statement, control);
            match statement {
                Statement::Let(value) => {
                    let level = self.compute(builder, *value);
                    self.changed |= raise(&mut self.values, *value, level);
                }
                Statement::Store(pointer, value) => {
                    let level =
                        control.max(self.value(builder, *pointer)).max(self.value(builder, *value));
                    self.changed |= raise(&mut self.regions, builder.target(*pointer).0, level);
                }
                Statement::If(test, then, otherwise) => {
                    let inside = control.max(self.value(builder, *test));
                    escapes.extend(self.block(builder, then, inside));
                    escapes.extend(self.block(builder, otherwise, inside));
                }
                Statement::Block(Exit { label, .. }, body)
                | Statement::Item(Exit { label, .. }, _, body) => {
                    escapes.extend(
                        self.block(builder, body, control).into_iter().filter(|e| e.0 != *label),
                    );
                }
                Statement::Loop(Exit { label, .. }, _, body) => {
                    let inner = self.block(builder, body, control.max(self.of_loop(*label)));
                    self.changed |= raise(&mut self.loops, *label, highest(control, &inner));
                    escapes.extend(inner.into_iter().filter(|escape| escape.0 != *label));
                }
                Statement::Break(label, _) => escapes.push((*label, control)),
                _ => {}
            }
        }
        escapes
    }

    fn compute(&self, builder: &Builder, value: Value) -> Level {
        let definition = builder.definition(value);
        let operands = |skip| {
            let operands = definition.operands.iter().skip(skip);
            operands.map(|&operand| self.value(builder, operand)).max().unwrap_or_default()
        };
        match definition.op {
            Op::Load { .. } => match builder.target(definition.operands[0]).0 {
                region if builder.is_shared(region) => Level::Item,
                region => operands(0).max(self.regions.get(&region).copied().unwrap_or_default()),
            },
            Op::Uniform(level) => level.min(operands(0)),
            Op::Collective(level, Collective::Reduce(_) | Collective::Read, _) => {
                level.max(operands(1))
            }
            Op::Collective(..) | Op::Atomic(_) | Op::Shuffle => Level::Item,
            _ => operands(0),
        }
    }
}

/// Who meets at a statement, and its site.
pub(crate) fn meeting(builder: &Builder, statement: &Statement) -> Option<(Level, usize)> {
    match statement {
        Statement::Barrier { level, site, .. } => Some((*level, *site)),
        Statement::Let(value) => match builder.op(*value) {
            Op::Collective(level, _, site) => Some((level, site)),
            _ => None,
        },
        _ => None,
    }
}

fn refuse(
    builder: &Builder,
    site: usize,
    level: Level,
    needed: Level,
    control: Level,
) -> Option<Refusal> {
    let site = &builder.sites.borrow()[site];
    let what = site.message;
    let reason = if control > level {
        let team = if level == Level::Group { "work-group" } else { "sub-group" };
        format!(
            "only some work-items of a {team} may reach this `{what}`, and all of them must; move \
             it out of the branch, loop or early return that depends on the work-item"
        )
    } else {
        format!(
            "this device emulates sub-groups of this size, so the whole work-group must reach \
             this `{what}`; move it out of the branch that depends on the sub-group"
        )
    };
    (control > needed).then_some(Refusal::new(reason, site.line))
}
