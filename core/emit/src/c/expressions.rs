//! Values in C. Each text is a name, a call or in parentheses, so precedence never matters.

use super::types::{braces, selector};
use super::{Writer, identifier, scoped, spelling};
use usm_ir::{Atomic, Binary, Definition, Op, Scalar, Space, Type, Value, Variable};

/// Removes parentheses that enclose the whole of an expression.
pub(crate) fn strip(text: &str) -> &str {
    let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
        return text;
    };
    let step = |depth: usize, c| match c {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    if inner.chars().try_fold(0, step).is_some() { inner } else { text }
}

impl Writer<'_> {
    pub(crate) fn variable_name(&self, variable: Variable) -> String {
        identifier(&self.kernel[variable].name, format_args!("v{}", variable.0))
    }

    pub(crate) fn name(&self, value: Value) -> String {
        identifier(self.kernel[value].name.as_deref().unwrap_or("t"), value.0)
    }

    /// A value, as an operand.
    fn text(&self, value: Value) -> String {
        let definition = &self.kernel[value];
        match definition.op {
            Op::Constant(bits) => self.literal(definition.ty.as_input(), bits),
            Op::Null => self.inline[value.0].clone().unwrap_or_else(|| "0".into()),
            Op::GroupId(axis) => spelling::id("get_group_id", axis),
            Op::LocalId(axis) => spelling::id("get_local_id", axis),
            Op::Address(variable) => format!("(&{})", self.variable_name(variable)),
            _ => self.inline[value.0].clone().unwrap_or_else(|| self.name(value)),
        }
    }

    /// A value, where it stands alone.
    pub(crate) fn bare(&self, value: Value) -> String {
        strip(&self.text(value)).into()
    }

    /// What a pointer points to.
    pub(crate) fn place(&self, pointer: Value) -> String {
        let text = self.text(pointer);
        match text.strip_prefix("(&").and_then(|rest| rest.strip_suffix(')')) {
            Some(place) => place.into(),
            None => format!("(*{text})"),
        }
    }

    /// A null pointer needs its type where it is an operand, or is stored through.
    pub(crate) fn type_nulls(&mut self, operands: &[Value]) {
        let kernel = self.kernel;
        for &operand in operands.iter().filter(|&&operand| kernel[operand].op == Op::Null) {
            self.inline[operand.0] = Some(format!("(({})0)", self.type_name(&kernel[operand].ty)));
        }
    }

    pub(crate) fn expression(&mut self, value: Value) -> String {
        let Definition { ty, op, operands, .. } = &self.kernel[value];
        self.type_nulls(operands);
        let texts: Vec<_> = operands.iter().map(|&operand| self.text(operand)).collect();
        let (first, scalar) = (&self.kernel[operands[0]].ty, ty.as_input());
        match *op {
            Op::Load { volatile }
                if self.is_atomic_guess(operands[0])
                    || self.is_atomic_alarm(operands[0])
                    || volatile && self.is_atomic_load(operands[0], ty) =>
            {
                let (word, operands) = (scalar.unsigned(), [texts[0].clone(), "0".into()]);
                let bits = self.atomic(Atomic::Or, word, first, &operands);
                spelling::bitcast(word, scalar, &bits)
            }
            Op::Load { volatile: false }
                if let Some(space) = self.options.pins(self.kernel, operands[0]) =>
            {
                let (name, space) = (self.type_name(ty), spelling::qualifier(space));
                format!("(*({name} volatile{space}*)&{})", self.place(operands[0]))
            }
            Op::Load { volatile: false } => self.place(operands[0]),
            Op::Load { volatile: true } => self.volatile(ty, first, &self.place(operands[0])),
            Op::Negate => format!("(-{})", texts[0]),
            Op::Not if scalar == Scalar::Bool => format!("(!{})", texts[0]),
            Op::Not => self.narrowed(scalar, &format!("(~{})", texts[0])),
            Op::Binary(op) => self.hidden(
                &self.kernel[value],
                self.binary(op, first.as_input(), &texts[0], &texts[1]),
            ),
            // C leaves a signed overflow undefined, and so its compilers may count on none.
            Op::Exact(op) => format!("({} {} {})", texts[0], op.symbol(), texts[1]),
            Op::Math(function) => spelling::math(function, &list(&texts)),
            Op::Convert => self.convert(first.as_input(), scalar, &texts[0]),
            Op::Bitcast if matches!(ty, Type::Pointer(..)) => {
                format!("(({}){})", self.type_name(ty), texts[0])
            }
            Op::Bitcast => spelling::bitcast(first.as_input(), scalar, &texts[0]),
            Op::Select if self.options.masks(ty) => {
                self.select_byte(scalar, &texts[0], [&texts[1], &texts[2]])
            }
            Op::Select if matches!(ty, Type::Scalar(_)) => {
                self.narrowed(scalar, &format!("({} ? {} : {})", texts[0], texts[1], texts[2]))
            }
            Op::Select => format!("({} ? {} : {})", texts[0], texts[1], texts[2]),
            Op::Aggregate => braces(ty, &texts),
            Op::Extract(index) => format!("{}{}", texts[0], selector(first, index)),
            Op::Part(index) => {
                let Type::Pointer(_, whole) = first else {
                    unreachable!("only pointers have parts")
                };
                format!("(&{}{})", self.place(operands[0]), selector(whole, index))
            }
            Op::Offset(_) => {
                match (self.kernel[operands[0]].op, self.place(operands[0]).strip_suffix(".at[0]"))
                {
                    (Op::Part(0), Some(array)) => format!("(&{array}.at[{}])", strip(&texts[1])),
                    _ => format!("(&{}[{}])", texts[0], strip(&texts[1])),
                }
            }
            Op::Atomic(op) => self.atomic(op, scalar, first, &texts),
            Op::Shuffle => format!("sub_group_shuffle({})", list(&texts[..2])),
            Op::Uniform(_) | Op::Expect => texts[0].clone(),
            _ => unreachable!("{op:?} is not computed by a statement of a finished kernel"),
        }
    }

    fn atomic(&self, op: Atomic, ty: Scalar, pointer: &Type, operands: &[String]) -> String {
        let Type::Pointer(region, _) = pointer else { unreachable!("atomics take a pointer") };
        let space = self.kernel[*region];
        spelling::atomic(op, ty, space, self.is_scoped(space), operands)
    }

    fn is_scoped(&self, space: Space) -> bool {
        space == Space::Global && scoped::is_needed(self.kernel, self.options)
    }

    /// A volatile read, one scalar at a time.
    fn volatile(&mut self, ty: &Type, pointer: &Type, place: &str) -> String {
        let Type::Pointer(region, _) = pointer else { unreachable!("loads take a pointer") };
        if let Type::Scalar(scalar) = ty
            && self.is_scoped(self.kernel[*region])
            && scalar.bytes() >= 4
        {
            return scoped::load(*scalar, place);
        }
        if let Type::Scalar(_) | Type::Pointer(..) = ty {
            let space = spelling::qualifier(self.kernel[*region]);
            return format!("(*({} volatile{space}*)&{place})", self.type_name(ty));
        }
        let part = |index| {
            self.volatile(ty.part(index), pointer, &format!("{place}{}", selector(ty, index)))
        };
        braces(ty, &(0..ty.parts()).map(part).collect::<Vec<_>>())
    }

    /// Undoes C's promotion of small integers to `int`.
    pub(crate) fn narrowed(&self, ty: Scalar, text: &str) -> String {
        if ty.is_integer() && ty.bytes() < 4 {
            self.convert(Scalar::I32, ty, text)
        } else {
            text.into()
        }
    }

    fn binary(&self, op: Binary, ty: Scalar, left: &str, right: &str) -> String {
        use Binary::{Add, Mul, Shl, Sub};
        let symbol = op.symbol();
        if let Some(call) = self.safe_remainder(op, ty, [left, right]) {
            return call;
        }
        // Signed overflow is undefined in C, so what may wrap is done without a sign.
        let is_signed_in_c = ty.is_signed() || ty.is_integer() && ty.bytes() < 4;
        if is_signed_in_c && matches!(op, Add | Sub | Mul | Shl) {
            let word = ty.word();
            let wide = spelling::scalar(word);
            return self.convert(word, ty, &format!("(({wide}){left} {symbol} ({wide}){right})"));
        }
        let text = format!("({left} {symbol} {right})");
        if op.compares() || ty == Scalar::Bool { text } else { self.narrowed(ty, &text) }
    }
}

fn list(texts: &[String]) -> String {
    texts.iter().map(|text| strip(text)).collect::<Vec<_>>().join(", ")
}
