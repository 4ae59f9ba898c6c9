//! The reductions and scans of a work-group or a sub-group, over its members' values in a row.

#![forbid(unsafe_code)]

use usm_ir::{Collective, Combine, Scalar, Type};

use super::param::ByValue;
use crate::types::{Number, Total, f16};

/// Combines values of any type, a scalar at a time. It leaves each member's result in its place, or
/// that of a reduction in the first member's.
pub(crate) fn values(what: Collective, ty: &Type, bytes: &mut [u8]) {
    part(what, ty, ty.bytes(), 0, bytes);
}

/// As [`values`], of numbers.
#[inline]
pub(crate) fn numbers<T: Number>(what: Collective, bytes: &mut [u8]) {
    column::<T>(what, size_of::<T>(), 0, bytes);
}

/// Combines the part of this type that starts at `offset` in each value.
fn part(what: Collective, ty: &Type, stride: usize, offset: usize, bytes: &mut [u8]) {
    let column = match ty.scalar() {
        Some(Scalar::Bool | Scalar::U8) => column::<u8>,
        Some(Scalar::U16) => column::<u16>,
        Some(Scalar::U32) => column::<u32>,
        Some(Scalar::U64) => column::<u64>,
        Some(Scalar::I8) => column::<i8>,
        Some(Scalar::I16) => column::<i16>,
        Some(Scalar::I32) => column::<i32>,
        Some(Scalar::I64) => column::<i64>,
        Some(Scalar::F16) => column::<f16>,
        Some(Scalar::F32) => column::<f32>,
        Some(Scalar::F64) => column::<f64>,
        None => {
            let each = |i| part(what, ty.part(i), stride, offset + ty.offset_of(i), bytes);
            return (0..ty.parts()).for_each(each);
        }
    };
    column(what, stride, offset, bytes);
}

#[inline(always)]
fn column<T: Number>(what: Collective, stride: usize, offset: usize, bytes: &mut [u8]) {
    let read = |own: &[u8]| T::unpack(&mut &own[offset..]);
    let write = |value: T, own: &mut [u8]| {
        value.pack(&mut |bytes| own[offset..][..bytes.len()].copy_from_slice(bytes));
    };
    let zero = <T::__Sum as Total<T>>::ZERO;
    match what {
        Collective::Reduce(_) if bytes.len() == stride => {}
        Collective::Reduce(how) => {
            let given = bytes.chunks_exact(stride).map(read);
            let total = match how {
                Combine::Add => Some(given.fold(zero, Total::add).value()),
                _ => given.reduce(|total, own| total.__combine(how, own)),
            };
            total.into_iter().for_each(|total| write(total, bytes));
        }
        Collective::InclusiveScan(how) | Collective::ExclusiveScan(how) => {
            let (mut total, mut sum) = (None::<T>, zero);
            for own in bytes.chunks_exact_mut(stride) {
                let (before, given) = (total, read(own));
                sum = sum.add(given);
                total = Some(match before {
                    None => given,
                    Some(_) if how == Combine::Add => sum.value(),
                    Some(before) => before.__combine(how, given),
                });
                let result = if let Collective::ExclusiveScan(_) = what { before } else { total };
                write(result.unwrap_or_else(|| T::__identity(how)), own);
            }
        }
        _ => {}
    }
}
