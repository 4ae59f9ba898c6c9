//! OpenCL C's words for types, ids, barriers and built-in functions.

use super::expressions::strip;
use super::scoped;
use crate::Options;
use usm_ir::{Atomic, Definition, Kernel, Math, Op, Scalar, Scope, Space};

const F16: &str = "\
static float f16_to_f32(ushort bits) { return vload_half(0, (__private const half*)&bits); }
static ushort f32_to_f16(float x) { ushort bits; vstore_half_rte(x, 0, (__private half*)&bits); return bits; }
";

pub(super) const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

pub(super) fn preamble(kernel: &Kernel, options: Options) -> String {
    let is_f16 = |value: &Definition| value.ty == Scalar::F16.into();
    let converts_f16 = |value: &Definition| {
        value.op == Op::Convert && (is_f16(value) || is_f16(&kernel[value.operands[0]]))
    };
    let parts = [
        (!kernel.fast_math, "#pragma OPENCL FP_CONTRACT OFF\n"),
        (kernel.needs.f64, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"),
        (kernel.needs.atomics64, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"),
        (
            kernel.needs.atomics64,
            "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n",
        ),
        (kernel.values.iter().any(converts_f16), F16),
        (kernel.with_host, scoped::SYSTEM_SCOPE),
        (scoped::is_needed(kernel, options) && !kernel.with_host, scoped::DEVICE_SCOPE),
        (scoped::is_needed(kernel, options), scoped::FUNCTIONS),
    ];
    parts.into_iter().filter(|(needed, _)| *needed).map(|(_, text)| text).collect()
}

pub(super) fn signature(kernel: &Kernel) -> String {
    let [z, y, x] = kernel.group;
    let lanes = kernel
        .lanes
        .map(|lanes| format!(", intel_reqd_sub_group_size({lanes})"))
        .unwrap_or_default();
    format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z}){lanes})) void")
}

pub(crate) fn scalar(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U8 => "uchar",
        Scalar::U16 | Scalar::F16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

pub(super) fn aligned(bytes: usize) -> String {
    format!("__attribute__((aligned({bytes})))")
}

/// What stands between a type and the star of a pointer to it.
pub(super) fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Private => " __private",
        Space::Local => " __local",
        Space::Global => " __global",
        Space::Constant => " __constant",
    }
}

/// What stands before the declaration of a variable.
pub(super) fn storage(space: Space) -> &'static str {
    match space {
        Space::Local => "__local ",
        Space::Constant => "__constant ",
        Space::Private | Space::Global => "",
    }
}

/// Drivers count dimensions from the fastest.
pub(super) fn id(function: &str, axis: usize) -> String {
    format!("((ulong){function}({}))", 2 - axis)
}

pub(super) fn fence(scope: Scope) -> String {
    let scope = if scope == Scope::WorkGroup { "work_group" } else { "device" };
    let memory = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
    format!("atomic_work_item_fence({memory}, memory_order_seq_cst, memory_scope_{scope});")
}

pub(crate) fn convert(from: Scalar, to: Scalar, value: &str) -> String {
    match (from, to) {
        (Scalar::F16, _) => format!("f16_to_f32({})", strip(value)),
        (_, Scalar::F16) => format!("f32_to_f16({})", strip(value)),
        _ => format!("(({}){value})", scalar(to)),
    }
}

pub(super) fn bitcast(from: Scalar, to: Scalar, value: &str) -> String {
    match (from, to) {
        (Scalar::F16, _) | (_, Scalar::F16) => format!("(({}){value})", scalar(to)),
        _ => format!("as_{}(({}){value})", scalar(to), scalar(from)),
    }
}

pub(super) fn math(function: Math, arguments: &str) -> String {
    match function {
        Math::MulHi => format!("mul_hi({arguments})"),
        _ => format!("{}({arguments})", format!("{function:?}").to_lowercase()),
    }
}

/// `operands` are the pointer and the values.
pub(super) fn atomic(
    op: Atomic,
    ty: Scalar,
    space: Space,
    is_scoped: bool,
    operands: &[String],
) -> String {
    let name = match op {
        Atomic::Add => "add",
        Atomic::And => "and",
        Atomic::Or => "or",
        Atomic::Xor => "xor",
        Atomic::Min => "min",
        Atomic::Max => "max",
        Atomic::Swap => "xchg",
        Atomic::CompareSwap => "cmpxchg",
    };
    let word = scalar(if matches!(op, Atomic::Min | Atomic::Max) { ty } else { ty.unsigned() });
    let values: String = operands[1..].iter().map(|value| format!(", ({word}){value}")).collect();
    let (at, prefix) = (&operands[0], if ty.bytes() == 8 { "atom" } else { "atomic" });
    let call = match is_scoped {
        true => scoped::atomic(op, name, word, at, &values),
        false => format!("{prefix}_{name}(({word}{}*){at}{values})", qualifier(space)),
    };
    format!("(({}){call})", scalar(ty))
}
