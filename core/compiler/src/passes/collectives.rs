//! Spells out the operations of work-groups and sub-groups, in shuffles and local memory.
//!
//! All of them start from a scan of each run of consecutive work-items: by shuffles where the
//! hardware has them, and otherwise by the run's first work-item, in local memory. Floats are
//! added in pairs or in short runs, and `f16` as `f32`, so that a large group loses few digits.

use std::collections::HashMap;

use usm_ir::{
    Block, Bounds, Builder, Collective, Combine, Level, Op, Scalar, Space, Statement, Type, Value,
};

use crate::Context;
use crate::rewrite::rewrite;
use crate::team::{Run, Team};

/// The length of the runs of a work-group's operation on hardware without shuffles.
const RUN: usize = 32;

/// Rewrites `body` without collectives, and with barriers that the hardware has.
pub(crate) fn expand_collectives(context: &Context<'_>, body: Block) -> Block {
    let (b, team) = (context.b, context.frame.team);
    let mut expander = Expander { b, team, buffers: HashMap::new(), site: 0 };
    rewrite(b, body, &mut |statement| match statement {
        Statement::Barrier { level: Level::SubGroup, site, .. } => {
            let level = team.needed_for(Level::SubGroup);
            let mask = (level == Level::SubGroup)
                .then(|| expander.mask(&team.run(b, team.sub_group_size)));
            b.emit(Statement::Barrier { level, mask, site });
        }
        Statement::Let(value) => match b.definition(value) {
            usm_ir::Definition { op: Op::Collective(level, what, site), operands, .. } => {
                expander.site = site;
                b.redefine(value, expander.collective(level, what, &operands));
            }
            _ => b.emit(statement),
        },
        other => b.emit(other),
    })
}

struct Expander<'a> {
    b: &'a Builder,
    team: Team,
    /// For each type, local memory with an element for every work-item.
    buffers: HashMap<Scalar, Value>,
    site: usize,
}

