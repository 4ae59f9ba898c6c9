//! The product of a sparse matrix and a vector.

use std::fmt;

use super::element::{Real, blend};
use super::gemv::{NEIGHBOURS, add_rows, check_vectors, scale_output};
use super::layout::Layout;
use super::{Matrix, mismatch};
use crate::algorithms::run;
use crate::{
    Data, DeviceArray, DeviceKind, Input, Int, Item, Number, Output, QueueOrGroup, Reshape, Result,
    function, kernel,
};

/// On a GPU, a row of the mean length is dealt into shares of about so many entries.
const SHARE: usize = 8;

/// A sparse matrix in the format of compressed sparse rows (CSR). [`spmv`] has an example.
///
/// The entries of row `r` are those at `starts[r]..starts[r + 1]` in `columns` and `values`.
/// Indices count from zero, and may be of any integer type.
pub struct Csr<'a, T: Data, I: Int> {
    /// The number of rows, and the number of columns.
    pub shape: [usize; 2],
    /// The index of each row's first entry, and then the index at which the last row ends.
    pub starts: &'a dyn Input<I>,
    /// The column of each entry. Within a row, the columns may come in any order, and may repeat.
    pub columns: &'a dyn Input<I>,
    /// The value of each entry.
    pub values: &'a dyn Input<T>,
}

impl<T: Data, I: Int> fmt::Debug for Csr<'_, T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, entries) = (&self.shape, &self.values.len());
        f.debug_struct("Csr")
            .field("shape", shape)
            .field("entries", entries)
            .finish_non_exhaustive()
    }
}

/// Multiplies a sparse matrix by a vector: `y = alpha * a * x + beta * y`.
///
/// Every row gets the same number of work-items, so a few very long rows among short ones are slow.
///
/// ```
/// use usm::blas::{Csr, spmv};
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// // The rows are [1, 0, 2] and [0, 3, 0].
/// let a = Csr {
///     shape: [2, 3],
///     starts: &DeviceArray::from_slice(&q, &[0u32, 2, 3])?,
///     columns: &DeviceArray::from_slice(&q, &[0, 2, 1])?,
///     values: &DeviceArray::from_slice(&q, &[1.0f32, 2.0, 3.0])?,
/// };
/// let (x, mut y) = (DeviceArray::from_slice(&q, &[1.0, 10.0, 100.0])?, DeviceArray::zeroed(&q, 2)?);
/// spmv(&q, 1.0, &a, &x, 0.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [201.0, 30.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` unless `x` has an element for each column of `a`, `y` has one for each
/// row, `a.starts` has one more than there are rows, and `a.columns` is as long as `a.values`.
/// [The errors that every function here has](crate::blas#errors) apply too.
///
/// Whatever reads `y` gets [`KernelFault`](crate::ErrorKind::KernelFault) if a column is out of
/// bounds, or if a row ends before its start or after the last entry.
pub fn spmv<Q: QueueOrGroup, T: Real, I: Int>(
    on: &Q,
    alpha: T,
    a: &Csr<'_, T, I>,
    x: &(impl Input<T> + ?Sized),
    beta: T,
    y: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    let &Csr { shape: [rows, width], starts, columns, values } = a;
    check_vectors("spmv", Layout::dense([1, rows, width]), x.len(), y.len())?;
    if starts.len() != rows + 1 {
        let problem = format!(
            "`a` is {:?} and its `starts` is [{}]; that needs one more element than there are rows",
            a.shape,
            starts.len()
        );
        return Err(mismatch("spmv", problem));
    } else if columns.len() != values.len() {
        let problem = format!(
            "`columns` is [{}] and `values` is [{}]; they have to be as long",
            columns.len(),
            values.len()
        );
        return Err(mismatch("spmv", problem));
    }

    run(on, "spmv", |group| {
        if alpha == T::ZERO || rows == 0 {
            return scale_output(group, beta, y);
        }
        let is_gpu = group.queue.device().kind() == DeviceKind::Gpu;
        let shares = if is_gpu {
            (values.len() / rows / SHARE).next_power_of_two().min(NEIGHBOURS)
        } else {
            1
        };
        if shares == 1 {
            return group.launch(rows, sparse_rows([alpha, beta], starts, columns, values, x, y));
        }
        let mut sums = DeviceArray::zeroed(&group.queue, rows * shares)?;
        group.launch(
            [rows, shares],
            shares_of_sparse_rows(shares, starts, columns, values, x, &mut sums),
        )?;
        add_rows(group, alpha, sums.grid([rows, shares]).__view().checked("spmv", "sums")?, beta, y)
    })
}

/// The sum over every `shares`th entry of a row, from `first`.
#[function]
#[inline]
fn share<T: Real, I: Int>(
    (starts, columns, values): (&[I], &[I], &[T]),
    x: &[T],
    row: usize,
    first: usize,
    shares: usize,
) -> T {
    let (start, end) = (usize::cast(starts[row]), usize::cast(starts[row + 1]));
    let (columns, values, mut sum) = (&columns[start..end], &values[start..end], T::ZERO);
    for entry in (first..end - start).step_by(shares) {
        sum += values[entry] * x[usize::cast(columns[entry])];
    }
    sum
}

#[kernel(fp_contract)]
fn sparse_rows<T: Real, I: Int>(
    item: Item,
    scalars: [T; 2],
    starts: &[I],
    columns: &[I],
    values: &[T],
    x: &[T],
    y: &mut T,
) {
    let [alpha, beta] = scalars;
    *y = blend(alpha * share((starts, columns, values), x, item.id()[0], 0, 1), beta, || *y);
}

#[kernel(fp_contract)]
fn shares_of_sparse_rows<T: Real, I: Int>(
    item: Item<2>,
    shares: usize,
    starts: &[I],
    columns: &[I],
    values: &[T],
    x: &[T],
    sum: &mut T,
) {
    let [row, first] = item.id();
    *sum = share((starts, columns, values), x, row, first, shares);
}
