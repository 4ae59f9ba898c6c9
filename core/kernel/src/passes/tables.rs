//! Moves constant tables to global memory, if they are too large for a driver's constant memory.

use crate::ir::{Builder, Contents, Op, Space, Value};

/// OpenCL promises 64 KiB, of which a driver takes some for its own functions.
const CONSTANT_MEMORY: usize = 32 << 10;

/// All of those that are `used` go, since one reference may point to any of them. The kernel has
/// `arrays` array arguments.
pub(crate) fn move_large_tables(b: &Builder, used: &[bool], arrays: usize) {
    let table = |index| match b.definition(Value(index)).op {
        Op::Address(variable) if b.variables.borrow()[variable.0].space == Space::Constant => {
            Some((Value(index), b.variables.borrow()[variable.0].clone()))
        }
        _ => None,
    };
    let tables = Vec::from_iter((0..used.len()).filter(|&index| used[index]).filter_map(table));
    if tables.iter().map(|(_, table)| table.ty.bytes()).sum::<usize>() <= CONSTANT_MEMORY {
        return;
    }
    for (address, table) in tables {
        let scalars = table.ty.scalars().into_iter().zip(table.contents);
        let bytes = scalars.flat_map(|(ty, bits)| bits.to_le_bytes().into_iter().take(ty.bytes()));
        let input = b.table(&table.name, &table.ty, Contents::Constant(bytes.collect()), arrays);
        let input = b.definition(input);
        let own = &mut b.values.borrow_mut()[address.0];
        (own.op, own.name) = (input.op, input.name);
    }
    let regions = b.spaces().into_iter().enumerate().filter(|(_, space)| *space == Space::Constant);
    regions.for_each(|(region, _)| b.relocate(crate::ir::Region(region), Space::Global));
}