impl Expander<'_> {
    fn collective(&mut self, level: Level, what: Collective, operands: &[Value]) -> Value {
        let (b, team, own) = (self.b, self.team, operands[0]);
        let how = match what {
            Collective::Reduce(how)
            | Collective::InclusiveScan(how)
            | Collective::ExclusiveScan(how) => Some(how),
            Collective::Match if self.has_whole_ballots() && b.scalar(own).bytes() <= 2 => {
                return b.convert(self.match_by_ballots(own), Scalar::U64);
            }
            Collective::Read | Collective::Match => None,
            Collective::Ballot => return b.convert(self.ballot(own), Scalar::U64),
            // `converge` has replaced those that some may miss.
            Collective::Attendance => return own,
        };
        if how == Some(Combine::Add) && b.scalar(own) == Scalar::F16 {
            return b.convert(
                self.collective(level, what, &[b.convert(own, Scalar::F32)]),
                Scalar::F16,
            );
        }
        let is_one_run = level == Level::Group && team.is_serial;
        let width = match level {
            _ if is_one_run => team.size(),
            Level::Group if team.lanes > 0 => team.lanes,
            Level::Group => RUN,
            _ => team.sub_group_size,
        };
        let (run, native) = (team.run(b, width), width <= team.lanes && !is_one_run);
        let value = how.filter(|_| native).map_or(own, |how| self.scan_by_shuffles(&run, how, own));

        let in_memory = level == Level::Group || !native;
        let buffer = in_memory.then(|| self.publish(value));
        if let (Some(buffer), Some(how), false) = (buffer, how, native) {
            self.scan_in_memory(&run, how, buffer, what == Collective::Reduce(how));
        }
        let read = |member: Value| match buffer {
            Some(buffer) => b.load(self.slot(buffer, member)),
            None => self.shuffle(&run, value, member),
        };

        let (zero, one) = (b.like(run.lane, 0), b.like(run.lane, 1));
        let member = b.add(run.first, run.lane);
        let size = b.like(member, team.size() as i128);
        // The totals of the runs that start before `end`, combined with `last`.
        let with_earlier_runs = |how, end: Value, last: Value| {
            if level != Level::Group || team.size() <= width {
                return last;
            }
            let total = b.variable_with("total", b.identity(how, b.scalar(own)));
            b.count([b.like(end, width as i128 - 1), end, b.like(end, width as i128)], |member| {
                b.store(total, b.combine(how, b.load(total), read(member)));
            });
            b.combine(how, b.load(total), last)
        };
        let result = match what {
            Collective::Read if level == Level::Group => read(operands[1]),
            Collective::Read => read(b.add(run.first, operands[1])),
            Collective::Match => {
                let alike = b.variable_with("alike", b.size(0));
                b.count([zero, run.len, one], |lane| {
                    let bit = self.bit(b.eq(read(b.add(run.first, lane)), own), lane, Scalar::U64);
                    b.store(alike, b.or(b.load(alike), bit));
                });
                b.load(alike)
            }
            Collective::Ballot | Collective::Attendance => unreachable!("those have returned"),
            Collective::Reduce(how) => {
                let end = if level == Level::Group { size } else { b.add(run.first, run.len) };
                let last = b.sub(end, one);
                with_earlier_runs(how, last, read(last))
            }
            Collective::InclusiveScan(how) => with_earlier_runs(how, run.first, read(member)),
            Collective::ExclusiveScan(how) => {
                let leads = b.eq(run.lane, zero);
                let before = read(b.select(leads, member, b.sub(member, one)));
                with_earlier_runs(
                    how,
                    run.first,
                    b.select(leads, b.identity(how, b.scalar(own)), before),
                )
            }
        };
        if in_memory {
            // The next operation uses the same memory.
            self.barrier();
        }
        result
    }

    fn has_ballot(&self) -> bool {
        self.team.has_ballot && self.team.sub_group_size <= self.team.lanes
    }

    /// Whether all lanes take part in each. NVIDIA's assembler can run out of registers for a series of others.
    fn has_whole_ballots(&self) -> bool {
        let Team { lanes, sub_group_size, .. } = self.team;
        self.has_ballot() && sub_group_size == lanes && self.team.size().is_multiple_of(lanes)
    }

    /// A narrow value has fewer bits to vote on than a sub-group has members to ask.
    fn match_by_ballots(&mut self, own: Value) -> Value {
        let (b, ty) = (self.b, self.b.scalar(own));
        let bits = b.convert(own, Scalar::U32);
        let (none, members) = (b.like(bits, 0), self.mask(&self.team.run(b, self.team.lanes)));
        (0..ty.bits()).fold(members, |alike, bit| {
            let is_set = b.ne(b.and(bits, b.like(bits, 1 << bit)), none);
            let votes = self.ballot(is_set);
            b.and(alike, b.select(is_set, votes, b.not(votes)))
        })
    }

    /// A word of 32 bits, if those are enough.
    fn ballot(&mut self, condition: Value) -> Value {
        let (b, team) = (self.b, self.team);
        let run = team.run(b, team.sub_group_size);
        if self.has_ballot() {
            let mask = self.mask(&run);
            let bits = b.and(b.define(Scalar::U32, Op::Ballot, &[condition, mask]), mask);
            b.shr(bits, b.rem(run.first, b.like(run.first, team.lanes as i128)))
        } else {
            let word = if run.width <= 32 { Scalar::U32 } else { Scalar::U64 };
            let own = self.bit(condition, run.lane, word);
            self.collective(Level::SubGroup, Collective::Reduce(Combine::Or), &[own])
        }
    }

    /// A word with the bit of a lane, if a condition holds.
    fn bit(&self, condition: Value, lane: Value, word: Scalar) -> Value {
        self.b.shl(self.b.convert(condition, word), self.b.convert(lane, word))
    }

    fn barrier(&self) {
        self.b.emit(Statement::Barrier { level: Level::Group, mask: None, site: self.site });
    }

    fn slot(&self, buffer: Value, member: Value) -> Value {
        self.b.offset(self.b.part(buffer, 0), self.b.convert(member, Scalar::U64), Bounds::Member)
    }

    fn publish(&mut self, value: Value) -> Value {
        let (b, ty) = (self.b, self.b.scalar(value));
        let declare = || {
            b.declare("exchange", Type::from(ty).array(self.team.size()), Space::Local, Vec::new())
        };
        let buffer = *self.buffers.entry(ty).or_insert_with(declare);
        b.store(self.slot(buffer, self.team.member(b)), value);
        self.barrier();
        buffer
    }

    /// If `only_last`, the other members' places may be left as they are.
    fn scan_in_memory(&self, run: &Run, how: Combine, buffer: Value, only_last: bool) {
        let (b, number) = (self.b, |value| self.b.like(run.lane, value));
        // From the place `first`, and at every `step`, a member takes in the one `distance` before it.
        let sweep = |first, step, distance| {
            b.count([b.add(run.first, first), b.add(run.first, run.len), step], |member| {
                let (before, own) =
                    (self.slot(buffer, b.sub(member, distance)), self.slot(buffer, member));
                b.store(own, b.combine(how, b.load(before), b.load(own)));
            });
        };
        let is_rounded = how == Combine::Add && b.target(buffer).1.part(0).as_input().is_float();
        b.when(b.eq(run.lane, number(0)), || {
            if !is_rounded || run.width <= RUN {
                let total = b.variable_with("total", b.load(self.slot(buffer, run.first)));
                let end = b.add(run.first, run.len);
                b.count([b.add(run.first, number(1)), end, number(1)], |member| {
                    let sum = b.combine(how, b.load(total), b.load(self.slot(buffer, member)));
                    b.store(total, sum);
                    (!only_last).then(|| b.store(self.slot(buffer, member), sum));
                });
                return b.store(self.slot(buffer, b.sub(end, number(1))), b.load(total));
            }
            // Brent and Kung's scan: totals of 2, 4, 8… members on the way up, and the rest on the way down.
            let levels = i128::from(run.width.ilog2());
            b.count([0, 2 * levels, 1].map(number), |round| {
                let rises = b.lt(round, number(levels));
                let level = b.select(rises, round, b.sub(number(2 * levels - 1), round));
                let distance = b.shl(number(1), level);
                let first = b.mul(distance, b.select(rises, number(2), number(3)));
                sweep(b.sub(first, number(1)), b.add(distance, distance), distance);
            });
        });
        self.barrier();
    }

    fn scan_by_shuffles(&self, run: &Run, how: Combine, own: Value) -> Value {
        let (b, member) = (self.b, self.b.add(run.first, run.lane));
        (0..run.width.ilog2()).fold(own, |value, power| {
            let distance = b.like(member, 1 << power);
            let reaches = b.ge(run.lane, distance);
            let before =
                self.shuffle(run, value, b.select(reaches, b.sub(member, distance), member));
            b.select(reaches, b.combine(how, before, value), value)
        })
    }

    /// The hardware lanes of a run.
    fn mask(&self, run: &Run) -> Value {
        let (b, lanes) = (self.b, self.b.like(run.len, self.team.lanes as i128));
        let ones = b.shr(b.like(run.len, -1), b.sub(b.like(run.len, 32), run.len));
        if run.width == self.team.lanes { ones } else { b.shl(ones, b.rem(run.first, lanes)) }
    }

    fn shuffle(&self, run: &Run, value: Value, member: Value) -> Value {
        let (b, ty) = (self.b, self.b.scalar(value));
        let word = ty.word();
        let bits = b.convert(b.bitcast(value, ty.unsigned()), word);
        let lane = b.rem(member, b.like(member, self.team.lanes as i128));
        let moved = b.define(word, Op::Shuffle, &[bits, lane, self.mask(run)]);
        b.bitcast(b.convert(moved, ty.unsigned()), ty)
    }
}
