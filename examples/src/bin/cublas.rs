//! cuBLAS between two Rust kernels, as a native command.
//!
//! The first kernel makes two matrices, cuBLAS multiplies them, and the second kernel clips the
//! product. The factors are dropped right after the call. It needs an NVIDIA GPU, and cuBLAS.
//!
//! This shows how to call any vendor's library. For a matrix product alone, `usm::blas::gemm` is
//! simpler, and uses cuBLAS where it can.

use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use cudarc::cublas::sys::{self, cublasHandle_t, cublasOperation_t::CUBLAS_OP_N};
use usm::prelude::*;

const N: usize = 512;

/// A handle of cuBLAS, which is null until the first command makes it.
#[derive(Default)]
struct Blas(cublasHandle_t);

// SAFETY: a handle may move between threads.
unsafe impl Send for Blas {}

impl Drop for Blas {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: each command holds the handle until it retires, so nothing uses it.
            unsafe { sys::cublasDestroy_v2(self.0) };
        }
    }
}

/// Submits `c = a × b`, for square matrices that are stored by rows.
fn multiply(
    q: &Queue,
    blas: &Arc<Mutex<Blas>>,
    [a, b]: [&DeviceArray<f32>; 2],
    c: &mut SharedArray<f32>,
) -> Result<Event> {
    ensure!([a.len(), b.len(), c.len()] == [N * N; 3], "a matrix has the wrong size");
    let (blas, command) = (blas.clone(), q.command().label("sgemm").reads(a).reads(b).writes(c));
    // SAFETY: cuBLAS works on the stream that it is given, and within the three matrices.
    Ok(unsafe {
        command.native(move |stream, [a, b, c]| {
            let Blas(handle) = &mut *blas.lock().unwrap();
            if handle.is_null() {
                sys::cublasCreate_v2(handle).result()?;
            }
            sys::cublasSetStream_v2(*handle, stream.cast()).result()?;
            // cuBLAS stores by columns, so the factors change places.
            let ([a, b, c], n, plain) =
                ([a, b, c].map(|m| m.pointer().cast()), N as i32, CUBLAS_OP_N);
            Ok(sys::cublasSgemm_v2(*handle, plain, plain, n, n, n, &1.0, b, n, a, n, &0.0, c, n)
                .result()?)
        })
    }?)
}

/// Small whole numbers, so that every sum is exact.
#[function]
fn entry(seed: usize, row: usize, column: usize) -> f32 {
    ((seed * row + 3 * column + row * column) % 7) as f32 - 3.0
}

#[kernel]
fn factors(item: Item<2>, a: &mut f32, b: &mut f32) {
    let [row, column] = item.id();
    *a = entry(1, row, column);
    *b = entry(2, row, column);
}

#[kernel]
fn clip(value: &mut f32) {
    *value = value.max(0.0);
}

fn main() -> Result<()> {
    let device = Device::best()?;
    ensure!(device.backend() == "cuda", "cuBLAS needs a CUDA device, and not {}", device.name());
    // SAFETY: NVIDIA's library is safe to load.
    ensure!(unsafe { sys::is_culib_present() }, "cuBLAS's library cannot be loaded");

    let (q, blas) = (Queue::new(&device)?, Arc::default());
    let (mut a, mut b) = (DeviceArray::zeroed(&q, N * N)?, DeviceArray::zeroed(&q, N * N)?);
    let mut c = SharedArray::zeroed(&q, N * N)?;
    q.launch([N, N], factors(&mut a, &mut b))?;
    multiply(&q, &blas, [&a, &b], &mut c)?;
    drop((a, b));
    q.launch(N * N, clip(&mut c))?;

    for (index, &value) in c.read()?.iter().enumerate() {
        let product: f32 = (0..N).map(|k| entry(1, index / N, k) * entry(2, k, index % N)).sum();
        ensure!(
            value == product.max(0.0),
            "element {index} is {value}, and not {}",
            product.max(0.0)
        );
    }
    println!("The product of two {N} × {N} matrices is right on {}.", device.name());
    Ok(())
}
