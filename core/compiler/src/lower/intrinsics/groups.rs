//! The methods of items and sub-groups.

use std::array::from_fn;
use std::cell::Cell;

use super::{Flow, Lowerer, Method, Val};
use usm_ir::{Builder, Collective, Combine, Level, Op, Scalar, Statement, Stride, Type, Value};
use usm_language::twin::Record;

/// The methods that are awaited.
const MEETINGS: [&str; 13] = [
    "barrier",
    "reduce",
    "inclusive_scan",
    "exclusive_scan",
    "broadcast",
    "any",
    "all",
    "shuffle",
    "shuffle_xor",
    "shuffle_up",
    "shuffle_down",
    "ballot",
    "match_any",
];

pub(super) fn waits(name: &str) -> bool {
    MEETINGS.contains(&name)
}

impl Lowerer<'_> {
    pub(super) fn group_method(&mut self, name: &str, kind: Record, arguments: Vec<Val>) -> Method {
        let (b, team, at) = (self.b, self.team, self.position);
        if let Some(name) = MEETINGS.into_iter().find(|meeting| *meeting == name) {
            let level = if kind == Record::SubGroup { Level::SubGroup } else { Level::Group };
            return self
                .meeting(name, level, &arguments.iter().map(Val::leaf).collect::<Vec<_>>())
                .map(Some);
        }
        let (Record::Item(dimensions) | Record::NdItem(dimensions)) = kind else {
            return Ok(self.sub_group_position(name).map(|value| self.plain(value)));
        };
        let extent = match name {
            "id" | "global_id" => at.id,
            "size" | "global_size" => at.size,
            "local_id" => from_fn(|axis| team.local_id(b, axis)),
            "local_size" => team.group.map(|len| b.size(len)),
            "group_id" => at.group_id,
            "group_count" => from_fn(|axis| {
                b.div(b.add(at.size[axis], b.size(team.group[axis] - 1)), b.size(team.group[axis]))
            }),
            "sub_group" => return Ok(Some(Val::record(Record::SubGroup, []))),
            "fence" => {
                b.emit(Statement::Fence(self.scope(arguments[0].leaf())));
                return Ok(Some(Val::unit()));
            }
            "__visit" => {
                let index = arguments[0].leaf();
                self.visits.push(b.define(Scalar::U64, Op::Uniform(Level::Item), &[index]));
                return Ok(Some(Val::unit()));
            }
            "assume_uniform" => {
                let Val { ty, leaves } = arguments[0].clone();
                let assume = |leaf| b.define(b.ty(leaf), Op::Uniform(Level::Group), &[leaf]);
                return Ok(Some(Val { ty, leaves: leaves.into_iter().map(assume).collect() }));
            }
            _ => return Ok(None),
        };
        let kind = match name {
            "global_size" => Some(Stride::GlobalSize as fn(_) -> _),
            "local_size" => Some(Stride::LocalSize as _),
            "group_count" => Some(Stride::GroupCount as _),
            _ => None,
        };
        if let Some(kind) = kind {
            // Along an axis of groups of one there is no padding, and the count is the size itself.
            let axes = (0..3).filter(|&axis| team.group[axis] > 1);
            b.strides
                .borrow_mut()
                .extend(axes.map(|axis| (extent[axis], kind(axis), b.line.get())));
        }
        Ok(Some(self.plain(
            b.aggregate(Type::from(Scalar::U64).array(dimensions), &extent[3 - dimensions..]),
        )))
    }

    fn sub_group_position(&self, name: &str) -> Option<Value> {
        let (b, team) = (self.b, self.team);
        let run = team.run(b, team.sub_group_size);
        let uniform = |value| b.define(Scalar::U32, Op::Uniform(Level::SubGroup), &[value]);
        let value = match name {
            "group_id" => uniform(b.div(run.first, b.like(run.first, team.sub_group_size as i128))),
            "group_count" => b.size(team.size().div_ceil(team.sub_group_size)),
            "local_id" => run.lane,
            "local_size" => uniform(run.len),
            _ => return None,
        };
        Some(b.convert(value, Scalar::U64))
    }

    fn meeting(&self, name: &'static str, level: Level, arguments: &[Value]) -> Flow {
        let (b, site) = (self.b, self.b.site(name));
        let collective = |ty: Scalar, what, operands: &[Value]| {
            b.define(ty, Op::Collective(level, what, site), operands)
        };
        let read = |value, from| {
            let from = b.convert(from, Scalar::U32);
            map_numbers(b, value, &|x| collective(b.scalar(x), Collective::Read, &[x, from]))
        };
        let combined = |what: fn(Combine) -> Collective, value, how| -> Flow<Value> {
            let what = what(self.combination_of(&b.ty(value), how)?);
            Ok(map_numbers(b, value, &|x| collective(b.scalar(x), what, &[x])))
        };
        let sub_group = |name| self.sub_group_position(name).expect("the name is known");
        let value = match (name, arguments) {
            ("any" | "all", &[condition]) => {
                let how = if name == "any" { Combine::Max } else { Combine::Min };
                map_numbers(b, condition, &|x| {
                    collective(Scalar::U32, Collective::Reduce(how), &[x])
                })
            }
            ("reduce", &[value, how]) => combined(Collective::Reduce, value, how)?,
            ("inclusive_scan", &[value, how]) => combined(Collective::InclusiveScan, value, how)?,
            ("exclusive_scan", &[value, how]) => combined(Collective::ExclusiveScan, value, how)?,
            ("ballot" | "match_any", _) if self.team.sub_group_size > 64 => {
                return self.refuse(format!(
                    "`{name}` gives a bit for each of at most 64 members; use a smaller `sub_group_size`"
                ));
            }
            ("ballot", &[condition]) => collective(Scalar::U64, Collective::Ballot, &[condition]),
            ("match_any", &[value]) => {
                let alike = Cell::new(b.number(Scalar::U64, -1));
                map_numbers(b, value, &|x| {
                    let bits = b.bitcast(x, b.scalar(x).unsigned());
                    alike.set(
                        b.and(alike.get(), collective(Scalar::U64, Collective::Match, &[bits])),
                    );
                    x
                });
                alike.get()
            }
            ("broadcast", &[value, from]) => {
                let len = if level == Level::Group {
                    b.size(self.team.size())
                } else {
                    sub_group("local_size")
                };
                let exists = b.lt(from, len);
                b.check(exists, "broadcast from member {0} of {1}", &[from, len]);
                read(value, b.select(exists, from, b.size(0)))
            }
            (_, &[value, amount]) => {
                let (own, len) = (sub_group("local_id"), sub_group("local_size"));
                let (from, sane) = match name {
                    "shuffle_xor" => (b.xor(own, amount), b.boolean(true)),
                    "shuffle_up" => (b.sub(own, amount), b.lt(amount, len)),
                    "shuffle_down" => (b.add(own, amount), b.lt(amount, len)),
                    _ => (amount, b.boolean(true)),
                };
                read(value, b.select(b.and(sane, b.lt(from, len)), from, own))
            }
            _ => {
                b.emit(Statement::Barrier { level, mask: None, site });
                return Ok(Val::unit());
            }
        };
        Ok(self.plain(value))
    }

    /// The way to combine each scalar of a type, if that has a meaning for them all.
    fn combination_of(&self, ty: &Type, how: Value) -> Flow<Combine> {
        let (how, mut problem) = (self.combination(how)?, None);
        ty.walk(&mut |part| match (part, how) {
            (Type::Scalar(own), Combine::And | Combine::Or | Combine::Xor) if own.is_float() => {
                problem =
                    Some("is for integers and `bool`, and this has a float; use its `to_bits()`");
            }
            (Type::Scalar(Scalar::Bool), Combine::Add | Combine::Mul) => {
                problem = Some("is for numbers; count with `u32::from(x)`, or use `Or` or `And`");
            }
            (Type::Struct(shape), _) if shape.pointee.is_some() => {
                problem = Some("has no meaning for a `Ptr`; combine its `addr()`");
            }
            _ => {}
        });
        problem.map_or(Ok(how), |problem| self.refuse(format!("`Combine::{how:?}` {problem}")))
    }

    pub(super) fn combination(&self, how: Value) -> Flow<Combine> {
        use Combine::{Add, And, Max, Min, Mul, Or, Xor};
        let all = [Add, Mul, Min, Max, And, Or, Xor];
        let known = all.into_iter().find(|&candidate| self.b.known(how) == Some(candidate as u64));
        known.map_or_else(
            || self.refuse("the way to combine has to be a constant, such as `Combine::Add`"),
            Ok,
        )
    }
}

/// A value with what `replace` makes of each scalar in it. It is given a truth value as a `U32`.
fn map_numbers(b: &Builder, value: Value, replace: &dyn Fn(Value) -> Value) -> Value {
    match b.ty(value) {
        Type::Scalar(Scalar::Bool) => {
            b.ne(replace(b.convert(value, Scalar::U32)), b.constant(Scalar::U32, 0))
        }
        Type::Scalar(_) => replace(value),
        whole => {
            let part = |index| map_numbers(b, b.extract(value, index), replace);
            b.aggregate(whole.clone(), &Vec::from_iter((0..whole.parts()).map(part)))
        }
    }
}
