//! OpenCL C, meant to be read: the user's names survive, with a number added.
//!
//! It is of version 1.2; or 2.0 and later, for a kernel with fences, sub-groups or atomics that reach the host.

mod expressions;
mod scoped;
pub(crate) mod spelling;
mod types;

use std::collections::HashSet;
use std::fmt::Write;

pub(crate) use expressions::strip;
pub(crate) use types::selector;

use super::{Options, entry_point, identifier};
use crate::workarounds::nvidia_fences;
use usm_ir::{Exit, Kernel, Label, Op, Scope, Space, Statement, Type, Value, walk};

/// A whole translation unit for one kernel.
pub fn source(kernel: &Kernel, options: Options) -> String {
    let mut uses = vec![0; kernel.values.len()];
    walk(&kernel.body, &mut |statement| {
        let operands = match statement {
            Statement::Let(value) => kernel[*value].operands.clone(),
            other => other.operands(),
        };
        operands.into_iter().for_each(|operand| uses[operand.0] += 1);
    });
    let mut writer = Writer {
        kernel,
        options: options.for_kernel(kernel),
        inline: vec![None; uses.len()],
        uses,
        aggregates: Vec::new(),
        declarations: String::new(),
        jumps: HashSet::new(),
        text: String::new(),
        depth: 0,
    };
    writer.function();
    let preamble = spelling::preamble(kernel, options) + &writer.helpers();
    format!("{preamble}{}\n{}", writer.declarations, writer.text)
}

pub(crate) struct Writer<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) options: Options,
    uses: Vec<usize>,
    /// The text of each value that is written where it is used.
    inline: Vec<Option<String>>,
    /// The array and struct types that are declared, each with its definition and its name.
    aggregates: Vec<(String, String)>,
    /// What stands before the function.
    declarations: String,
    jumps: HashSet<Label>,
    pub(crate) text: String,
    pub(crate) depth: usize,
}

