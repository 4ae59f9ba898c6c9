//! Takes the constant out of each index, since an access adds a constant for nothing. Then `a[i - 1]`,
//! `a[i]` and `a[i + 1]` share one address, as do the rounds of an unrolled loop.
//!
//! ```text
//! Offset a, (y + 1) * 64 + x    →    Offset a, (y * 64 + x) + 64    →    Offset (Offset a, y * 64 + x), 64
//! ```
//!
//! The first step holds however the sums wrap. So does the second, if the index is as wide as the address.
//! Otherwise it is an `I32`, which is not negative where its pointer is followed. Taking a positive
//! constant from that cannot wrap. So of the indices that differ only by constants, the least keeps a negative one.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Block, Bounds, Builder, Op, Scalar, Space, Statement, Value, walk};

use super::equals::Equals;
use crate::Context;
use crate::rewrite::rewrite;

/// No greater constant is taken out, so that two of them differ by less than 2³¹.
const MOST: i128 = 1 << 29;

/// The integer that an offset's index is, or is the extension of, if a constant can be taken out of it.
fn index_of(b: &Builder, statement: &Statement) -> Option<(Value, Value)> {
    let Statement::Let(pointer) = *statement else { return None };
    // This leaves out the offsets that `step_pointers` has made, whose indices may be negative.
    let Op::Offset(Bounds::Proved) = b.op(pointer) else { return None };
    let index = b.operands(pointer)[1];
    let has_short_addresses = matches!(b.space(b.target(pointer).0), Space::Local | Space::Private);
    match (b.op(index), b.operands(index).first().map(|&source| (source, b.scalar(source)))) {
        (Op::Convert, Some((source, Scalar::I32))) => Some((pointer, source)),
        (Op::Convert, Some((source, Scalar::U32))) if has_short_addresses => {
            Some((pointer, source))
        }
        _ => Some((pointer, index)),
    }
}

/// The first step. Each integer with a constant in it is computed again without that constant.
/// `dead_code` removes the copies that no index uses.
pub(crate) fn expose_constants(context: &Context<'_>, body: Block) -> Block {
    let (b, mut sums) = (context.b, FxHashMap::<Value, (Value, i128)>::default());
    rewrite(b, body, &mut |statement| {
        if let Some((pointer, index)) = index_of(b, &statement)
            && let Some(&(rest, constant)) = sums.get(&index)
        {
            let sum = b.convert(b.add(rest, b.like(rest, constant)), Scalar::U64);
            b.change(pointer, b.op(pointer), &[b.operands(pointer)[0], sum]);
        }
        let defined = if let Statement::Let(value) = statement { Some(value) } else { None };
        b.emit(statement);
        sums.extend(defined.and_then(|value| Some((value, as_sum(b, &sums, value)?))));
    })
}

/// An integer as the sum of a value and a constant. `sums` has those of the integers before it.
fn as_sum(
    b: &Builder,
    sums: &FxHashMap<Value, (Value, i128)>,
    value: Value,
) -> Option<(Value, i128)> {
    let ty = b.ty(value).scalar().filter(|ty| ty.is_integer() && ty.bytes() >= 4)?;
    let parts = |value: Value| match b.known(value) {
        Some(bits) => (b.number(ty, 0), ty.signed().integer(bits)),
        None => sums.get(&value).copied().unwrap_or((value, 0)),
    };
    let (rest, constant) = match (b.op(value), &b.operands(value)[..]) {
        (Op::Convert, &[x]) if b.scalar(x).bytes() >= ty.bytes() => {
            sums.get(&x).map(|&(rest, constant)| (b.convert(rest, ty), constant))?
        }
        (Op::Binary(op), &[left, right]) => {
            let ((x, first), (y, second)) = (parts(left), parts(right));
            (first != 0 || second != 0).then_some(())?;
            match (op, b.known(left), b.known(right)) {
                (Binary::Add, ..) => (b.add(x, y), first + second),
                (Binary::Sub, ..) => (b.sub(x, y), first - second),
                (Binary::Mul, _, Some(_)) if first != 0 => (b.mul(x, right), first * second),
                (Binary::Mul, Some(_), _) if second != 0 => (b.mul(y, left), first * second),
                (Binary::Shl, _, Some(count @ ..32)) if first != 0 => {
                    (b.shl(x, right), first << count)
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    (constant.abs() <= MOST).then_some((rest, constant))
}

/// The second step.
pub(crate) fn split_offsets(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    let sum = |statement: &Statement| {
        let (pointer, index) = index_of(b, statement)?;
        let (Op::Binary(Binary::Add), &[rest, constant]) = (b.op(index), &b.operands(index)[..])
        else {
            return None;
        };
        let (rest, constant) =
            if b.known(rest).is_some() { (constant, rest) } else { (rest, constant) };
        let constant = b.scalar(index).signed().integer(b.known(constant)?);
        (constant.abs() <= MOST).then_some((pointer, rest, constant))
    };
    let may_wrap = |pointer: Value, rest: Value| {
        b.scalar(rest) == Scalar::I32
            && matches!(b.space(b.target(pointer).0), Space::Global | Space::Constant)
    };
    let (equals, mut kept) = (Equals::new(b, &body), FxHashMap::<[Value; 2], i128>::default());
    let family =
        |pointer: Value, rest: Value| [b.operands(pointer)[0], rest].map(|own| equals.first(own));
    walk(&body, &mut |statement| {
        if let Some((pointer, rest, constant)) =
            sum(statement).filter(|&(pointer, rest, _)| may_wrap(pointer, rest))
        {
            let least = kept.entry(family(pointer, rest)).or_default();
            *least = constant.min(*least);
        }
    });
    rewrite(b, body, &mut |statement| {
        if let Some((pointer, rest, constant)) = sum(&statement) {
            let array = b.operands(pointer)[0];
            let kept = kept.get(&family(pointer, rest)).copied().unwrap_or(0);
            let shared = b.offset(
                array,
                b.convert(b.add(rest, b.like(rest, kept)), Scalar::U64),
                Bounds::Proved,
            );
            b.change(pointer, b.op(pointer), &[shared, b.number(Scalar::U64, constant - kept)]);
        }
        b.emit(statement);
    })
}
