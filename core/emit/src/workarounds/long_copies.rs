//! Rusticl and NVIDIA's compilers unroll a long copy, and then take minutes over a kernel that has a
//! few. So such a copy is a loop. On Rusticl every array and struct is assigned in parts: 22.3 crashes
//! on a constant array of bytes, and 25 loses a struct's copy in every round of a short loop but the last.

use crate::c::{Writer, selector};
use usm_ir::{Definition, Op, Type, Value};

/// The most bytes that one assignment copies.
const SHORT: usize = 1024;

impl Writer<'_> {
    pub(crate) fn goes_in_parts(&self, ty: &Type) -> bool {
        self.options.nvidia && ty.bytes() > SHORT || self.options.copy_loops && ty.parts() > 0
    }

    /// Declares an array or a struct, and gives it the value of its expression with no whole copy.
    pub(crate) fn define_in_parts(&mut self, value: Value, expression: &str) {
        let (Definition { ty, op, operands, .. }, name) = (&self.kernel[value], self.name(value));
        let type_name = self.type_name(ty);
        self.line(format!("{type_name} {name};"));
        if *op != Op::Aggregate {
            return self.assign(ty, &name, Some(expression));
        }
        for (index, &part) in operands.iter().enumerate() {
            let to = format!("{name}{}", selector(ty, index));
            self.assign(&self.kernel[part].ty, &to, Some(&self.bare(part)));
        }
    }

    /// Writes a value to a place, or else zero.
    pub(crate) fn assign(&mut self, ty: &Type, to: &str, from: Option<&str>) {
        if !self.goes_in_parts(ty) {
            let value = match from {
                Some(value) => value.into(),
                None if ty.parts() == 0 => "0".into(),
                None => format!("({}){{0}}", self.type_name(ty)),
            };
            return self.line(format!("{to} = {value};"));
        }
        let part = |writer: &mut Self, ty: &Type, selector: &str| {
            let from = from.map(|whole| format!("({whole}){selector}"));
            writer.assign(ty, &format!("{to}{selector}"), from.as_deref());
        };
        if let Type::Array(element, len) = ty {
            let index = format!("copied{}", self.depth);
            if self.options.nvidia {
                self.line("#pragma unroll 4");
            }
            self.line(format!("for (uint {index} = 0; {index} < {len}; {index}++) {{"));
            self.depth += 1;
            part(self, element, &format!(".at[{index}]"));
            self.depth -= 1;
            self.line("}");
        } else {
            (0..ty.parts()).for_each(|index| part(self, ty.part(index), &selector(ty, index)));
        }
    }
}
