//! Types and constants in C. An array is wrapped in a struct, so that it can be assigned.

use std::fmt::Write;

use super::{Writer, identifier, spelling};
use usm_ir::{Declaration, Scalar, Type};

pub(crate) fn zero(ty: &Type) -> &'static str {
    if ty.parts() == 0 { "0" } else { "{0}" }
}

fn has_literal(ty: Scalar, bits: u64) -> bool {
    match ty {
        Scalar::F32 => f32::from_bits(bits as u32).is_finite(),
        Scalar::F64 => f64::from_bits(bits).is_finite(),
        _ => true,
    }
}

/// What follows an expression of type `whole` to name one of its parts.
pub(crate) fn selector(whole: &Type, index: usize) -> String {
    match whole {
        Type::Struct(shape) => format!(".{}", identifier(shape.fields[index].name, index)),
        _ => format!(".at[{index}]"),
    }
}

impl Writer<'_> {
    /// The name of a type, which is declared now if it is new.
    pub(crate) fn type_name(&mut self, ty: &Type) -> String {
        let (name, definition) = match ty {
            Type::Scalar(scalar) => return spelling::scalar(*scalar).into(),
            Type::Pointer(region, target) => {
                return format!(
                    "{}{}*",
                    self.type_name(target),
                    spelling::qualifier(self.kernel[*region])
                );
            }
            Type::Array(element, len) => {
                ("array", format!("{{ {} at[{len}]; }}", self.type_name(element)))
            }
            Type::Struct(shape) => {
                let fields = shape.fields.iter().enumerate();
                let fields = fields
                    .map(|(i, f)| format!(" {} {};", self.type_name(&f.ty), identifier(f.name, i)));
                let fields: String = fields.collect();
                // A buffer is aligned only for `long16`. No struct has padding, so its size holds.
                let most = if self.options.offsets { 128 } else { usize::MAX };
                (
                    shape.name,
                    format!("{} {{{fields} }}", spelling::aligned(shape.alignment.min(most))),
                )
            }
        };
        if let Some((_, name)) = self.aggregates.iter().find(|(known, _)| *known == definition) {
            return name.clone();
        }
        let name = identifier(name, format_args!("t{}", self.aggregates.len()));
        let _ = writeln!(self.declarations, "typedef struct {definition} {name};");
        self.aggregates.push((definition, name.clone()));
        name
    }

    /// Declares a constant table.
    pub(crate) fn declare_table(&mut self, table: &Declaration, name: &str) {
        let (storage, ty) = (spelling::storage(table.space), self.type_name(&table.ty));
        let mut scalars = table.ty.scalars().into_iter().zip(&table.contents);
        if scalars.all(|(ty, &bits)| has_literal(ty, bits)) {
            let value = self.initialiser(&table.ty, &mut table.contents.iter().copied());
            let _ = writeln!(self.declarations, "{storage}{ty} {name} = {value};");
            return;
        }
        // No constant expression gives an infinity or a NaN on every driver, but its bytes do.
        let bytes: Vec<_> = table.bytes().map(|byte| byte.to_string()).collect();

        let union = format!("union {{ uchar bytes[{}]; {ty} value; }}", bytes.len());
        let _ = writeln!(
            self.declarations,
            "{storage}{union} {name}_bits = {{{{{}}}}};",
            bytes.join(", ")
        );
        let _ = writeln!(self.declarations, "#define {name} {name}_bits.value");
    }

    /// A constant expression for a value whose scalars have these bits.
    fn initialiser(&self, ty: &Type, bits: &mut impl Iterator<Item = u64>) -> String {
        if let Type::Scalar(scalar) = ty {
            return self.literal(*scalar, bits.next().unwrap_or(0));
        }
        let parts: Vec<_> = (0..ty.parts()).map(|i| self.initialiser(ty.part(i), bits)).collect();
        braces(ty, &parts)
    }

    pub(crate) fn literal(&self, ty: Scalar, bits: u64) -> String {
        let long = if ty.bytes() == 8 { "L" } else { "" };
        match ty {
            Scalar::Bool => (bits != 0).to_string(),
            // The shortest decimal that names a float is read back as that float.
            Scalar::F32 if has_literal(ty, bits) => {
                format!("({:?}f)", f32::from_bits(bits as u32))
            }
            Scalar::F64 if has_literal(ty, bits) => {
                format!("({:?})", f64::from_bits(bits))
            }
            Scalar::F32 | Scalar::F64 => {
                spelling::bitcast(ty.unsigned(), ty, &self.literal(ty.unsigned(), bits))
            }
            Scalar::U32 | Scalar::U64 => format!("{bits}u{long}"),
            Scalar::I32 | Scalar::I64 => match ty.integer(bits) {
                // C has no literal for the least value.
                least if least == ty.limits().0 => format!("({}{long} - 1)", least + 1),
                negative @ ..0 => format!("({negative}{long})"),
                value => format!("{value}{long}"),
            },
            _ => format!("(({}){})", spelling::scalar(ty), ty.integer(bits)),
        }
    }
}

pub(crate) fn braces(ty: &Type, parts: &[String]) -> String {
    let parts =
        parts.iter().map(|part| super::expressions::strip(part)).collect::<Vec<_>>().join(", ");
    if let Type::Array(..) = ty { format!("{{{{{parts}}}}}") } else { format!("{{{parts}}}") }
}
