//! Makes a [`Kernel`] of a finished body, by noting what it uses and what it needs of a device.

use std::collections::HashSet;

use usm_ir::{
    Block, Builder, Features, Input, Kernel, Level, Op, Region, Scalar, Statement, Type, Value,
    copied_at_once, walk,
};
use usm_language::launch::Form;

use crate::Request;
use crate::analysis::statements::used_values;
use crate::lower::Frame;

/// The regions that are loaded from, and that neither this work-item nor any other writes.
fn unchanging(b: &Builder, body: &[Statement]) -> HashSet<Region> {
    let (mut written, mut read) = (HashSet::new(), Vec::new());
    walk(body, &mut |statement| match b.access(statement) {
        Some((pointer, true)) => _ = written.insert(b.target(pointer).0),
        access => read.extend(access.map(|(pointer, _)| pointer)),
    });
    let own = |pointer| match (b.ty(pointer), b.target(pointer).0) {
        (Type::Pointer(own, _), all) if !b.is_shared(all) && !written.contains(&all) => Some(own),
        _ => None,
    };
    read.into_iter().filter_map(own).collect()
}

pub(crate) fn finish(b: &Builder, body: Block, request: &Request<'_>, frame: Frame) -> Kernel {
    let used = used_values(b, &body);
    let is_input = |value: &&Value| matches!(b.op(**value), Op::Input(_));
    let inputs = Vec::from_iter(used.iter().filter(is_input).copied());
    let is_table = |value| matches!(b.op(value), Op::Input(Input::Table(_)));
    let is_unaliased = |&value: &Value| b.ty(value).is_pointer() && !b.is_shared(b.target(value).0);
    let is_read_only = |&value: &Value| is_table(value) || b.read_only.borrow().contains(&value);
    let unaliased = Vec::from_iter(inputs.iter().copied().filter(is_unaliased));
    let read_only = unaliased.iter().copied().filter(is_read_only).collect();
    let arrays = inputs
        .iter()
        .filter(|&&own| matches!(b.op(own), Op::Input(Input::Array(_))) && b.ty(own).is_pointer());
    let shared = Vec::from_iter(arrays.map(|&own| b.target(own).0).filter(|&own| b.is_shared(own)));
    let reads_shared = used.iter().any(|&value| {
        matches!(b.op(value), Op::Load { .. } | Op::Atomic(_))
            && shared.contains(&b.target(b.operands(value)[0]).0)
    });
    let unchanging = unchanging(b, &body);
    let copied_at_once = copied_at_once(&body, &b.values.borrow());
    let mut kernel = Kernel {
        name: request.code.entry().name,
        group: frame.team.group,
        bundle: frame.bundle,
        loops: false,
        resident_groups: request.code.entry().options.resident_groups,
        fast_math: request.code.entry().options.fast_math,
        lanes: None,
        inputs,
        used_variables: Vec::new(),
        body,
        can_fault: false,
        sites: b.sites.take(),
        prints: b.prints.take(),
        tables: b.tables.take(),
        strides: frame.strides,
        stores_first: frame.stores_first,
        needs: Features::default(),
        follows_pointers: false,
        reads_shared,
        hides_effects: b.hides_effects.get(),
        may_spin: false,
        with_host: request.variant.forms.contains(&Form::WithHost),
        read_only,
        unaliased,
        unchanging,
        spaces: b.spaces(),
        values: b.values.take(),
        variables: b.variables.take(),
        copied_at_once,
    };
    for value in used.into_iter().map(|value| &kernel.values[value.0]) {
        value.ty.walk(&mut |ty| kernel.needs.f64 |= *ty == Type::Scalar(Scalar::F64));
        match value.op {
            Op::Input(input) => kernel.can_fault |= input == Input::Fault,
            Op::Address(variable) => kernel.used_variables.push(variable),
            Op::Bitcast if value.ty.is_pointer() => {
                kernel.follows_pointers |= !kernel.values[value.operands[0].0].ty.is_pointer();
            }
            Op::Shuffle | Op::Ballot => kernel.lanes = Some(frame.team.lanes),
            Op::Atomic(_) => kernel.needs.atomics64 |= value.ty.bytes() == 8,
            _ => {}
        }
    }
    walk(&kernel.body, &mut |statement| match statement {
        Statement::Loop(..) => kernel.loops = true,
        Statement::Fence(_) => kernel.needs.fences = true,
        Statement::Barrier { level: Level::SubGroup, .. } => kernel.lanes = Some(frame.team.lanes),
        _ => {}
    });
    kernel
}
