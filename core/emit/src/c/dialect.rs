//! All that OpenCL C and CUDA C++ spell differently.

use super::expressions::strip;
use super::scoped;
use usm_ir::Scope;
use usm_ir::{Atomic, Kernel, Math, Op, Scalar, Space};

/// A language of the C family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// OpenCL C 1.2; or 2.0 and later, for a kernel with fences, sub-groups or atomics that
    /// reach the host.
    OpenCl,
    /// CUDA C++ for NVRTC, without headers. It is to be compiled with `--fmad=false`, unless the
    /// kernel has `fast_math`.
    Cuda,
}

use Dialect::{Cuda, OpenCl};

const OPENCL_F16: &str = "\
static float f16_to_f32(ushort bits) { return vload_half(0, (__private const half*)&bits); }
static ushort f32_to_f16(float x) { ushort bits; vstore_half_rte(x, 0, (__private half*)&bits); return bits; }
";

const CUDA_F16: &str = r#"static __device__ float f16_to_f32(ushort bits) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
static __device__ ushort f32_to_f16(float x) { ushort bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
"#;

const CUDA_TYPES: &str = "\
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;
";

impl Dialect {
    fn either<T>(self, opencl: T, cuda: T) -> T {
        if self == OpenCl { opencl } else { cuda }
    }

    pub(crate) fn preamble(self, kernel: &Kernel, options: super::Options) -> String {
        let converts =
            |value: &usm_ir::Definition| value.op == Op::Convert && value.ty == Scalar::F16.into();
        let widens = |value: &usm_ir::Definition| {
            value.op == Op::Convert && kernel[value.operands[0]].ty == Scalar::F16.into()
        };
        let f16 = kernel.values.iter().any(|value| converts(value) || widens(value));
        let parts = match self {
            OpenCl => vec![
                (!kernel.fast_math, "#pragma OPENCL FP_CONTRACT OFF\n"),
                (kernel.needs.f64, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"),
                (
                    kernel.needs.atomics64,
                    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n",
                ),
                (
                    kernel.needs.atomics64,
                    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n",
                ),
                (f16, OPENCL_F16),
                (kernel.with_host, scoped::SYSTEM_SCOPE),
                (scoped::is_needed(kernel, options) && !kernel.with_host, scoped::DEVICE_SCOPE),
                (scoped::is_needed(kernel, options), scoped::FUNCTIONS),
            ],
            Cuda => vec![(true, CUDA_TYPES), (f16, CUDA_F16)],
        };
        parts.into_iter().filter(|(needed, _)| *needed).map(|(_, text)| text).collect()
    }

    pub(crate) fn signature(self, kernel: &Kernel) -> String {
        let [z, y, x] = kernel.group;
        let lanes = kernel
            .lanes
            .map(|lanes| format!(", intel_reqd_sub_group_size({lanes})"))
            .unwrap_or_default();
        match self {
            OpenCl => {
                format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z}){lanes})) void")
            }
            Cuda => {
                let resident = kernel.resident_groups.map(|n| format!(", {n}")).unwrap_or_default();
                format!("extern \"C\" __global__ void __launch_bounds__({}{resident})", x * y * z)
            }
        }
    }

    pub(crate) fn scalar(self, ty: Scalar) -> &'static str {
        match ty {
            Scalar::Bool => "bool",
            Scalar::I8 => self.either("char", "signed char"),
            Scalar::I16 => "short",
            Scalar::I32 => "int",
            Scalar::I64 => self.either("long", "int64"),
            Scalar::U8 => "uchar",
            Scalar::U16 | Scalar::F16 => "ushort",
            Scalar::U32 => "uint",
            Scalar::U64 => self.either("ulong", "uint64"),
            Scalar::F32 => "float",
            Scalar::F64 => "double",
        }
    }

    pub(crate) fn long_suffix(self) -> &'static str {
        self.either("L", "LL")
    }

    pub(crate) fn aligned(self, bytes: usize) -> String {
        self.either(format!("__attribute__((aligned({bytes})))"), format!("__align__({bytes})"))
    }

    /// What stands between a type and the star of a pointer to it.
    pub(crate) fn qualifier(self, space: Space) -> &'static str {
        match (self, space) {
            (OpenCl, Space::Private) => " __private",
            (OpenCl, Space::Local) => " __local",
            (OpenCl, Space::Global) => " __global",
            (OpenCl, Space::Constant) => " __constant",
            (Cuda, _) => "",
        }
    }

    /// The type of a parameter that is the only way to its memory.
    pub(crate) fn restricted(self, pointer: &str) -> String {
        format!("{pointer} {}", self.either("restrict", "__restrict__"))
    }

    /// What stands before the declaration of a variable.
    pub(crate) fn storage(self, space: Space) -> &'static str {
        match space {
            Space::Local => self.either("__local ", "__shared__ "),
            // CUDA's constant memory is slow when work-items read different addresses.
            Space::Constant => self.either("__constant ", "static __device__ "),
            Space::Private | Space::Global => "",
        }
    }

    pub(crate) fn group_id(self, axis: usize) -> String {
        self.id("get_group_id", "blockIdx", axis)
    }

    pub(crate) fn local_id(self, axis: usize) -> String {
        self.id("get_local_id", "threadIdx", axis)
    }

    /// Drivers count dimensions from the fastest.
    fn id(self, opencl: &str, cuda: &str, axis: usize) -> String {
        self.either(
            format!("((ulong){opencl}({}))", 2 - axis),
            format!("((uint64){cuda}.{})", ["z", "y", "x"][axis]),
        )
    }

    pub(crate) fn barrier(self) -> &'static str {
        self.either("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", "__syncthreads();")
    }

    pub(crate) fn sub_group_barrier(self, mask: &str) -> String {
        self.either(format!("sub_group_{}", self.barrier()), format!("__syncwarp({mask});"))
    }

    pub(crate) fn shuffle(self, value_and_lane: &str, mask: &str) -> String {
        self.either(
            format!("sub_group_shuffle({value_and_lane})"),
            format!("__shfl_sync({mask}, {value_and_lane})"),
        )
    }

    pub(crate) fn ballot(self, condition: &str, mask: &str) -> String {
        self.either(
            format!("sub_group_reduce_add((uint)({condition}) << get_sub_group_local_id())"),
            format!("__ballot_sync({mask}, {condition})"),
        )
    }

    pub(crate) fn fence(self, scope: Scope) -> String {
        let (opencl, cuda) = match scope {
            Scope::WorkGroup => ("work_group", "_block"),
            _ => ("device", ""),
        };
        let memory = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
        self.either(
            format!(
                "atomic_work_item_fence({memory}, memory_order_seq_cst, memory_scope_{opencl});"
            ),
            format!("__threadfence{cuda}();"),
        )
    }

    pub(crate) fn convert(self, from: Scalar, to: Scalar, value: &str) -> String {
        match (from, to) {
            (Scalar::F16, _) => format!("f16_to_f32({})", strip(value)),
            (_, Scalar::F16) => format!("f32_to_f16({})", strip(value)),
            _ => format!("(({}){value})", self.scalar(to)),
        }
    }

    pub(crate) fn bitcast(self, from: Scalar, to: Scalar, value: &str) -> String {
        let bare = strip(value);
        match (self, from, to) {
            (_, Scalar::F16, _) | (_, _, Scalar::F16) => format!("(({}){value})", self.scalar(to)),
            (OpenCl, ..) => format!("as_{}(({}){value})", self.scalar(to), self.scalar(from)),
            (Cuda, Scalar::F32, _) => format!("(({})__float_as_uint({bare}))", self.scalar(to)),
            (Cuda, Scalar::F64, _) => {
                format!("(({})__double_as_longlong({bare}))", self.scalar(to))
            }
            (Cuda, _, Scalar::F32) => format!("__uint_as_float({bare})"),
            (Cuda, ..) => format!("__longlong_as_double((int64){value})"),
        }
    }

    pub(crate) fn math(self, function: Math, ty: Scalar, arguments: &str) -> String {
        let (name, wide) = (format!("{function:?}").to_lowercase(), ty.bytes() == 8);
        let long = if wide { "ll" } else { "" };
        match (self, function) {
            (OpenCl, Math::MulHi) => format!("mul_hi({arguments})"),
            (OpenCl, _) => format!("{name}({arguments})"),
            (Cuda, Math::MulHi) => format!("__umul{}hi({arguments})", if wide { "64" } else { "" }),
            (Cuda, Math::Popcount) => format!("(({})__popc{long}({arguments}))", self.scalar(ty)),
            (Cuda, Math::Clz) => format!("(({})__clz{long}({arguments}))", self.scalar(ty)),
            (Cuda, _) => format!("{name}{}({arguments})", if wide { "" } else { "f" }),
        }
    }

    /// `operands` are the pointer and the values. In CUDA, the only scope to state is the system's.
    pub(crate) fn atomic(
        self,
        op: Atomic,
        ty: Scalar,
        space: Space,
        is_scoped: bool,
        operands: &[String],
    ) -> String {
        let (opencl, cuda) = match op {
            Atomic::Add => ("add", "Add"),
            Atomic::And => ("and", "And"),
            Atomic::Or => ("or", "Or"),
            Atomic::Xor => ("xor", "Xor"),
            Atomic::Min => ("min", "Min"),
            Atomic::Max => ("max", "Max"),
            Atomic::Swap => ("xchg", "Exch"),
            Atomic::CompareSwap => ("cmpxchg", "CAS"),
        };
        let prefix = if ty.bytes() == 8 { "atom" } else { "atomic" };
        let scope = if is_scoped { "_system" } else { "" };
        let function = self.either(format!("{prefix}_{opencl}"), format!("atomic{cuda}{scope}"));
        // CUDA has 64-bit atomics with a sign only where the sign matters.
        let keeps_type = ty.is_float() || matches!(op, Atomic::Min | Atomic::Max);
        let word = self.scalar(if keeps_type { ty } else { ty.unsigned() });
        let values: String =
            operands[1..].iter().map(|value| format!(", ({word}){value}")).collect();
        if is_scoped && self == OpenCl {
            let call = scoped::opencl_atomic(op, opencl, word, &operands[0], &values);
            return format!("(({}){call})", self.scalar(ty));
        }
        format!(
            "(({}){function}(({word}{}*){}{values}))",
            self.scalar(ty),
            self.qualifier(space),
            operands[0]
        )
    }
}
