//! Lets a device without `f64` run a kernel that only moves them, as fields of a struct for instance.

use usm_ir::{Block, Definition, Op, Scalar, Type};

use crate::Context;
use crate::analysis::statements::used_values;

/// Makes each `f64` its bits, unless the kernel computes with any.
pub(crate) fn keep_f64_as_bits(context: &Context<'_>, body: Block) -> Block {
    let b = context.b;
    if context.features.f64 {
        return body;
    }
    let used = used_values(b, &body);
    let (values, double) = (&mut *b.values.borrow_mut(), &Type::from(Scalar::F64));
    let computes = |value: &Definition| {
        let mut types =
            value.operands.iter().map(|operand| &values[operand.0].ty).chain([&value.ty]);
        matches!(
            value.op,
            Op::Binary(_)
                | Op::Math(_)
                | Op::Estimate(_)
                | Op::Negate
                | Op::Convert
                | Op::Atomic(_)
        ) && types.any(|ty| ty == double)
    };
    if used.iter().any(|value| computes(&values[value.0])) {
        return body;
    }
    let as_bits = |ty: &mut Type| {
        *ty = ty
            .map_scalars(&|scalar| if scalar == Scalar::F64 { Scalar::U64 } else { scalar }.into());
    };
    for value in values {
        as_bits(&mut value.ty);
        if let (Op::Bitcast, Type::Scalar(Scalar::I64 | Scalar::U64)) = (value.op, &value.ty) {
            value.op = Op::Convert;
        }
    }
    b.variables.borrow_mut().iter_mut().for_each(|variable| as_bits(&mut variable.ty));
    body
}
