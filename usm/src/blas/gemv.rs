//! The product of a matrix and a vector.
//!
//! A row is dealt out among some work-items, like cards, and each sums its *share*. The sums make a
//! narrower matrix, whose rows are summed in the same way until one work-item can take each.

use super::element::{Real, blend};
use super::layout::Layout;
use super::matrix::Part;
use super::{Matrix, mismatch};
use crate::algorithms::run;
use crate::{
    CommandGroup, Device, DeviceArray, DeviceKind, Input, Item, Output, QueueOrGroup, Reshape,
    Result, function, kernel,
};

/// The fewest terms of a share, and the longest row that one work-item takes in any case.
const SHORTEST: usize = 16;
const WHOLE: usize = 2 * SHORTEST;

/// The work-items that keep a GPU's compute unit busy.
const RESIDENT: usize = 2048;

/// With a multiple of this many shares, a GPU joins all the loads along a row.
pub(super) const NEIGHBOURS: usize = 32;

/// Multiplies a matrix by a vector: `y = alpha * a * x + beta * y`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let a = DeviceArray::from_slice(&q, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let x = DeviceArray::from_slice(&q, &[1.0, 0.0, -1.0])?;
/// let mut y = DeviceArray::from_slice(&q, &[10.0, 20.0])?;
/// usm::blas::gemv(&q, 2.0, &a.grid([2, 3]), &x, 1.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [6.0, 16.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` unless `a` is a single matrix whose shape fits its array, `x` has an
/// element for each of its columns, and `y` has one for each of its rows.
/// [The errors that every function here has](crate::blas#errors) apply too.
pub fn gemv<Q: QueueOrGroup, T: Real>(
    on: &Q,
    alpha: T,
    a: &(impl Matrix<T> + ?Sized),
    x: &(impl Input<T> + ?Sized),
    beta: T,
    y: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    let a = a.__view().checked("gemv", "a")?;
    check_vectors("gemv", a.layout, x.len(), y.len())?;
    run(on, "gemv", |group| match alpha == T::ZERO || a.layout.len() == 0 {
        true => scale_output(group, beta, y),
        false => multiply_rows(group, alpha, a, x, beta, y),
    })
}

/// Checks that one matrix takes a vector of the length `x` to one of the length `y`.
pub(super) fn check_vectors(function: &str, a: Layout, x: usize, y: usize) -> Result<()> {
    let problem = match a.shape {
        shape if shape == [1, y, x] => return Ok(()),
        [1, _, columns] if columns != x => {
            format!("`x` is [{x}]; it needs an element for each column")
        }
        [1, ..] => format!("`y` is [{y}]; it needs an element for each row"),
        _ => "has to be one matrix".into(),
    };
    Err(mismatch(function, format!("`a` is {a} and {problem}")))
}

/// `y = beta * y`, for a product that adds nothing.
pub(super) fn scale_output<T: Real>(
    group: &mut CommandGroup,
    beta: T,
    y: &mut (impl Output<T> + ?Sized),
) -> Result<()> {
    if beta == T::ZERO { group.fill(y, beta) } else { super::scal(group, beta, y) }
}

/// Into how many shares each row is dealt.
fn shares(device: &Device, a: Layout) -> usize {
    let [_, rows, columns] = a.shape;
    let to_fill = |each: usize| (each * device.compute_units()).div_ceil(rows);
    let wanted = match (device.kind(), a.is_by_rows()) {
        _ if columns <= WHOLE => 1,
        (DeviceKind::Gpu, true) => to_fill(RESIDENT).next_multiple_of(NEIGHBOURS),
        (DeviceKind::Gpu, false) => to_fill(RESIDENT),
        // Shares would each read all of a row's cache lines.
        (_, true) => return 1,
        // The next work-item then finds its elements in the cache.
        (_, false) => columns / WHOLE,
    };
    wanted.min(columns / SHORTEST).max(1)
}

/// Lists `y = alpha * a * x + beta * y`, for an `a` that is not empty.
fn multiply_rows<T: Real>(
    group: &mut CommandGroup,
    alpha: T,
    a: Part<'_, T>,
    x: &(impl Input<T> + ?Sized),
    beta: T,
    y: &mut (impl Output<T> + ?Sized),
) -> Result<()> {
    let (rows, shares) = (y.len(), shares(group.queue.device(), a.layout));
    if shares == 1 {
        return group.launch(rows, whole_rows([alpha, beta], a.layout, &a, x, y));
    }
    // Neighbouring work-items take neighbouring elements.
    let range = if a.layout.is_by_rows() { [rows, shares] } else { [shares, rows] };
    let mut sums = DeviceArray::zeroed(&group.queue, rows * shares)?;
    group.launch(range, shares_of_rows(shares, a.layout, &a, x, &mut sums))?;
    let sums = sums.grid(range);
    let sums = sums.__view().checked("gemv", "sums")?;
    add_rows(group, alpha, if a.layout.is_by_rows() { sums } else { sums.transposed() }, beta, y)
}

/// Lists `y = alpha * (the sum of each row) + beta * y`.
pub(super) fn add_rows<T: Real>(
    group: &mut CommandGroup,
    alpha: T,
    sums: Part<'_, T>,
    beta: T,
    y: &mut (impl Output<T> + ?Sized),
) -> Result<()> {
    multiply_rows::<T>(group, alpha, sums, &DeviceArray::zeroed(&group.queue, 0)?, beta, y)
}

/// The sum over every `shares`th column from `first`. An empty `x` stands for all ones.
#[function]
#[inline]
fn share<T: Real>(layout: Layout, a: &[T], x: &[T], row: usize, first: usize, shares: usize) -> T {
    let mut sum = T::ZERO;
    for column in (first..layout.shape[2]).step_by(shares) {
        sum += a[layout.index(0, row, column)] * x.get(column).map_or(T::ONE, |weight| *weight);
    }
    sum
}

#[kernel(fp_contract)]
fn whole_rows<T: Real>(item: Item, scalars: [T; 2], layout: Layout, a: &[T], x: &[T], y: &mut T) {
    let [alpha, beta] = scalars;
    *y = blend(alpha * share(layout, a, x, item.id()[0], 0, 1), beta, || *y);
}

#[kernel(fp_contract)]
fn shares_of_rows<T: Real>(
    item: Item<2>,
    shares: usize,
    layout: Layout,
    a: &[T],
    x: &[T],
    sum: &mut T,
) {
    let [slow, fast] = item.id();
    let (row, first) = if layout.steps[2] == 1 { (slow, fast) } else { (fast, slow) };
    *sum = share(layout, a, x, row, first, shares);
}
