//! Works out which values and which branches are the same throughout a work-group or a sub-group.
//!
//! Arguments, sizes, group ids, reads of read-only memory at uniform addresses and the results of
//! reductions are uniform. A join is as uniform as every value that arrives there, and the branches
//! that lead to each; and so is a variable. Levels only rise, so the passes over the code end.
//!
//! A value's level speaks of the work-items that compute it together. Whether those are all of the
//! group is the level of its statement's [control](Uniformity::control).

use rustc_hash::FxHashMap;
use usm_ir::{Builder, Collective, Exit, Label, Level, Op, Region, Statement, Value, walk};

use super::sub_groups::{is_shared_by_alignment, is_shared_id};
use crate::team::Team;

pub(crate) struct Uniformity<'a> {
    b: &'a Builder,
    team: Team,
    values: FxHashMap<Value, Level>,
    regions: FxHashMap<Region, Level>,
    /// For each loop, the level at which work-items agree on going round again.
    loops: FxHashMap<Label, Level>,
    /// The level of the branches that lead to each statement, by its address.
    control: FxHashMap<*const Statement, Level>,
    results: FxHashMap<Label, Vec<Value>>,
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

impl<'a> Uniformity<'a> {
    /// Any work-item may leave one of the loops in `loose` on its own.
    pub(crate) fn of(b: &'a Builder, body: &[Statement], team: Team, loose: &[Label]) -> Self {
        let mut this = Self {
            b,
            team,
            values: FxHashMap::default(),
            regions: FxHashMap::default(),
            loops: loose.iter().map(|&label| (label, Level::Item)).collect(),
            control: FxHashMap::default(),
            results: FxHashMap::default(),
            changed: true,
        };
        walk(body, &mut |statement| {
            let exit = statement.exit().filter(|exit| !exit.results.is_empty());
            this.results.extend(exit.map(|exit| (exit.label, exit.results.clone())));
        });
        while std::mem::take(&mut this.changed) {
            this.block(body, Level::Group);
        }
        this
    }

    pub(crate) fn value(&self, value: Value) -> Level {
        self.values.get(&value).copied().unwrap_or_else(|| match self.b.op(value) {
            Op::LocalId(axis) if is_shared_id(self.team, axis) => Level::SubGroup,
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

    /// Whether it is a meeting that some of its own members may miss.
    pub(crate) fn may_be_missed(&self, statement: &Statement) -> bool {
        meeting(self.b, statement).is_some_and(|(level, _)| self.control(statement) > level)
    }

    /// Whether it is a meeting that may be missed by some whom the device needs there.
    pub(crate) fn may_hang(&self, statement: &Statement) -> bool {
        meeting(self.b, statement)
            .is_some_and(|(level, _)| self.control(statement) > self.team.needed_for(level))
    }

    fn raise_value(&mut self, value: Value, level: Level) {
        self.changed |= raise(&mut self.values, value, level);
    }

    fn block(&mut self, block: &[Statement], entry: Level) -> Escapes {
        let mut escapes = Escapes::new();
        for statement in block {
            let control = highest(entry, &escapes);
            self.control.insert(statement, control);
            match statement {
                Statement::Let(value) => self.raise_value(*value, self.compute(*value)),
                Statement::Store(pointer, value) => {
                    let level = control.max(self.value(*pointer)).max(self.value(*value));
                    self.changed |= raise(&mut self.regions, self.b.target(*pointer).0, level);
                }
                Statement::If(test, then, otherwise) => {
                    let inside = control.max(self.value(*test));
                    escapes.extend(self.block(then, inside));
                    escapes.extend(self.block(otherwise, inside));
                }
                Statement::Block(Exit { label, .. }, body)
                | Statement::Item(Exit { label, .. }, _, body) => {
                    escapes.extend(self.block(body, control).into_iter().filter(|e| e.0 != *label));
                }
                Statement::Loop(Exit { label, .. }, carried, body) => {
                    carried
                        .iter()
                        .for_each(|own| self.raise_value(own.value, self.value(own.first)));
                    let inner = self.block(body, control.max(self.of_loop(*label)));
                    carried
                        .iter()
                        .for_each(|own| self.raise_value(own.value, self.value(own.next)));
                    self.changed |= raise(&mut self.loops, *label, highest(control, &inner));
                    escapes.extend(inner.into_iter().filter(|escape| escape.0 != *label));
                }
                Statement::Break(label, given) => {
                    for (nth, &value) in given.iter().enumerate() {
                        self.raise_value(self.results[label][nth], control.max(self.value(value)));
                    }
                    escapes.push((*label, control));
                }
                _ => {}
            }
        }
        escapes
    }

    fn compute(&self, value: Value) -> Level {
        let (b, operands) = (self.b, self.b.operands(value));
        let from =
            |skip| operands.iter().skip(skip).map(|&x| self.value(x)).max().unwrap_or_default();
        match b.op(value) {
            Op::Load { .. } => match b.target(operands[0]).0 {
                region if b.is_shared(region) => Level::Item,
                region => from(0).max(self.regions.get(&region).copied().unwrap_or_default()),
            },
            Op::Uniform(level) => level.min(from(0)),
            Op::Collective(
                level,
                Collective::Reduce(_)
                | Collective::Read
                | Collective::Ballot
                | Collective::Attendance,
                _,
            ) => level.max(from(1)),
            Op::Collective(..) | Op::Atomic(_) | Op::Shuffle | Op::Ballot => Level::Item,
            _ if is_shared_by_alignment(b, self.team, value, &|x| self.value(x)) => {
                from(0).min(Level::SubGroup)
            }
            _ => from(0),
        }
    }
}

/// Whether there is a meeting anywhere in a block.
pub(crate) fn has_meetings(b: &Builder, block: &[Statement]) -> bool {
    block.iter().any(|each| each.contains(&|inner| meeting(b, inner).is_some()))
}

/// If a statement is a meeting: whether a work-group or a sub-group meets there, and its site.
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
