//! Atomics and fences whose scope is the whole system, so that the host can take part.

use super::Dialect;
use crate::ir::{Atomic, Scalar};

/// OpenCL C 3.0 made the widest scope optional. A back end accepts its absence only on the host's
/// own processor, where the device's scope is as wide.
pub(super) const OPENCL: &str = "\
#if __OPENCL_C_VERSION__ < 300 || defined(__opencl_c_atomic_scope_all_devices)
#define SYSTEM memory_scope_all_svm_devices
#else
#define SYSTEM memory_scope_device
#endif
#define RELAXED memory_order_relaxed
#define SYSTEM_FUNCTIONS(T) \\
    static T system_load_##T(T __global* at) { \\
        return atomic_load_explicit((volatile atomic_##T __global*)at, RELAXED, SYSTEM); \\
    } \\
    static T system_cmpxchg_##T(volatile atomic_##T __global* at, T seen, T next) { \\
        atomic_compare_exchange_strong_explicit(at, &seen, next, RELAXED, RELAXED, SYSTEM); \\
        return seen; \\
    }
SYSTEM_FUNCTIONS(uint)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
SYSTEM_FUNCTIONS(ulong)
#else
static ulong system_load_ulong(volatile ulong __global* at) { return *at; }
#endif
";

pub(super) fn fence(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::OpenCl => {
            "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, SYSTEM);"
        }
        Dialect::Cuda => "__threadfence_system();",
    }
}

/// Reads a scalar of 32 or 64 bits from global memory.
pub(super) fn opencl_load(ty: Scalar, place: &str) -> String {
    let word = Dialect::OpenCl.scalar(ty.unsigned());
    format!("as_{}(system_load_{word}(({word} __global*)&{place}))", Dialect::OpenCl.scalar(ty))
}

/// `name` is that of the operation in OpenCL C 1.2, and each of `values` follows a comma.
pub(super) fn opencl_atomic(op: Atomic, name: &str, word: &str, at: &str, values: &str) -> String {
    let arguments = format!("(volatile atomic_{word} __global*){at}{values}");
    match op {
        Atomic::CompareSwap => format!("system_cmpxchg_{word}({arguments})"),
        Atomic::Swap => format!("atomic_exchange_explicit({arguments}, RELAXED, SYSTEM)"),
        _ => format!("atomic_fetch_{name}_explicit({arguments}, RELAXED, SYSTEM)"),
    }
}
