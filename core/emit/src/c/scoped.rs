//! Atomics and fences on global memory that state their scope.
//!
//! OpenCL C 1.2's atomics are promised only to a work-group, and it has no atomic load. A kernel
//! that orders memory, or that shares atomics with the host, uses those of OpenCL C 2.0 instead.

use super::{Options, spelling};
use usm_ir::{Atomic, Kernel, Scalar};

/// Whether a kernel's OpenCL C has to use these. NVIDIA's has none, and there the older atomics and
/// the fences of PTX become the instructions that a kernel in PTX has.
pub(crate) fn is_needed(kernel: &Kernel, options: Options) -> bool {
    kernel.with_host || kernel.needs.fences && !options.nvidia
}

/// OpenCL C 3.0 made the widest scope optional. A back end accepts its absence only on the host's
/// own processor, where the device's scope is as wide.
pub(crate) const SYSTEM_SCOPE: &str = "\
#if __OPENCL_C_VERSION__ < 300 || defined(__opencl_c_atomic_scope_all_devices)
#define SCOPE memory_scope_all_svm_devices
#else
#define SCOPE memory_scope_device
#endif
";

pub(crate) const DEVICE_SCOPE: &str = "#define SCOPE memory_scope_device\n";

/// These follow one of the scopes.
pub(crate) const FUNCTIONS: &str = "\
#define RELAXED memory_order_relaxed
#define SCOPED_FUNCTIONS(T) \\
    static T scoped_load_##T(T __global* at) { \\
        return atomic_load_explicit((volatile atomic_##T __global*)at, RELAXED, SCOPE); \\
    } \\
    static T scoped_cmpxchg_##T(volatile atomic_##T __global* at, T seen, T next) { \\
        atomic_compare_exchange_strong_explicit(at, &seen, next, RELAXED, RELAXED, SCOPE); \\
        return seen; \\
    }
SCOPED_FUNCTIONS(uint)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
SCOPED_FUNCTIONS(ulong)
#else
static ulong scoped_load_ulong(volatile ulong __global* at) { return *at; }
#endif
";

pub(crate) const SYSTEM_FENCE: &str = "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, SCOPE);";

/// Reads a scalar of 32 or 64 bits from global memory.
pub(crate) fn load(ty: Scalar, place: &str) -> String {
    let word = spelling::scalar(ty.unsigned());
    format!("as_{}(scoped_load_{word}(({word} __global*)&{place}))", spelling::scalar(ty))
}

/// `name` is that of the operation in OpenCL C 1.2, and each of `values` follows a comma.
pub(crate) fn atomic(op: Atomic, name: &str, word: &str, at: &str, values: &str) -> String {
    let arguments = format!("(volatile atomic_{word} __global*){at}{values}");
    match op {
        Atomic::CompareSwap => format!("scoped_cmpxchg_{word}({arguments})"),
        Atomic::Swap => format!("atomic_exchange_explicit({arguments}, RELAXED, SCOPE)"),
        _ => format!("atomic_fetch_{name}_explicit({arguments}, RELAXED, SCOPE)"),
    }
}
