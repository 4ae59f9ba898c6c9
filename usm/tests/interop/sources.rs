//! One kernel in each language: `axpy(a, x, y)` adds `a * x[i]` to `y[i]`.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{self, Capability, StorageClass};

pub(crate) const OPENCL_C: &str = "
    kernel void axpy(uint a, global const uint *x, global uint *y) {
        y[get_global_id(0)] += a * x[get_global_id(0)];
    }
    kernel void mirror(global const uint *unused, local uint *row, global uint *out) {
        row[get_local_id(0)] = SCALE * get_global_id(1) + get_global_id(0) + (unused != 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = row[3 - get_local_id(0)];
    }
    kernel void follow(global const ulong *address) {
        *(global uint *)*address += 1;
    }";

pub(crate) const CUDA_C: &str = r#"
    extern "C" __global__ void axpy(unsigned a, const unsigned *x, unsigned *y) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        y[i] += a * x[i];
    }
    extern "C" __global__ void mirror(const unsigned *unused, unsigned *out) {
        extern __shared__ unsigned row[];
        unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
        row[threadIdx.x] = SCALE * blockIdx.y + x + (unused != 0);
        __syncthreads();
        out[blockIdx.y * gridDim.x * blockDim.x + x] = row[3 - threadIdx.x];
    }
    extern "C" __global__ void follow(unsigned *const *address) {
        **address += 1;
    }"#;

pub(crate) const PTX: &str = "
    .version 7.0
    .target sm_60
    .address_size 64
    .visible .entry axpy(.param .u32 a, .param .u64 x, .param .u64 y) {
        .reg .u32 %w<6>;
        .reg .u64 %d<2>;
        mov.u32 %w0, %ctaid.x;
        mov.u32 %w1, %ntid.x;
        mov.u32 %w2, %tid.x;
        mad.lo.u32 %w0, %w0, %w1, %w2;
        ld.param.u32 %w3, [a];
        ld.param.u64 %d0, [x];
        ld.param.u64 %d1, [y];
        mad.wide.u32 %d0, %w0, 4, %d0;
        mad.wide.u32 %d1, %w0, 4, %d1;
        ld.u32 %w4, [%d0];
        ld.u32 %w5, [%d1];
        mad.lo.u32 %w5, %w3, %w4, %w5;
        st.u32 [%d1], %w5;
        ret;
    }";

pub(crate) fn spirv() -> Vec<u8> {
    build().unwrap().into_iter().flat_map(u32::to_ne_bytes).collect()
}

fn build() -> Result<Vec<u32>, rspirv::dr::Error> {
    let mut b = Builder::new();
    b.set_version(1, 0);
    for capability in [Capability::Addresses, Capability::Kernel, Capability::Int64] {
        b.capability(capability);
    }
    b.memory_model(spirv::AddressingModel::Physical64, spirv::MemoryModel::OpenCL);
    let (void, word, long) = (b.type_void(), b.type_int(32, 0), b.type_int(64, 0));
    let (ids, words) =
        (b.type_vector(long, 3), b.type_pointer(None, StorageClass::CrossWorkgroup, word));
    let input = b.type_pointer(None, StorageClass::Input, ids);
    let id = b.variable(input, None, StorageClass::Input, None);
    b.decorate(
        id,
        spirv::Decoration::BuiltIn,
        [Operand::BuiltIn(spirv::BuiltIn::GlobalInvocationId)],
    );
    b.name(id, "__spirv_BuiltInGlobalInvocationId");

    let signature = b.type_function(void, [word, words, words]);
    let function = b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
    let (a, x, y) =
        (b.function_parameter(word)?, b.function_parameter(words)?, b.function_parameter(words)?);
    b.begin_block(None)?;
    let all = b.load(ids, None, id, None, [])?;
    let own = b.composite_extract(long, None, all, [0])?;
    let from = b.in_bounds_ptr_access_chain(words, None, x, own, [])?;
    let to = b.in_bounds_ptr_access_chain(words, None, y, own, [])?;
    let (x, y) = (b.load(word, None, from, None, [])?, b.load(word, None, to, None, [])?);
    let product = b.i_mul(word, None, a, x)?;
    let sum = b.i_add(word, None, product, y)?;
    b.store(to, sum, None, [])?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(spirv::ExecutionModel::Kernel, function, "axpy", [id]);
    Ok(b.module().assemble())
}
