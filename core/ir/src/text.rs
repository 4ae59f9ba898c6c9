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
//! Values and labels are numbered in the order in which they appear, and variables start with `$`.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, Write};

use crate::{
    Builder, Declaration, Definition, Kernel, Label, Op, Scalar, Space, Statement, Type, Value,
    Variable,
};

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
        let mut printer = Printer::new(&self.values, &self.variables, &self.spaces);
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

/// Statements that `builder` wrote, as text.
pub fn text(builder: &Builder, body: &[Statement]) -> String {
    let (spaces, mut text) = (builder.spaces(), String::new());
    let (values, variables) = (builder.values.borrow(), builder.variables.borrow());
    let _ = Printer::new(&values, &variables, &spaces).block(&mut text, body, 0);
    text
}

/// Numbers things in the order in which they appear.
#[derive(Default)]
struct Numbers(HashMap<usize, usize>);

impl Numbers {
    fn of(&mut self, id: usize) -> usize {
        let next = self.0.len();
        *self.0.entry(id).or_insert(next)
    }
}

struct Printer<'a> {
    values: &'a [Definition],
    variables: &'a [Declaration],
    spaces: &'a [Space],
    /// Those of values, of variables and of labels.
    numbers: [Numbers; 3],
}

impl<'a> Printer<'a> {
    fn new(values: &'a [Definition], variables: &'a [Declaration], spaces: &'a [Space]) -> Self {
        Self { values, variables, spaces, numbers: Default::default() }
    }

    fn variable(&mut self, Variable(id): Variable) -> String {
        format!("${}.{}", self.variables[id].name, self.numbers[1].of(id))
    }

    fn label(&mut self, Label(id): Label) -> String {
        format!("'{}", self.numbers[2].of(id))
    }

    fn value(&mut self, value: Value) -> String {
        let definition = &self.values[value.0];
        match (definition.op, definition.ty.as_input()) {
            (Op::Constant(bits), Scalar::Bool) => (bits != 0).to_string(),
            (Op::Constant(bits), Scalar::F16) => format!("{:?}", half::f16::from_bits(bits as u16)),
            (Op::Constant(bits), Scalar::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Constant(bits), Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), ty) => ty.integer(bits).to_string(),
            (Op::Address(variable), _) => self.variable(variable),
            (op @ (Op::Null | Op::GroupId(_) | Op::LocalId(_)), _) => format!("{op:?}"),
            _ => {
                let name = definition.name.as_ref().map(|name| format!("{name}."));
                format!("%{}{}", name.unwrap_or_default(), self.numbers[0].of(value.0))
            }
        }
    }

    fn typed(&mut self, value: Value) -> String {
        format!("{}: {}", self.value(value), type_name(&self.values[value.0].ty, self.spaces))
    }

    fn list(&mut self, values: impl IntoIterator<Item = Value>) -> String {
        Vec::from_iter(values.into_iter().map(|value| self.value(value))).join(", ")
    }

    /// The first line of a statement.
    fn head(&mut self, statement: &Statement) -> String {
        let exit = statement.exit().map_or_else(String::new, |exit| {
            let results = Vec::from_iter(exit.results.iter().map(|&result| self.typed(result)));
            let equals = if results.is_empty() { "" } else { " = " };
            format!("{}{equals}{}:", results.join(", "), self.label(exit.label))
        });
        let operands = self.list(statement.operands());
        match statement {
            &Statement::Let(value) => {
                let (own, name) = (&self.values[value.0], self.typed(value));
                format!("{name} = {} {}", operation(own.op), self.list(own.operands.clone()))
            }
            Statement::Store(..) => format!("store {operands}"),
            Statement::If(..) => format!("if {operands} {{"),
            Statement::Block(..) => format!("{exit} {{"),
            Statement::Item(..) => format!("{exit} item {operands} {{"),
            Statement::Loop(_, carried, _) => {
                let carried = carried.iter().map(|carried| {
                    format!(" {} = {}", self.value(carried.value), self.value(carried.first))
                });
                let carried = Vec::from_iter(carried).join(",");
                let counts = statement.counter(self.values).map(|counter| {
                    let [value, first, end, step] =
                        [counter.value, counter.first, counter.end, counter.step]
                            .map(|value| self.value(value));
                    let until = if counter.is_inclusive { "to" } else { "below" };
                    format!("    // counts {value} from {first} {until} {end} by {step}")
                });
                format!("{exit} loop{carried} {{{}", counts.unwrap_or_default())
            }
            Statement::Break(label, _) => format!("break {} {operands}", self.label(*label)),
            Statement::Check { .. } => format!("check {operands}"),
            Statement::Barrier { level, .. } => format!("barrier {level:?} {operands}"),
            Statement::Fence(scope) => format!("fence {scope:?}"),
            Statement::Print(..) => format!("print {operands}"),
            Statement::Rare => "rare".into(),
            Statement::Unroll => "unroll".into(),
            Statement::Comment(text) => format!("// {text}"),
        }
    }

    fn block(&mut self, f: &mut impl Write, block: &[Statement], depth: usize) -> fmt::Result {
        let indent = " ".repeat(4 * depth);
        for statement in block {
            writeln!(f, "{indent}{}", self.head(statement).trim_end())?;
            for (nth, inside) in statement.blocks().enumerate() {
                if nth > 0 && !inside.is_empty() {
                    writeln!(f, "{indent}}} else {{")?;
                }
                self.block(f, inside, depth + 1)?;
            }
            if let carried @ [_, ..] = statement.carried() {
                writeln!(f, "{indent}    next {}", self.list(carried.iter().map(|c| c.next)))?;
            }
            if statement.blocks().next().is_some() {
                writeln!(f, "{indent}}}")?;
            }
        }
        Ok(())
    }
}

fn operation(op: Op) -> String {
    match op {
        Op::Binary(op) => format!("{op:?}"),
        Op::Math(function) => format!("{function:?}"),
        Op::Load { volatile } => if volatile { "VolatileLoad" } else { "Load" }.into(),
        other => format!("{other:?}").replace("(())", ""),
    }
}
