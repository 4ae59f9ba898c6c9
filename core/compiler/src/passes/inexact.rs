//! Keeps results from changing when a kernel is specialised or fused.
//!
//! A driver's compiler that finds `exp` of a constant may fold it, and round differently from its
//! device. Specialising and fusing make new constants, so this pass hides such operands from the
//! driver.

use rustc_hash::FxHashSet;
use usm_ir::{Binary, Block, Builder, Input, Math, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::analysis::pointers::root;
use crate::rewrite::rewrite;

/// Whether a device may round an operation otherwise than its driver's compiler does.
fn is_inexact(context: &Context<'_>, value: Value) -> bool {
    use Math::{Ceil, Copysign, Fabs, Floor, Fma, Fmax, Fmin, Fmod, Rint, Round, Sqrt, Trunc};
    let ty = context.b.scalar(value);
    match context.b.op(value) {
        _ if !ty.is_float() => false,
        Op::Binary(Binary::Div) | Op::Math(Sqrt) => {
            ty == Scalar::F32 && !context.features.exact_f32
        }
        Op::Math(
            Ceil | Copysign | Fabs | Floor | Fma | Fmax | Fmin | Fmod | Rint | Round | Trunc,
        ) => false,
        op => matches!(op, Op::Math(_)),
    }
}

/// The values that are constant in every translation, and the floats that are so in none.
struct Constancy<'a> {
    b: &'a Builder,
    always: FxHashSet<Value>,
    never: FxHashSet<Value>,
}

impl<'a> Constancy<'a> {
    /// What a loop carries is taken to stay data if it starts so, until a round is found to make it otherwise.
    fn of(context: &Context<'a>, body: &[Statement]) -> Self {
        let mut doubted = FxHashSet::default();
        loop {
            let (always, never) = Default::default();
            let (mut found, mut trusted) = (Self { b: context.b, always, never }, Vec::new());
            walk(body, &mut |statement| {
                if let Statement::Let(value) = *statement {
                    found.add(context, value);
                }
                for own in statement.carried().iter().filter(|own| !doubted.contains(&own.value)) {
                    if found.is_data(own.first) {
                        found.never.insert(own.value);
                        trusted.push(own);
                    }
                }
            });
            trusted.retain(|own| !found.is_data(own.next));
            if trusted.is_empty() {
                return found;
            }
            doubted.extend(trusted.iter().map(|own| own.value));
        }
    }

    fn is_constant(&self, value: Value) -> bool {
        self.b.known(value).is_some() || self.always.contains(&value)
    }

    fn is_data(&self, value: Value) -> bool {
        self.never.contains(&value)
            || matches!(self.b.op(value), Op::Input(_)) && self.b.scalar(value).is_float()
    }

    fn add(&mut self, context: &Context<'_>, value: Value) {
        let (b, operands) = (self.b, self.b.operands(value));
        let (is_always, is_never) = match b.op(value) {
            Op::Load { .. } => {
                let is_integer = b.ty(value).scalar().is_some_and(Scalar::is_integer);
                (false, b.read_only.borrow().contains(&root(b, operands[0])) && !is_integer)
            }
            Op::Binary(_) | Op::Math(_) | Op::Negate | Op::Convert | Op::Extract(_) => {
                let is_whole = b.ty(value).scalar().is_some_and(|ty| !ty.is_float());
                (
                    operands.iter().all(|&x| self.is_constant(x)),
                    !is_whole && operands.iter().any(|&x| self.is_data(x)),
                )
            }
            _ => (false, false),
        };
        self.always.extend(is_always.then_some(value));
        self.never.extend((is_never || !is_always && is_inexact(context, value)).then_some(value));
    }
}

/// Hides each operand of an inexact operation that is constant in some translations and not in others.
pub(crate) fn hide_inexact(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if context.options.fast_math {
        return body;
    }
    let found = Constancy::of(context, &body);
    rewrite(b, body, &mut |statement| {
        if let Statement::Let(value) = statement
            && is_inexact(context, value)
        {
            let shown = |&x: &Value| {
                if found.is_constant(x) || found.is_data(x) { x } else { hidden(b, x) }
            };
            b.change(value, b.op(value), &Vec::from_iter(b.operands(value).iter().map(shown)));
        }
        b.emit(statement);
    })
}

/// A number, combined with a zero that the driver cannot know, since that is an argument of the launch.
pub(crate) fn hidden(b: &Builder, value: Value) -> Value {
    let ty = b.scalar(value);
    let zero = b.convert(b.input(Input::Zero, Scalar::U64, "zero"), ty.unsigned());
    b.bitcast(b.or(b.bitcast(value, ty.unsigned()), zero), ty)
}
