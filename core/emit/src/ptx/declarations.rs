//! A kernel's parameters, its ids and its variables.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use usm_ir::{Declaration, Kernel, Op, Scalar, Space, Statement, Value, Variable, walk};

use super::addresses::Address;
use super::memory::MOST_SCALARS;
use super::{Class, Held, Writer, compute};
use crate::identifier;

/// The bytes of local memory that a launch has to ask for. A kernel can declare only 48 KiB, so one
/// that needs more declares none.
pub fn dynamic_local_bytes(kernel: &Kernel) -> usize {
    Some(kernel.local_bytes()).filter(|&bytes| bytes > 48 << 10).unwrap_or(0)
}

impl Writer<'_> {
    /// Loads each input, and gives the list of parameters.
    pub(super) fn inputs(&mut self) -> String {
        let inputs = self.kernel.inputs.iter().map(|&input| format!("\n    {}", self.input(input)));
        Vec::from_iter(inputs).join(",")
    }

    fn input(&mut self, input: Value) -> String {
        let definition = &self.kernel[input];
        let (ty, name) = (
            definition.ty.as_input(),
            identifier(definition.name.as_deref().unwrap_or("input"), input.0),
        );
        let (sign, bits) = (if ty.is_signed() { 's' } else { 'u' }, ty.bits());
        if ty.is_integer() && bits == 64 && !definition.ty.is_pointer() {
            let (parameter, [low, whole]) = self.input_in_halves(&name);
            self.low_halves.insert(input, low);
            self.held[input.0] = Some(Held::Scalar(whole));
            return parameter;
        }
        let value = compute!(self, Class::of(ty.unsigned()), "ld.param.{sign}{bits}", "[{name}]");
        self.held[input.0] = Some(match ty {
            _ if definition.ty.is_pointer() => Held::Pointer(self.global(value)),
            Scalar::Bool => {
                Held::Scalar(compute!(self, Class::Predicate, "setp.ne.u32", "{value}, 0"))
            }
            _ => Held::Scalar(value),
        });
        format!(".param .{sign}{bits} {name}")
    }

    /// Declares the variables, and reads the ids.
    pub(super) fn variables(&mut self) {
        let kernel = self.kernel;
        // The values that need no statement, and the variables that are used other than whole.
        let (mut ambient, mut in_memory) = (BTreeMap::new(), HashSet::new());
        walk(&kernel.body, &mut |statement| {
            let (operands, follows) = match statement {
                Statement::Let(value) => {
                    (kernel[*value].operands.clone(), matches!(kernel[*value].op, Op::Load { .. }))
                }
                other => (other.operands(), matches!(other, Statement::Store(..))),
            };
            for (nth, operand) in operands.into_iter().enumerate() {
                match kernel[operand].op {
                    Op::Address(variable) if nth > 0 || !follows => _ = in_memory.insert(variable),
                    _ => {}
                }
                ambient.extend(
                    kernel[operand].op.is_ambient().then_some((operand, kernel[operand].op)),
                );
            }
        });
        let mut addresses = self.dynamic_local_memory();
        for &variable in &kernel.used_variables {
            let own = &kernel[variable];
            if own.space == Space::Private
                && own.ty.width() <= MOST_SCALARS
                && !in_memory.contains(&variable)
            {
                let (registers, zero) = (self.registers_for(&own.ty), self.zero(&own.ty));
                own.is_zeroed.then(|| self.assign(&registers, &zero));
                self.in_registers.insert(variable, registers);
            } else {
                addresses.entry(variable).or_insert_with(|| self.declare(variable, own));
            }
        }
        for (value, op) in ambient {
            let (register, axis) = match op {
                Op::GroupId(axis) => ("ctaid", axis),
                Op::LocalId(axis) => ("tid", axis),
                Op::Address(variable) => {
                    self.held[value.0] =
                        addresses.get(&variable).map(|&address| Held::Pointer(address));
                    continue;
                }
                _ => continue,
            };
            let id =
                compute!(self, Class::Word, "mov.u32", "%{register}.{}", ["z", "y", "x"][axis]);
            self.low_halves.insert(value, id);
        }
    }

    /// Lays out the variables in local memory, if the launch has to ask for that.
    fn dynamic_local_memory(&mut self) -> BTreeMap<Variable, Address> {
        let kernel = self.kernel;
        let mut all = Vec::from_iter(kernel.used_variables.iter().copied());
        all.retain(|&variable| kernel[variable].space == Space::Local);
        // In this order, each is aligned with no gap before it.
        all.sort_by_key(|&variable| Reverse(kernel[variable].alignment));
        let Some(&first) = all.first().filter(|_| dynamic_local_bytes(kernel) > 0) else {
            return BTreeMap::new();
        };
        let alignment = kernel[first].alignment;
        let _ = writeln!(self.outside, ".extern .shared .align {alignment} .b8 local_memory[];\n");
        let mut next = self.address_of("local_memory", Space::Local);
        let place = |variable: Variable| {
            let after = next.plus(kernel[variable].ty.bytes());
            (variable, std::mem::replace(&mut next, after))
        };
        all.into_iter().map(place).collect()
    }

    fn declare(&mut self, variable: Variable, own: &Declaration) -> Address {
        let name = identifier(&own.name, format_args!("v{}", variable.0));
        let (bytes, alignment) = (own.ty.bytes(), own.alignment);
        match own.space {
            Space::Local => {
                let _ = writeln!(
                    self.declarations,
                    "    .shared .align {alignment} .b8 {name}[{bytes}];"
                );
            }
            // Constant memory is slow when work-items read different addresses.
            Space::Constant => {
                let all = Vec::from_iter(own.bytes().map(|byte| byte.to_string())).join(",");
                let _ = writeln!(
                    self.outside,
                    ".global .align {alignment} .b8 {name}[{bytes}] = {{{all}}};\n"
                );
            }
            Space::Private | Space::Global => {
                let address = self.private_memory(&name, bytes, alignment);
                own.is_zeroed.then(|| self.clear(&own.ty, address));
                return address;
            }
        }
        self.address_of(&name, own.space)
    }

    pub(super) fn private_memory(&mut self, name: &str, bytes: usize, alignment: usize) -> Address {
        // Then all of it can move in wide pieces.
        let alignment = alignment.max(1 << (bytes | 16).trailing_zeros());
        let _ = writeln!(self.declarations, "    .local .align {alignment} .b8 {name}[{bytes}];");
        self.address_of(name, Space::Private).aligned(alignment)
    }

    fn address_of(&mut self, name: &str, space: Space) -> Address {
        let class = Class::of_address(space);
        let bits = class.bits();
        Address::new(space, compute!(self, class, "mov.{bits}", "{name}"))
    }
}
