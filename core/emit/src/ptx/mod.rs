//! PTX, the assembly language that NVIDIA's driver takes.
//!
//! The driver allocates registers and schedules, so each value simply gets registers of its own.
//! `*out = 2.0 * a[k + 1]`, with `a` in `%d1` and `k` in `%r1`, becomes:
//!
//! ```text
//! mul.wide.s32 %d2, %r1, 4;
//! add.s64 %d3, %d1, %d2;
//! ld.global.nc.b32 %r2, [%d3+4];
//! mul.rn.f32 %r3, 0f40000000, %r2;
//! st.global.b32 [%d4], %r3;
//! ```
//!
//! The kernel has to be translated for [`FEATURES`]. It then calls no function that PTX lacks, and the
//! compiler has done what the driver would not, such as taking the `+ 1` out of that index.

mod addresses;
mod arithmetic;
mod control;
mod conversions;
mod declarations;
mod memory;
mod registers;
mod target;
mod teams;

use std::collections::HashMap;
use std::fmt::{Arguments, Write};

pub use declarations::dynamic_local_bytes;
pub(crate) use registers::{Class, Held, Operand};
pub use target::{FEATURES, Target};
use usm_ir::{Definition, Kernel, Label, Op, Value, Variable};

use crate::entry_point;

/// A whole module for one kernel.
pub fn module(kernel: &Kernel, target: Target) -> String {
    let mut writer = Writer {
        kernel,
        held: vec![None; kernel.values.len()],
        low_halves: HashMap::new(),
        in_registers: HashMap::new(),
        exits: HashMap::new(),
        counts: [0; Class::ALL.len()],
        labels: 0,
        constants: Vec::new(),
        outside: String::new(),
        declarations: String::new(),
        code: String::new(),
    };
    let parameters = writer.inputs();
    writer.variables();
    writer.statements(&kernel.body);

    let ([z, y, x], name) = (kernel.group, entry_point(kernel));
    let resident = kernel.resident_groups.map(|groups| format!(".minnctapersm {groups}\n"));
    let (registers, resident) = (writer.register_declarations(), resident.unwrap_or_default());
    let constants = writer.constant_declarations();
    let Writer { outside, declarations, code, .. } = writer;
    format!(
        "{target}\n{constants}{outside}.visible .entry {name}({parameters})\n.reqntid {x}, {y}, {z}\n{resident}\
         {{\n{registers}{declarations}\n{code}    ret;\n}}\n"
    )
}

pub(crate) struct Writer<'a> {
    pub(crate) kernel: &'a Kernel,
    held: Vec<Option<Held>>,
    /// The register that has the low 32 bits of a 64-bit integer, where there is one anyway.
    low_halves: HashMap<Value, Operand>,
    /// The variables that need no memory.
    in_registers: HashMap<Variable, Held>,
    /// The number of the label after each block and loop.
    exits: HashMap<Label, usize>,
    /// How many registers of each class there are, and how many labels.
    counts: [usize; Class::ALL.len()],
    labels: usize,
    /// The bits of the `F64`s in constant memory.
    constants: Vec<u64>,
    /// What stands before the function, what at its top, and the rest.
    outside: String,
    declarations: String,
    code: String,
}

/// Writes an instruction.
macro_rules! emit {
    ($writer:expr, $($text:tt)*) => { $writer.instruction(format_args!($($text)*)) };
}

/// Writes an instruction whose result is a new register of that class, and gives the register.
macro_rules! compute {
    ($writer:expr, $class:expr, $name:literal, $($operands:tt)*) => {
        $writer.compute($class, format_args!($name), format_args!($($operands)*))
    };
}

pub(crate) use {compute, emit};

impl Writer<'_> {
    pub(crate) fn instruction(&mut self, text: Arguments<'_>) {
        let _ = writeln!(self.code, "    {text};");
    }

    pub(crate) fn compute(
        &mut self,
        class: Class,
        name: Arguments<'_>,
        operands: Arguments<'_>,
    ) -> Operand {
        let result = self.register(class);
        emit!(self, "{name} {result}, {operands}");
        result
    }

    fn define(&mut self, value: Value) {
        let Definition { ty, op, operands, .. } = &self.kernel[value];
        let held = match *op {
            Op::Load { volatile } => self.load(value, operands[0], volatile),
            Op::Aggregate => Held::Parts(operands.iter().map(|&part| self.held(part)).collect()),
            Op::Extract(index) => self.extract(operands[0], index),
            Op::Part(index) => Held::Pointer(self.part(operands[0], index)),
            Op::Offset(_) => Held::Pointer(self.offset(operands[0], operands[1])),
            Op::Bitcast if ty.is_pointer() => Held::Pointer(self.as_pointer(operands[0])),
            Op::Select if ty.is_pointer() => Held::Pointer(self.select_pointer(operands)),
            Op::Uniform(_) | Op::Expect => self.held(operands[0]),
            Op::Convert if self.widens(value) => return,
            _ => Held::Scalar(self.scalar_operation(value)),
        };
        self.held[value.0] = Some(held);
    }

    fn scalar_operation(&mut self, value: Value) -> Operand {
        let Definition { ty, op, operands, .. } = &self.kernel[value];
        let ty = ty.as_input();
        match *op {
            Op::Negate => self.negate(ty, operands[0]),
            Op::Not => self.not(ty, operands[0]),
            Op::Binary(op) | Op::Exact(op) => self.binary(op, operands[0], operands[1]),
            Op::Math(function) => self.math(function, ty, operands),
            Op::Estimate(function) => self.estimate(function, ty, operands[0]),
            Op::Select => self.select(ty, operands),
            Op::Convert => self.convert(operands[0], ty),
            Op::Bitcast => self.bitcast(operands[0], ty),
            Op::Atomic(op) => self.atomic(op, ty, operands),
            Op::Shuffle => self.shuffle(ty, operands),
            Op::Ballot => self.ballot(operands),
            _ => unreachable!("{op:?} is not computed by a statement of a finished kernel"),
        }
    }
}
