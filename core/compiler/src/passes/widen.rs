//! Joins neighbouring loads, or stores, into one of up to 16 bytes.
//!
//! Each access is placed as *an array, a polynomial and a constant* number of bytes. Accesses that
//! differ only in the constant are neighbours, if nothing but arithmetic and other memory comes
//! between them. They join where the array and the polynomial are aligned. So this finds the
//! fields of a `Vec4<f32>`, once [`split`] has taken it apart, as it does `a[4 * i..][..4]`.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use usm_ir::{Block, Bounds, Builder, Input, Op, Scalar, Space, Statement, Struct, Type, Value};
use usm_language::launch::WIDE;

use crate::Context;
use crate::analysis::pointers::{chain, conditions, root};
use crate::analysis::polynomial::Polynomial;
use crate::analysis::ranges::{Ranges, Teachers};
use crate::conditions::Reading;
use crate::rewrite::rewrite;

/// The largest struct or array that is taken apart.
const MOST_BYTES: usize = 128;

/// How many accesses further on a neighbour is looked for.
const REACH: usize = 48;

/// The widest access that pays. A driver for the CPU vectorises across work-items, and there only
/// bytes that make one word gain.
fn widest(context: &Context<'_>) -> usize {
    if context.features.is_serial { 4 } else { WIDE }
}

/// The widest one that divides a type's size.
fn fitting_width(context: &Context<'_>, ty: &Type) -> usize {
    1 << (ty.bytes() | widest(context)).trailing_zeros()
}

/// The plain load or the store that a statement is, if its array is an argument or in local memory.
fn plain_access(b: &Builder, statement: &Statement) -> Option<(Value, bool)> {
    let is_plain =
        !matches!(statement, Statement::Let(value) if b.op(*value) != Op::Load { volatile: false });
    b.access(statement).filter(|&(pointer, _)| {
        is_plain
            && match b.op(root(b, pointer)) {
                Op::Address(variable) => b.variables.borrow()[variable.0].space == Space::Local,
                op => matches!(op, Op::Input(Input::Array(_))),
            }
    })
}

/// Takes apart the accesses to structs and arrays whose types are less aligned than they could be.
pub(crate) fn split(context: &Context<'_>, body: Block) -> Block {
    fn load(b: &Builder, pointer: Value) -> Value {
        let ty = b.target(pointer).1;
        let parts = Vec::from_iter((0..ty.parts()).map(|index| load(b, b.part(pointer, index))));
        if parts.is_empty() { b.load(pointer) } else { b.aggregate(ty, &parts) }
    }
    fn store(b: &Builder, pointer: Value, value: Value) {
        match b.ty(value).parts() {
            0 => b.store(pointer, value),
            parts => (0..parts).for_each(|i| store(b, b.part(pointer, i), b.extract(value, i))),
        }
    }

    let b = context.b;
    rewrite(b, body, &mut |statement| {
        let may_gain = |&(pointer, _): &(Value, bool)| {
            let ty = b.target(pointer).1;
            let possible = fitting_width(context, &ty);
            ty.parts() > 0 && ty.bytes() <= MOST_BYTES && ty.alignment() < possible && possible >= 4
        };
        match (plain_access(b, &statement).filter(may_gain), statement) {
            (Some((pointer, _)), Statement::Let(value)) => b.redefine(value, load(b, pointer)),
            (Some(_), Statement::Store(pointer, value)) => store(b, pointer, value),
            (_, other) => b.emit(other),
        }
    })
}

/// Where a pointer points.
#[derive(Clone)]
struct Place {
    array: Value,
    moving: Polynomial,
    bytes: i128,
}

struct Access {
    /// Its statement's place in the block.
    at: usize,
    pointer: Value,
    ty: Scalar,
    writes: bool,
    place: Place,
    is_joined: bool,
}

pub(crate) fn widen(context: &Context<'_>, mut body: Block) -> Block {
    let (b, mut places) = (context.b, FxHashMap::default());
    // The driver can then fill and copy a private array in wide accesses.
    for own in b.variables.borrow_mut().iter_mut().filter(|own| own.space == Space::Private) {
        own.alignment = own.alignment.max(fitting_width(context, &own.ty));
    }
    if !has_neighbours(context, &body) {
        return body;
    }
    Ranges::walk(context, &mut body, Teachers::All, true, &mut |ranges, statement| {
        let Some((pointer, _)) = plain_access(b, statement) else { return };
        let mut reasons = Vec::new();
        let offset = chain(b, pointer).try_fold(Polynomial::default(), |sum, link| {
            let operands = b.operands(link);
            match b.op(link) {
                Op::Part(index) => sum.shifted(b.target(operands[0]).1.offset_of(index) as i128),
                Op::Offset(_) => {
                    let index = ranges.form(operands[1]);
                    reasons.push(Some(index.reason));
                    sum.plus(&index.polynomial.times(&(b.target(link).1.bytes() as i128).into())?)
                }
                _ => Some(sum),
            }
        });
        let aligned = |(moving, _): &(Polynomial, i128)| moving.content() % 4 == 0;
        if let Some((moving, bytes)) = offset.map(|offset| offset.apart()).filter(aligned)
            && ranges.accept(reasons)
        {
            let place = Place { array: root(b, pointer), moving, bytes };
            places.insert(std::ptr::from_ref(statement), place);
        }
    });
    let mut joins = FxHashMap::default();
    plan(context, &body, &places, &mut joins);
    apply(b, &mut body, &mut joins);
    body
}

