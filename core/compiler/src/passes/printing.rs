//! Turns each `Print` into code that appends a record to the buffer of [`usm_ir::print`].

use usm_ir::print::{HEADER, ROOM};
use usm_ir::{Atomic, Block, Bounds, Builder, Input, Op, Scalar, Space, Statement, Type, Value};

use crate::Context;
use crate::rewrite::rewrite;

pub(crate) fn expand_prints(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    rewrite(b, body, &mut |statement| match statement {
        Statement::Print(site, values) => append(b, site, &values),
        other => b.emit(other),
    })
}

fn append(b: &Builder, site: usize, values: &[Value]) {
    let number = |value: usize| b.constant(Scalar::U32, value as u64);
    let mut words = vec![b.input(Input::Step, Scalar::U32, "step"), number(site)];
    for &value in values {
        let bits = b.bitcast(value, b.scalar(value).unsigned());
        words.push(b.convert(bits, Scalar::U32));
        if b.scalar(bits).bytes() == 8 {
            words.push(b.convert(b.shr(bits, b.like(bits, 32)), Scalar::U32));
        }
    }

    let ty = Type::Pointer(b.region(Some(Space::Global), true), Type::from(Scalar::U32).into());
    let buffer = b.input(Input::Print, ty, "printed");
    let word = |index| b.offset(buffer, b.convert(index, Scalar::U64), Bounds::Launch);
    let atomic = |op, index, value| {
        b.define(Scalar::U32, Op::Atomic(op), &[word(number(index)), number(value)])
    };
    let start = atomic(Atomic::Add, 0, words.len());
    let (kept, ()) = b.capture(|| {
        for (nth, &value) in words.iter().enumerate() {
            b.store(word(b.add(start, number(HEADER + nth))), value);
        }
    });
    let (lost, ()) = b.capture(|| {
        // Otherwise the count of words would wrap in the end, and seem to leave room.
        atomic(Atomic::Min, 0, ROOM);
        let wraps = b.eq(atomic(Atomic::Add, 1, 1), number(u32::MAX as usize));
        b.when(wraps, || atomic(Atomic::Add, 2, 1));
    });
    b.emit(Statement::If(b.lt(start, number(ROOM)), kept, lost));
}
