//! The IR as text, for `USM_DUMP` and for tests.
//!
//! ```text
//! kernel double, in groups of [1, 1, 64]
//! input %x.0: *global u32 = Array(0)
//! input %size.1: u64 = Size(2)
//! %2: u64 = Mul GroupId(2), 64
//! …
//! if %4 {
//!     %5: *global u32 = Offset(Launch) %x.0, %index.3
//!     %6: u32 = Load %5
//!     %7: u32 = Mul %6, 2
//!     store %5, %7
//! }
//! ```
//!
//! Values are numbered in the order in which they appear, and variables start with `$`.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use super::{Bounds, Kernel, Op, Scalar, Space, Statement, Type, Value, Variable};

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Without the address spaces of pointers, which only a kernel knows.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&type_name(self, &[]))
    }
}

fn type_name(ty: &Type, spaces: &[Space]) -> String {
    match ty {
        Type::Scalar(scalar) => scalar.to_string(),
        Type::Array(element, len) => format!("[{}; {len}]", type_name(element, spaces)),
        Type::Struct(shape) => shape.name.into(),
        Type::Pointer(region, to) => {
            let space = spaces.get(region.0).map(|space| format!("{space} "));
            format!("*{}{}", space.unwrap_or_default(), type_name(to, spaces))
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {}, in groups of {:?}", self.name, self.group)?;
        let mut printer = Printer { kernel: self, numbers: HashMap::new() };
        for (&value, (input, _)) in self.inputs.iter().zip(self.typed_inputs()) {
            writeln!(f, "input {} = {input:?}", printer.typed(value))?;
        }
        for &variable in &self.used_variables {
            let (own, name) = (&self[variable], printer.variable(variable));
            write!(f, "{} {name}: {}", own.space, type_name(&own.ty, &self.spaces))?;
            if own.space == Space::Constant {
                write!(f, " = bits {:x?}", own.contents)?;
            }
            writeln!(f)?;
        }
        printer.block(f, &self.body, 0)
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    numbers: HashMap<Value, usize>,
}

impl Printer<'_> {
    fn variable(&self, variable: Variable) -> String {
        let number =
            self.kernel.used_variables.iter().take_while(|&&used| used != variable).count();
        format!("${}.{number}", self.kernel[variable].name)
    }

    fn value(&mut self, value: Value) -> String {
        let definition = &self.kernel[value];
        match (definition.op, definition.ty.as_input()) {
            (Op::Constant(bits), Scalar::Bool) => (bits != 0).to_string(),
            (Op::Constant(bits), Scalar::F16) => format!("{:?}", half::f16::from_bits(bits as u16)),
            (Op::Constant(bits), Scalar::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Constant(bits), Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), ty) => ty.integer(bits).to_string(),
            (Op::Address(variable), _) => self.variable(variable),
            (op @ (Op::Null | Op::GroupId(_) | Op::LocalId(_)), _) => format!("{op:?}"),
            _ => {
                let next = self.numbers.len();
                let number = self.numbers.entry(value).or_insert(next);
                let name = definition.name.as_ref().map(|name| format!("{name}."));
                format!("%{}{number}", name.unwrap_or_default())
            }
        }
    }

    fn typed(&mut self, value: Value) -> String {
        format!("{}: {}", self.value(value), type_name(&self.kernel[value].ty, &self.kernel.spaces))
    }

    fn list(&mut self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.value(value))).join(", ")
    }

    fn operation(&self, op: Op) -> String {
        match op {
            Op::Binary(op) => format!("{op:?}"),
            Op::Math(function) => format!("{function:?}"),
            Op::Load { volatile } => if volatile { "VolatileLoad" } else { "Load" }.into(),
            // A check that is not among the values was proved, and then removed.
            Op::Offset(Bounds::Checked(test) | Bounds::CheckedAxes(test)) => {
                let number = self.numbers.get(&test);
                number.map_or_else(|| "Offset(Proved)".into(), |n| format!("Offset(Checked %{n})"))
            }
            Op::Offset(Bounds::Tested(_)) => "Offset(Tested)".into(),
            other => format!("{other:?}"),
        }
    }

    fn block(&mut self, f: &mut Formatter<'_>, block: &[Statement], depth: usize) -> fmt::Result {
        let indent = " ".repeat(4 * depth);
        for statement in block {
            let operands = self.list(&statement.operands());
            let (line, inside) = match statement {
                &Statement::Let(value) => {
                    let (own, name) = (&self.kernel[value], self.typed(value));
                    (
                        format!("{name} = {} {}", self.operation(own.op), self.list(&own.operands)),
                        None,
                    )
                }
                Statement::Store(..) => (format!("store {operands}"), None),
                Statement::If(_, then, _) => (format!("if {operands} {{"), Some(then)),
                Statement::Block(label, body) => (format!("'{}: {{", label.0), Some(body)),
                Statement::Loop(label, body) => (format!("'{}: loop {{", label.0), Some(body)),
                Statement::Break(label) => (format!("break '{}", label.0), None),
                Statement::Check { .. } => (format!("check {operands}"), None),
                Statement::Barrier { level, .. } => (format!("barrier {level:?} {operands}"), None),
                Statement::Fence(scope) => (format!("fence {scope:?}"), None),
                Statement::Print(..) => (format!("print {operands}"), None),
                Statement::MayNotEnd => ("may_not_end".into(), None),
                Statement::Comment(text) => (format!("// {text}"), None),
            };
            writeln!(f, "{indent}{}", line.trim_end())?;
            if let Some(inside) = inside {
                self.block(f, inside, depth + 1)?;
                if let Statement::If(_, _, otherwise) = statement
                    && !otherwise.is_empty()
                {
                    writeln!(f, "{indent}}} else {{")?;
                    self.block(f, otherwise, depth + 1)?;
                }
                writeln!(f, "{indent}}}")?;
            }
        }
        Ok(())
    }
}
