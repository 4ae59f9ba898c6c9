//! From the IR as it was lowered to the IR that an emitter takes.

#![forbid(unsafe_code)]

mod checks;
mod collectives;
mod dead_code;
mod faults;
mod first_store;
mod hidden_zeros;
mod moves;
mod narrow;
mod printing;
mod sensitivity;
mod spans;
mod strides;
mod tables;
mod uniformity;
mod unused_f64;

pub(crate) use collectives::{Team, expand};
pub(crate) use dead_code::remove as remove_dead_code;
pub(crate) use faults::resolve_checks;
pub(crate) use first_store::stores_first;
pub(crate) use hidden_zeros::hide_zeros;
pub(crate) use moves::remove_moves;
pub(crate) use narrow::narrow;
pub(crate) use printing::expand_prints;
pub(crate) use strides::find_strides;
pub(crate) use tables::move_large_tables;
pub(crate) use unused_f64::keep_f64_as_bits;

use crate::ir::{
    Block, Builder, Features, Input, Kernel, Level, Op, Scalar, Statement, Type, Value,
    copied_at_once, walk,
};

/// Rebuilds `block`, with whatever `replace` emits for each statement that has no block inside.
fn rewrite(builder: &Builder, block: Block, replace: &mut impl FnMut(Statement)) -> Block {
    let write = || {
        for statement in block {
            let mut inner = |block| rewrite(builder, block, replace);
            match statement {
                Statement::If(test, then, otherwise) => {
                    builder.emit(Statement::If(test, inner(then), inner(otherwise)));
                }
                Statement::Block(label, body) => builder.emit(Statement::Block(label, inner(body))),
                Statement::Loop(label, body) => builder.emit(Statement::Loop(label, inner(body))),
                simple => replace(simple),
            }
        }
    };
    builder.capture(write).0
}

/// Notes what a kernel that has the `used` values needs of a device.
pub(crate) fn finish(
    builder: Builder,
    body: Block,
    used: &[bool],
    name: &'static str,
    team: Team,
) -> Kernel {
    let copied_at_once = copied_at_once(&body, &builder.values.borrow());
    let mut kernel = Kernel {
        copied_at_once,
        strides: [None; 3],
        prints: builder.prints.take(),
        tables: builder.tables.take(),
        name,
        group: team.group,
        bundle: 1,
        loops: false,
        can_fault: false,
        lanes: None,
        fast_math: false,
        inputs: Vec::new(),
        used_variables: Vec::new(),
        stores_first: Vec::new(),
        needs: Features::default(),
        follows_pointers: false,
        with_host: false,
        spaces: builder.spaces(),
        sites: builder.sites.take(),
        values: builder.values.take(),
        variables: builder.variables.take(),
        body,
    };
    for (index, value) in
        kernel.values.iter().enumerate().take(used.len()).filter(|(index, _)| used[*index])
    {
        value.ty.walk(&mut |ty| kernel.needs.f64 |= *ty == Type::Scalar(Scalar::F64));
        match value.op {
            Op::Input(input) => {
                kernel.inputs.push(Value(index));
                kernel.can_fault |= input == Input::Fault;
            }
            Op::Address(variable) => kernel.used_variables.push(variable),
            Op::Bitcast if matches!(value.ty, Type::Pointer(..)) => kernel.follows_pointers = true,
            Op::Shuffle => kernel.lanes = Some(team.lanes),
            Op::Atomic(_) => kernel.needs.atomics64 |= value.ty.bytes() == 8,
            _ => {}
        }
    }
    walk(&kernel.body, &mut |statement| match statement {
        Statement::Loop(..) => kernel.loops = true,
        Statement::Fence(_) => kernel.needs.fences = true,
        Statement::Barrier { level: Level::SubGroup, .. } => kernel.lanes = Some(team.lanes),
        _ => {}
    });
    kernel
}
