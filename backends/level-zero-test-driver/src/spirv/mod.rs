//! What the driver reads from a SPIR-V module.

mod entry;
mod layout;
mod rules;

pub(crate) use entry::{Entry, Parameter};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Word;

/// The module's kernels, or why it cannot be read. To break Level Zero's rules is a violation.
pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    let module = rspirv::dr::load_bytes(bytes).map_err(|error| format!("bad SPIR-V: {error}"))?;
    rules::check(&module);
    let layouts = layout::Layouts::of(&module);
    let entries = module.entry_points.iter().map(|point| Entry::read(&module, &layouts, point));
    entries.collect::<Option<_>>().ok_or_else(|| "bad SPIR-V: an entry point is incomplete".into())
}

/// An operand that is an id.
fn id(instruction: &Instruction, operand: usize) -> Option<Word> {
    instruction.operands.get(operand)?.id_ref_any()
}

/// An operand that is an integer.
fn literal(instruction: &Instruction, operand: usize) -> Option<usize> {
    match *instruction.operands.get(operand)? {
        Operand::LiteralBit32(value) => Some(value as usize),
        Operand::LiteralBit64(value) => Some(value as usize),
        _ => None,
    }
}
