//! The rules for single values.

use smallvec::SmallVec;
use usm_ir::{Binary, Bounds, Builder, Level, Op, Scalar, Space, Type, Value};

use crate::passes::promote::leaves_before;

/// A value that is equal to this one and already there. Failing that, it may be given a simpler
/// definition.
pub(super) fn fold(b: &Builder, value: Value) -> Option<Value> {
    let (op, ty, operands) = (b.op(value), b.ty(value), b.operands(value));
    let bits: Option<SmallVec<[u64; 3]>> = operands.iter().map(|&x| b.known(x)).collect();
    if let Some((bits, ty)) = bits.zip(ty.scalar())
        && let Some(result) = op.evaluate(ty, b.scalar(operands[0]), &bits)
    {
        return Some(b.constant(ty, result));
    }
    let change = |op, operands: &[Value]| {
        b.change(value, op, operands);
        fold(b, value)
    };
    match (op, &operands[..]) {
        (Op::Uniform(Level::Item), &[x]) => Some(x),
        (Op::Not, &[x]) if b.op(x) == Op::Not => Some(b.operands(x)[0]),
        (Op::Binary(_), &[x, _]) if b.scalar(x).is_float() => None,
        (Op::Binary(Binary::And | Binary::Or), &[x, y]) if x == y => Some(x),
        // As in the length of `a[i..i + n]`.
        (Op::Binary(Binary::Sub), &[sum, y])
            if b.op(sum) == Op::Binary(Binary::Add) && b.operands(sum).contains(&y) =>
        {
            let terms = b.operands(sum);
            Some(if terms[0] == y { terms[1] } else { terms[0] })
        }
        (Op::Binary(op), &[x, y]) => b.fold(op, x, y),
        (Op::Convert, &[x]) if b.ty(x) == ty => Some(x),
        // The low bits of a cast are those of its operand.
        (Op::Convert, &[x]) if b.op(x) == Op::Convert && ty.bytes() <= b.ty(x).bytes() => {
            let inner = b.operands(x)[0];
            [value, x, inner].iter().all(|&each| b.scalar(each).is_integer()).then_some(())?;
            change(op, &[inner])
        }
        (Op::Select, &[test, then, otherwise]) => {
            let truth = |arm| b.known(arm).filter(|_| ty == Scalar::Bool.into());
            match (b.known(test), truth(then), truth(otherwise)) {
                (Some(0), ..) => Some(otherwise),
                (Some(_), ..) => Some(then),
                _ if then == otherwise => Some(then),
                _ if b.op(test) == Op::Not => change(op, &[b.operands(test)[0], otherwise, then]),
                (_, _, Some(0)) => change(Op::Binary(Binary::And), &[test, then]),
                (_, Some(1), _) => change(Op::Binary(Binary::Or), &[test, otherwise]),
                _ => None,
            }
        }
        (Op::Extract(index), &[whole]) if b.op(whole) == Op::Aggregate => {
            Some(b.operands(whole)[index])
        }
        (Op::Aggregate, parts) => {
            let source =
                |(index, &part)| (b.op(part) == Op::Extract(index)).then(|| b.operands(part)[0]);
            let mut sources = parts.iter().enumerate().map(source);
            let whole = sources.next()?.filter(|&whole| b.ty(whole) == ty)?;
            sources.all(|other| other == Some(whole)).then_some(whole)
        }
        (Op::Offset(_), &[start, index, ref valid @ ..]) => {
            if let Some((array, element)) = element(b, start, index) {
                return change(Op::Part(element), &[array]);
            }
            valid.first().filter(|&&valid| b.known(valid) == Some(1))?;
            change(Op::Offset(Bounds::Proved), &[start, index])
        }
        (Op::Load { .. }, &[pointer]) => from_table(b, pointer, ty.scalar()?),
        _ => None,
    }
}

/// The array and the element that a constant index leads to from another element.
fn element(b: &Builder, start: Value, index: Value) -> Option<(Value, usize)> {
    let Op::Part(first) = b.op(start) else { return None };
    let (array, element) = (b.operands(start)[0], first.checked_add(b.known(index)? as usize)?);
    matches!(b.target(array).1, Type::Array(_, len) if element < len).then_some((array, element))
}

/// The scalar at a constant place in a constant table.
fn from_table(b: &Builder, mut pointer: Value, ty: Scalar) -> Option<Value> {
    let mut before = 0;
    while let Op::Part(index) = b.op(pointer) {
        pointer = b.operands(pointer)[0];
        before += leaves_before(&b.target(pointer).1, index);
    }
    let Op::Address(variable) = b.op(pointer) else { return None };
    let table = &b.variables.borrow()[variable.0];
    debug_assert!(before < table.ty.width());
    (table.space == Space::Constant).then(|| b.constant(ty, table.contents[before]))
}
