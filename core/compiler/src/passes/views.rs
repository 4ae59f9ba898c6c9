//! Makes each access to local bytes that are viewed as other types an access to words or to bytes.
//!
//! A C compiler takes a `float*` and a `uint*` never to meet, and may reorder what goes through them. Bytes
//! may meet anything. So where all else is a `uint`, the order stays.

use rustc_hash::FxHashSet;
use usm_ir::{Block, Builder, Op, Scalar, Space, Statement, Type, Value, walk};

use crate::Context;
use crate::rewrite::rewrite;

pub(crate) fn access_views(context: &Context<'_>, body: Block) -> Block {
    let (b, mut viewed) = (context.b, FxHashSet::default());
    walk(&body, &mut |statement| {
        if let &Statement::Let(value) = statement
            && b.op(value) == Op::Bitcast
            && b.ty(value).is_pointer()
            && b.space(b.target(value).0) == Space::Local
            && b.target(b.operands(value)[0]).1 == Scalar::U8.into()
        {
            viewed.insert(b.target(value).0);
        }
    });
    if viewed.is_empty() {
        return body;
    }
    let is_viewed = |pointer| viewed.contains(&b.target(pointer).0);
    rewrite(b, body, &mut |statement| match statement {
        Statement::Store(pointer, value) if is_viewed(pointer) => store(b, pointer, value),
        Statement::Let(value)
            if matches!(b.op(value), Op::Load { .. }) && is_viewed(b.operands(value)[0]) =>
        {
            b.redefine(value, load(b, b.operands(value)[0], b.op(value)));
        }
        other => b.emit(other),
    })
}

/// Pointers to the pieces of a scalar, each with the number of bits below it.
fn pieces(b: &Builder, pointer: Value, ty: Scalar) -> impl Iterator<Item = (Value, Value)> {
    let piece = if ty.bytes() < 4 { Scalar::U8 } else { Scalar::U32 };
    let count = ty.bytes() / piece.bytes();
    let all = Type::Pointer(b.target(pointer).0, Type::from(piece).array(count).into());
    let all = b.define(all, Op::Bitcast, &[pointer]);
    (0..count).map(move |index| {
        (b.part(all, index), b.constant(ty.unsigned(), index as u64 * u64::from(piece.bits())))
    })
}

fn load(b: &Builder, pointer: Value, op: Op) -> Value {
    let whole = b.target(pointer).1;
    let Some(ty) = whole.scalar() else {
        let parts =
            Vec::from_iter((0..whole.parts()).map(|index| load(b, b.part(pointer, index), op)));
        return b.aggregate(whole, &parts);
    };
    let bits = pieces(b, pointer, ty).fold(b.constant(ty.unsigned(), 0), |bits, (piece, below)| {
        b.or(
            bits,
            b.shl(b.convert(b.define(b.target(piece).1, op, &[piece]), ty.unsigned()), below),
        )
    });
    b.bitcast(bits, ty)
}

fn store(b: &Builder, pointer: Value, value: Value) {
    let Some(ty) = b.ty(value).scalar() else {
        return (0..b.ty(value).parts())
            .for_each(|index| store(b, b.part(pointer, index), b.extract(value, index)));
    };
    let bits = b.bitcast(value, ty.unsigned());
    for (piece, below) in pieces(b, pointer, ty) {
        b.store(piece, b.convert(b.shr(bits, below), b.target(piece).1.as_input()));
    }
}