impl Writer<'_> {
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.text, "{:1$}{2}", "", 4 * self.depth, line.as_ref());
    }

    fn function(&mut self) {
        let kernel = self.kernel;
        let (mut inputs, mut openings) = (Vec::new(), Vec::new());
        for &input in &kernel.inputs {
            let (ty, name) = (self.type_name(&kernel[input].ty), self.name(input));
            if self.options.offsets && matches!(kernel[input].ty, Type::Pointer(..)) {
                inputs.push(format!("\n    uchar __global* {name}_buffer, ulong {name}_offset"));
                openings.push(format!("{ty} {name} = ({ty})({name}_buffer + {name}_offset);"));
            } else if let Some((halves, whole)) = self.in_halves(input) {
                inputs.push(format!("\n    {halves}"));
                openings.push(whole);
            } else if kernel.read_only.contains(&input) {
                inputs.push(format!("\n    const {ty} restrict {name}_in"));
                openings.push(format!("{ty} {name} = ({ty}){name}_in;"));
            } else if kernel.unaliased.contains(&input) {
                inputs.push(format!("\n    {ty} restrict {name}"));
            } else {
                inputs.push(format!("\n    {ty} {name}"));
            }
        }
        self.line(format!(
            "{} {}({})",
            spelling::signature(kernel),
            entry_point(kernel),
            inputs.join(",")
        ));
        self.line("{");
        self.depth += 1;
        openings.into_iter().for_each(|opening| self.line(opening));
        for &variable in &kernel.used_variables {
            let declaration = &kernel[variable];
            let (ty, name) = (self.type_name(&declaration.ty), self.variable_name(variable));
            let mut storage = spelling::storage(declaration.space).to_owned();
            if declaration.alignment > declaration.ty.alignment() {
                storage += &format!("{} ", spelling::aligned(declaration.alignment));
            }
            match declaration.space {
                Space::Constant => self.declare_table(declaration, &name),
                _ if !declaration.is_zeroed => self.line(format!("{storage}{ty} {name};")),
                _ if self.goes_in_parts(&declaration.ty) => {
                    self.line(format!("{storage}{ty} {name};"));
                    self.assign(&declaration.ty, &name, None);
                }
                _ => self.line(format!("{storage}{ty} {name} = {};", types::zero(&declaration.ty))),
            }
        }
        self.statements(&kernel.body, None);
        self.depth -= 1;
        self.line("}");
    }

    /// A branch, a block or a loop, up to its closing brace.
    fn nested(
        &mut self,
        head: impl AsRef<str>,
        block: &[Statement],
        innermost_loop: Option<Label>,
    ) {
        self.line(head);
        self.depth += 1;
        self.statements(block, innermost_loop);
        self.depth -= 1;
    }

    fn statements(&mut self, block: &[Statement], innermost_loop: Option<Label>) {
        block.iter().for_each(|statement| self.statement(statement, innermost_loop));
    }

    fn statement(&mut self, statement: &Statement, innermost_loop: Option<Label>) {
        self.type_nulls(&statement.operands());
        match statement {
            Statement::Let(value) => self.define(*value),
            Statement::Store(pointer, value) if self.is_atomic_alarm(*pointer) => {
                self.line(format!(
                    "atomic_xchg(&{}, {});",
                    self.place(*pointer),
                    self.bare(*value)
                ));
            }
            Statement::Store(pointer, value) => {
                self.assign(
                    &self.kernel[*value].ty,
                    &self.place(*pointer),
                    Some(&self.bare(*value)),
                );
            }
            Statement::If(test, then, otherwise) => {
                self.nested(format!("if ({}) {{", self.bare(*test)), then, innermost_loop);
                if !otherwise.is_empty() {
                    self.nested("} else {", otherwise, innermost_loop);
                }
                self.line("}");
            }
            Statement::Block(Exit { label, .. }, body) => {
                self.nested("{", body, innermost_loop);
                self.close(*label);
            }
            Statement::Loop(Exit { label, .. }, _, body) => {
                if self.options.nvidia && body.iter().any(|each| matches!(each, Statement::Unroll))
                {
                    self.line("#pragma unroll 16");
                }
                self.nested("for (;;) {", body, Some(*label));
                self.close(*label);
            }
            Statement::Break(label, _) if Some(*label) == innermost_loop => self.line("break;"),
            Statement::Break(label, _) => {
                self.jumps.insert(*label);
                self.line(format!("goto end_{};", label.0));
            }
            Statement::Barrier { mask: Some(_), .. } => {
                self.line(format!("sub_group_{}", spelling::BARRIER))
            }
            Statement::Barrier { .. } => self.line(spelling::BARRIER),
            Statement::Fence(Scope::Device) if self.kernel.with_host => {
                self.line(scoped::SYSTEM_FENCE)
            }
            Statement::Fence(scope) if self.options.nvidia => {
                self.line(nvidia_fences::ptx_fence(*scope))
            }
            Statement::Fence(scope) => self.line(spelling::fence(*scope)),
            Statement::Unroll | Statement::Rare => {}
            Statement::Comment(text) => self.line(format!("// {text}")),
            Statement::Check { .. } | Statement::Item(..) | Statement::Print(..) => {
                unreachable!("a finished kernel has none")
            }
        }
    }

    fn close(&mut self, label: Label) {
        let target = self.jumps.contains(&label).then(|| format!(" end_{}:;", label.0));
        self.line(format!("}}{}", target.unwrap_or_default()));
    }

    fn define(&mut self, value: Value) {
        /// Longer expressions get a line of their own.
        const SHORT: usize = 72;

        self.keep_rows_scalar(value);
        let definition = &self.kernel[value];
        let expression = self.expression(value);
        // A volatile load is written as a list of its scalars already.
        let in_parts =
            self.goes_in_parts(&definition.ty) && definition.op != (Op::Load { volatile: true });
        let is_pure = !matches!(definition.op, Op::Load { .. } | Op::Aggregate)
            && !definition.op.has_effect();
        let is_path = matches!(definition.op, Op::Part(_) | Op::Offset(_) | Op::Uniform(_));
        if self.kernel.is_copied_at_once(value)
            || is_pure
                && definition.name.is_none()
                && (is_path || self.uses[value.0] == 1 && expression.len() < SHORT)
        {
            self.inline[value.0] = Some(expression);
        } else if self.uses[value.0] == 0 && definition.op != Op::Aggregate {
            self.line(format!("{expression};"));
        } else if in_parts {
            self.define_in_parts(value, &expression);
        } else {
            let ty = self.type_name(&definition.ty);
            self.line(format!("{ty} {} = {};", self.name(value), expressions::strip(&expression)));
        }
    }
}
