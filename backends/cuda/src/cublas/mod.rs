//! Matrix products by cuBLAS.

mod library;

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use library::{Cublas, RawHandle};
use usm_runtime::deferred::Deferred;
use usm_runtime::driver::library::{Format, Library, Multiply, Product};
use usm_runtime::driver::{Native, Operation};
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::Cuda;
use crate::api::Relaxed;
use crate::context::{Entered, Shared};
use crate::sys::CUstream;

/// A handle of cuBLAS. It has a current stream, hence the lock. Destroying it waits for the device.
struct Handle {
    cublas: Cublas,
    raw: Mutex<RawHandle>,
    context: Shared,
}

// SAFETY: a handle may be used from any thread, by one at a time.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    fn new(cublas: Cublas, context: &Entered<'_>) -> Result<Deferred<Self>> {
        let mut raw = ptr::null_mut();
        // SAFETY: a context is current, and the result is valid to write.
        check(unsafe { (cublas.create)(&mut raw) }, "cublasCreate")?;
        let handle =
            Deferred::new(Self { cublas, raw: Mutex::new(raw), context: context.context.clone() });
        // SAFETY: the handle is alive, and no other thread has it.
        let status =
            unsafe { (cublas.set_math_mode)(raw, library::DISALLOW_REDUCED_PRECISION_REDUCTION) };
        check(status, "cublasSetMathMode").map(|()| handle)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let Ok(_context) = Entered::new(&self.context) else { return };
        let _relaxed = Relaxed::new();
        // SAFETY: each command holds the handle until it retires, so nothing uses it.
        unsafe { (self.cublas.destroy)(*self.raw.get_mut()) };
    }
}

fn check(status: u32, call: &str) -> Result<()> {
    let (kind, name) = match status {
        0 => return Ok(()),
        1 => (ErrorKind::Driver, "NOT_INITIALIZED"),
        3 => (ErrorKind::OutOfMemory, "ALLOC_FAILED"),
        7 => (ErrorKind::Driver, "INVALID_VALUE"),
        8 => (ErrorKind::Driver, "ARCH_MISMATCH"),
        13 => (ErrorKind::Driver, "EXECUTION_FAILED"),
        14 => (ErrorKind::Driver, "INTERNAL_ERROR"),
        15 => (ErrorKind::Driver, "NOT_SUPPORTED"),
        _ => return Err(ErrorKind::Driver.because(format!("{call} returned the status {status}"))),
    };
    Err(kind.because(format!("{call} returned CUBLAS_STATUS_{name}")))
}

impl Library for Cuda {
    fn name(&self) -> &'static str {
        "gemm (cuBLAS)"
    }

    fn takes(&self, product: &Product) -> bool {
        let &Product { count, rows, columns, depth, steps, factors, .. } = product;
        let leading = steps.map(|[_, row, column]| row.max(column));
        let mut numbers = [count, rows, columns, depth].into_iter().chain(leading);
        (factors != Format::Bf16 || self.capability >= 80)
            && numbers.all(|number| c_int::try_from(number).is_ok())
    }

    fn open(&self) -> Result<Arc<Native>> {
        let (context, _relaxed) = (self.enter()?, Relaxed::new());
        // Version 13 has no code for a capability below 7.5.
        let newest = (self.version[0] as i32).min(if self.capability < 75 { 12 } else { i32::MAX });
        let mut problem = None;
        for cublas in Cublas::installed(newest) {
            match Handle::new(cublas, &context) {
                Ok(handle) => return Ok(Arc::new(handle)),
                Err(error) => drop(problem.get_or_insert(error)),
            }
        }
        Err(problem.unwrap_or_else(|| {
            ErrorKind::Unsupported
                .because(format!("no cuBLAS of version {newest} or earlier can be loaded"))
        }))
    }
}

fn data_type(format: Format) -> u32 {
    match format {
        Format::F16 => library::R_16F,
        Format::Bf16 => library::R_16BF,
        Format::F32 => library::R_32F,
        Format::F64 => library::R_64F,
    }
}

/// Describes a matrix to cuBLAS, from its steps and its number of columns. cuBLAS stores by
/// columns, so it is given the transpose. The result says whether it has to transpose what is
/// stored to get that, and gives the leading dimension and the stride between the matrices of a
/// batch.
fn stored([matrix, row, column]: [usize; 3], columns: usize) -> (u32, c_int, i64) {
    // The step of a lone row may be less than its length, which cuBLAS refuses.
    let leading = if column == 1 { row.max(columns) } else { column };
    (u32::from(column != 1), leading as c_int, matrix as i64)
}

/// # Safety
///
/// As for `Driver::enqueue`, with the stream's context current.
pub(crate) unsafe fn enqueue(stream: CUstream, call: Multiply<'_>) -> Result<()> {
    let handle: &Deferred<Handle> = call.native.downcast_ref().ok_or_else(Operation::foreign)?;
    let &Product { count, rows, columns, depth, steps, factors, result, alpha, beta } =
        call.product;
    let (wide, narrow) = ([alpha, beta], [alpha as f32, beta as f32]);
    let scalar = |nth: usize| match factors {
        Format::F64 => ptr::from_ref(&wide[nth]).cast::<c_void>(),
        _ => ptr::from_ref(&narrow[nth]).cast(),
    };
    let compute = match factors {
        Format::F64 => library::COMPUTE_64F,
        // Otherwise NVIDIA_TF32_OVERRIDE=1 would turn on TF32.
        Format::F32 => library::COMPUTE_32F_PEDANTIC,
        _ => library::COMPUTE_32F,
    };
    let (a_op, a_leading, a_stride) = stored(steps[0], depth);
    let (b_op, b_leading, b_stride) = stored(steps[1], columns);
    let (_, c_leading, c_stride) = stored(steps[2], columns);
    let [a, b, c] = call.matrices.map(|at| at.pointer::<c_void>());
    let (factors, result) = (data_type(factors), data_type(result));

    let (raw, _relaxed) = (handle.raw.lock(), Relaxed::new());
    // SAFETY: the caller's promise, and `takes` has seen that the numbers fit. The scalars are read
    // before the call returns. cuBLAS stores by columns, so it is asked for the transpose, bᵀ aᵀ.
    #[rustfmt::skip]
    let status = unsafe {
        check((handle.cublas.set_stream)(*raw, stream), "cublasSetStream")?;
        (handle.cublas.gemm)(
            *raw, b_op, a_op, columns as c_int, rows as c_int, depth as c_int,
            scalar(0),
            b, factors, b_leading, b_stride,
            a, factors, a_leading, a_stride,
            scalar(1),
            c, result, c_leading, c_stride,
            count as c_int, compute, library::GEMM_DEFAULT,
        )
    };
    check(status, "cublasGemmStridedBatchedEx").map_err(|error| {
        error.kind().because(format!("{error}; with USM_LIBRARIES=off, `gemm` does without cuBLAS"))
    })
}
