//! Decides where constant tables live.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Builder, Contents, Op, Region, Space, Statement, Value, walk};

use crate::Context;
use crate::analysis::pointers::tenants;
use crate::analysis::statements::used_values;
use crate::rewrite::rewrite;

/// OpenCL promises 64 KiB, of which a driver takes some for its own functions.
const CONSTANT_MEMORY: usize = 32 << 10;

/// The bits of the scalars of a constant.
fn constant_bits(b: &Builder, value: Value) -> Option<Vec<u64>> {
    match b.op(value) {
        Op::Aggregate => {
            let parts = b.operands(value).into_iter().map(|part| constant_bits(b, part));
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => b.known(value).map(|bits| vec![bits]),
    }
}

/// Makes a table of each private array that only ever holds one constant. Each work-item would
/// otherwise write a copy of its own, perhaps in every round of a loop.
pub(crate) fn make_tables(context: &Context<'_>, body: Block) -> Block {
    let (b, mut stored) = (context.b, FxHashMap::<Region, Option<(Value, Vec<u64>)>>::default());
    walk(&body, &mut |statement| {
        if let Statement::Store(to, value) = *statement {
            let is_whole = matches!(b.op(to), Op::Address(_)) && b.op(value) == Op::Aggregate;
            let own = is_whole.then(|| Some((to, constant_bits(b, value)?))).flatten();
            let all = stored.entry(b.target(to).0).or_insert_with(|| own.clone());
            all.take_if(|all| Some(&*all) != own.as_ref());
        }
    });
    let tenants = tenants(b);
    stored.retain(|region, only| {
        only.is_some() && b.space(*region) == Space::Private && tenants.get(region) == Some(&1)
    });
    for (&region, (address, bits)) in
        stored.iter().filter_map(|(x, only)| Some((x, only.as_ref()?)))
    {
        if let Op::Address(variable) = b.op(*address) {
            let own = &mut b.variables.borrow_mut()[variable.0];
            (own.space, own.contents) = (Space::Constant, bits.clone());
            b.relocate(region, Space::Constant);
        }
    }
    rewrite(b, body, &mut |statement| match statement {
        Statement::Store(to, _) if stored.contains_key(&b.target(to).0) => {}
        other => b.emit(other),
    })
}

/// Moves the tables to global memory, if they are too large for a driver's constant memory. All of
/// them go, since one reference may point to any.
pub(crate) fn move_large_tables(context: &Context<'_>, body: Block) -> Block {
    let (b, arrays) = (context.b, context.variant.forms.len());
    let table = |value| match b.op(value) {
        Op::Address(variable) if b.variables.borrow()[variable.0].space == Space::Constant => {
            Some((value, b.variables.borrow()[variable.0].clone()))
        }
        _ => None,
    };
    let tables = Vec::from_iter(used_values(b, &body).into_iter().filter_map(table));
    if tables.iter().map(|(_, table)| table.ty.bytes()).sum::<usize>() <= CONSTANT_MEMORY {
        return body;
    }
    for (address, table) in tables {
        let contents = Contents::Constant(table.bytes().collect());
        let input = b.definition(b.table(&table.name, &table.ty, contents, arrays));
        let own = &mut b.values.borrow_mut()[address.0];
        (own.op, own.name) = (input.op, input.name);
    }
    let regions = b.spaces().into_iter().enumerate().filter(|(_, space)| *space == Space::Constant);
    regions.for_each(|(region, _)| b.relocate(Region(region), Space::Global));
    body
}
