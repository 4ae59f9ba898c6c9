//! Matrix products, by `usm`'s own kernel and through cuBLAS.

use usm::blas::{Element, gemm};
use usm::prelude::*;
use usm_benches::sample::{Samples, verified};

use crate::kernels::{input, is_product, launches};

/// The rows and columns of the result, and the depth.
const SQUARE: [usize; 3] = [4096; 3];
const UNEVEN: [usize; 3] = [4000, 3000, 1001];

pub(crate) fn square<const CUBLAS: bool>() -> Samples {
    product(SQUARE, CUBLAS, closure!(|x: f32| x))
}

pub(crate) fn uneven<const CUBLAS: bool>() -> Samples {
    product(UNEVEN, CUBLAS, closure!(|x: f32| x))
}

pub(crate) fn halves() -> Samples {
    product(SQUARE, true, closure!(f16::from_f32))
}

#[kernel]
fn convert<T: Data, F: Closure<(f32,), Output = T>>(narrow: F, from: &f32, to: &mut T) {
    *to = narrow.call((*from,));
}

fn product<T: Element<Sum = f32>>(
    [rows, columns, depth]: [usize; 3],
    cublas: bool,
    narrow: impl Closure<(f32,), Output = T>,
) -> Samples {
    let q = Queue::builder(&Device::best()?).libraries(cublas).build()?;
    let (a, b) = (input(&q, 0, rows * depth)?, input(&q, 1, depth * columns)?);
    let narrowed = |from: &DeviceArray<f32>| {
        let mut to = DeviceArray::zeroed(&q, from.len())?;
        q.launch(from.len(), convert(narrow, from, &mut to)).map(|_| to)
    };
    let (left, right) = (narrowed(&a)?, narrowed(&b)?);
    let (left, right) = (left.grid([rows, depth]), right.grid([depth, columns]));
    let mut c = DeviceArray::<f32>::zeroed(&q, rows * columns)?;
    let mut multiply = || gemm(&q, 1.0, &left, &right, 0.0, &mut c.grid_mut([rows, columns]));
    if cublas && multiply()?.name() != "gemm (cuBLAS)" {
        return Err("cuBLAS is not used".into());
    }
    let samples = launches(&q, multiply)?;
    verified(samples, is_product(&c, [&a, &b], columns)?)
}