/// Whether two accesses of one block are to the same array, and could gain.
fn has_neighbours(context: &Context<'_>, block: &[Statement]) -> bool {
    let (b, mut seen) = (context.b, Vec::new());
    block.iter().any(|statement| {
        let access = plain_access(b, statement);
        let access = access.filter(|(pointer, _)| b.target(*pointer).1.bytes() < widest(context));
        let key = access.map(|(pointer, writes)| (root(b, pointer), writes));
        key.is_some_and(|key| seen.contains(&key) || (seen.push(key), false).1)
            || statement.blocks().any(|inner| has_neighbours(context, inner))
    })
}

/// Accesses that become one.
struct Join {
    width: usize,
    word: Scalar,
    /// The place of each in its block, its pointer, and its bytes from the start of the whole.
    members: Vec<(usize, Value, usize)>,
}

type Joins = FxHashMap<*const Statement, Vec<Join>>;

/// Finds the joins of each block, which is known by its first statement.
fn plan(
    context: &Context<'_>,
    block: &[Statement],
    places: &FxHashMap<*const Statement, Place>,
    joins: &mut Joins,
) {
    let (b, mut runs) = (context.b, vec![Vec::new()]);
    for (at, statement) in block.iter().enumerate() {
        statement.blocks().for_each(|inner| plan(context, inner, places, joins));
        let is_apart = match (b.access(statement), statement) {
            (Some((pointer, _)), _)
                if let Space::Private | Space::Constant = b.space(b.target(pointer).0) =>
            {
                true
            }
            (Some((pointer, writes)), _) => {
                let ty = b.target(pointer).1.scalar().filter(|&ty| ty != Scalar::Bool);
                let known = places.get(&std::ptr::from_ref(statement)).cloned().zip(ty);
                let access = known.map(|(place, ty)| Access {
                    at,
                    pointer,
                    ty,
                    writes,
                    place,
                    is_joined: false,
                });
                let is_harmless = !writes && b.read_only.borrow().contains(&root(b, pointer));
                access.zip(runs.last_mut()).map(|(access, run)| run.push(access)).is_some()
                    || is_harmless
            }
            (None, Statement::Let(value)) => !b.op(*value).has_effect(),
            (None, other) => matches!(other, Statement::Comment(_)),
        };
        runs.extend((!is_apart).then(Vec::new));
    }
    for mut run in runs {
        for width in [16, 8, 4].into_iter().filter(|&width| width <= widest(context)) {
            for first in 0..run.len() {
                let found = neighbours(context, &mut run[first..], width);
                found
                    .into_iter()
                    .for_each(|join| joins.entry(block.as_ptr()).or_default().push(join));
            }
        }
    }
}

/// Joins the first of a run with those in the same `width` aligned bytes.
fn neighbours(context: &Context<'_>, run: &mut [Access], width: usize) -> Option<Join> {
    let (b, own) = (context.b, &run[0]);
    let (Place { array, moving, bytes }, size) = (&own.place, width as i128);
    if own.is_joined || own.ty.bytes() >= width || moving.content() % size != 0 {
        return None;
    }
    let (guards, mut members) = (conditions(b, own.pointer), Vec::<usize>::new());
    for (nth, other) in run.iter().enumerate().take(REACH).filter(|(_, x)| x.place.array == *array)
    {
        let shares = |size: i128| other.place.bytes.div_euclid(size) == bytes.div_euclid(size);
        let is_comparable = other.place.moving == *moving;
        if is_comparable && other.writes == own.writes {
            let is_again =
                members.iter().any(|&member| run[member].place.bytes == other.place.bytes);
            let is_alike = !other.is_joined && conditions(b, other.pointer) == guards;
            match shares(size) {
                true if is_alike && !is_again => members.push(nth),
                true if own.writes => break,
                _ => {}
            }
        } else if (own.writes || other.writes) && (!is_comparable || shares(WIDE as i128)) {
            break;
        }
    }

    let covered: usize = members.iter().map(|&member| run[member].ty.bytes()).sum();
    let whole = b.target(*array).1;
    // A load may take in other fields of its element.
    let has_room = !own.writes && 2 * covered > width && whole.bytes().is_multiple_of(width);
    let are_alike = members.iter().all(|&member| run[member].ty == own.ty);
    let word = if are_alike && own.ty.bytes() >= 4 { own.ty } else { Scalar::U32 };
    let are_words = members.iter().all(|&member| run[member].ty.bytes() <= word.bytes());
    if covered < width && !has_room || !are_words || !align(context, *array, width) {
        return None;
    }
    let members = members.into_iter().map(|member| {
        let Access { at, pointer, place, is_joined, .. } = &mut run[member];
        *is_joined = true;
        (*at, *pointer, place.bytes.rem_euclid(size) as usize)
    });
    Some(Join { width, word, members: members.collect() })
}

