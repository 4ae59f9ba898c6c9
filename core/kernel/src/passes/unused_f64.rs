//! Lets a device without `f64` run a kernel that only moves them, as fields of a struct for instance.

use crate::ir::{Builder, Definition, Op, Scalar, Type};

/// Makes each `f64` its bits, unless one of the values that are `used` computes with any.
pub(crate) fn keep_f64_as_bits(b: &Builder, used: &[bool]) {
    let (values, double) = (&mut *b.values.borrow_mut(), &Type::from(Scalar::F64));
    let computes = |value: &Definition| {
        let mut types =
            value.operands.iter().map(|operand| &values[operand.0].ty).chain([&value.ty]);
        matches!(value.op, Op::Binary(_) | Op::Math(_) | Op::Negate | Op::Convert | Op::Atomic(_))
            && types.any(|ty| ty == double)
    };
    if values.iter().zip(used).any(|(value, &is_used)| is_used && computes(value)) {
        return;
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
}