/// Sees to it that an array starts at a multiple of `width`, if that can be done.
fn align(context: &Context<'_>, array: Value, width: usize) -> bool {
    match context.b.op(array) {
        _ if context.b.target(array).1.alignment() >= width => true,
        Op::Input(Input::Array(number)) => context.premises.expect(Reading::IsAligned(number)),
        Op::Address(variable) => {
            let own = &mut context.b.variables.borrow_mut()[variable.0];
            // Local memory is laid out with no gaps.
            own.ty
                .bytes()
                .is_multiple_of(width)
                .then(|| own.alignment = own.alignment.max(width))
                .is_some()
        }
        _ => false,
    }
}

fn apply(b: &Builder, block: &mut Block, joins: &mut Joins) {
    let own = joins.remove(&block.as_ptr()).unwrap_or_default();
    block.iter_mut().flat_map(Statement::blocks_mut).for_each(|inner| apply(b, inner, joins));
    let mut replaced = FxHashMap::<usize, Block>::default();
    for join in own {
        join.write(b, block, &mut replaced);
    }
    let statements = std::mem::take(block).into_iter().enumerate();
    block.extend(
        statements
            .flat_map(|(at, statement)| replaced.remove(&at).unwrap_or_else(|| vec![statement])),
    );
}

/// A pointer to so many bytes before another. It goes back from a whole and never from one of its
/// fields, since Rusticl loses such a step.
fn go_back(b: &Builder, pointer: Value, bytes: usize) -> Value {
    let (region, ty) = b.target(pointer);
    match b.op(pointer) {
        _ if bytes == 0 => pointer,
        Op::Part(index) => {
            let whole = b.operands(pointer)[0];
            go_back(b, whole, bytes.wrapping_sub(b.target(whole).1.offset_of(index)))
        }
        _ if bytes.cast_signed() % ty.bytes().cast_signed() == 0 => {
            let steps = -(bytes.cast_signed() / ty.bytes().cast_signed());
            b.offset(pointer, b.size(steps.cast_unsigned()), Bounds::Proved)
        }
        _ => {
            let raw = Type::Pointer(region, Type::from(Scalar::U8).into());
            go_back(b, b.define(raw, Op::Bitcast, &[pointer]), bytes)
        }
    }
}

impl Join {
    /// A load goes where the first was, and a store where the last was.
    fn write(&self, b: &Builder, block: &[Statement], replaced: &mut FxHashMap<usize, Block>) {
        let word = self.word.bytes();
        let words = Type::from(self.word).array(self.width / word);
        let whole =
            Type::Struct(Arc::new(Struct::new("wide", self.width, [("words", words.clone())])));
        let start = |&(_, pointer, bytes): &(usize, Value, usize)| {
            let ty = Type::Pointer(b.target(pointer).0, whole.clone().into());
            b.define(ty, Op::Bitcast, &[go_back(b, pointer, bytes)])
        };
        let shift = |bytes: usize| b.constant(Scalar::U32, 8 * (bytes % word) as u64);
        let (mut loaded, mut stored) = (None, vec![None; self.width / word]);
        for (nth, member @ &(at, _, bytes)) in self.members.iter().enumerate() {
            let (code, ()) = b.capture(|| match block[at] {
                Statement::Let(value) => {
                    let all = *loaded.get_or_insert_with(|| b.extract(b.load(start(member)), 0));
                    let (own, ty) = (b.extract(all, bytes / word), b.scalar(value));
                    let bits = || b.convert(b.shr(own, shift(bytes)), ty.unsigned());
                    b.redefine(value, if ty == self.word { own } else { b.bitcast(bits(), ty) });
                }
                Statement::Store(_, value) => {
                    let (slot, ty) = (&mut stored[bytes / word], b.scalar(value));
                    let bits = || b.convert(b.bitcast(value, ty.unsigned()), Scalar::U32);
                    let own = if ty == self.word { value } else { b.shl(bits(), shift(bytes)) };
                    *slot = Some(slot.map_or(own, |others| b.or(others, own)));
                    if nth + 1 == self.members.len() {
                        let all = b.aggregate(
                            words.clone(),
                            &Vec::from_iter(stored.iter().flatten().copied()),
                        );
                        b.store(start(member), b.aggregate(whole.clone(), &[all]));
                    }
                }
                _ => unreachable!("only loads and stores join"),
            });
            replaced.insert(at, code);
        }
    }
}
