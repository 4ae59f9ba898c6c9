//! The product of two matrices: its checks, and who computes it.

mod kernels;
mod share;
mod tiling;

use kernels::Problem;
use usm_runtime::driver::library::Product;

use super::element::{Element, ProductIn, Real, blend};
use super::layout::Layout;
use super::matrix::{Part, PartMut};
use super::{Matrix, MatrixMut, mismatch};
use crate::{Cell, CommandGroup, Item, Number, QueueOrGroup, Result, kernel};

/// Multiplies two matrices: `c = alpha * a * b + beta * c`.
///
/// Each argument may also be [a batch](Matrix) of matrices. If `c` is a batch and a factor is a
/// single matrix, that factor is used for every product. Factors of `f16` or `bf16` are summed in
/// `f32` and rounded once, and their `c` may hold `f32`.
///
/// The product is computed by cuBLAS on CUDA, if that library can be loaded, and for `f32` and
/// `f64` by the crate `matrixmultiply` on the host. The command's name then says so, as in
/// `gemm (cuBLAS)`. Otherwise, or if the queue
/// [has libraries turned off](crate::QueueBuilder::libraries), a kernel of `usm`'s computes it.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let points = DeviceArray::from_slice(&q, &[1.0, 2.0, 3.0, 4.0].map(f16::from_f32))?;
/// let turn = DeviceArray::from_slice(&q, &[0.0, 1.0, -1.0, 0.0].map(f16::from_f32))?;
/// let mut turned = DeviceArray::<f32>::zeroed(&q, 4)?;
/// // Two matrices of one row each, times the same matrix.
/// let (a, c) = (points.grid([2, 1, 2]), &mut turned.grid_mut([2, 1, 2]));
/// usm::blas::gemm(&q, 1.0, &a, &turn.grid([2, 2]), 0.0, c)?;
/// assert_eq!(turned.to_vec()?, [-2.0, 1.0, -4.0, 3.0]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` in these cases:
///
/// - The shape given to `grid` or `grid_mut` does not have as many elements as its array.
/// - `a` does not have as many columns as `b` has rows.
/// - `c` does not have the rows of `a` and the columns of `b`.
/// - A factor is neither a single matrix nor a batch as long as `c`.
///
/// [The errors that every function here has](crate::blas#errors) apply too.
pub fn gemm<Q: QueueOrGroup, T: Element + ProductIn<C>, C: Element<Sum = T::Sum>>(
    on: &Q,
    alpha: T::Sum,
    a: &(impl Matrix<T> + ?Sized),
    b: &(impl Matrix<T> + ?Sized),
    beta: T::Sum,
    c: &mut (impl MatrixMut<C> + ?Sized),
) -> Result<Q::Submitted> {
    let (a, b) = (a.__view().checked("gemm", "a")?, b.__view().checked("gemm", "b")?);
    let c = PartMut::of(c, "gemm", "c")?;
    check_shapes(a.layout, b.layout, c.part().layout)?;
    let (a, b) = (a.repeated(c.part().layout.shape[0]), b.repeated(c.part().layout.shape[0]));

    let mut group = CommandGroup::new(on.__queue());
    let name = match c.part().layout.is_by_rows() {
        true => list(&mut group, alpha, a, b, beta, c),
        false => list(&mut group, alpha, b.transposed(), a.transposed(), beta, c.transposed()),
    }?;
    on.__accept(group, name)
}

fn check_shapes(a: Layout, b: Layout, c: Layout) -> Result<()> {
    let ([in_a, rows, depth], [in_b, other_depth, columns]) = (a.shape, b.shape);
    let problem = if depth != other_depth {
        "`a` needs as many columns as `b` has rows".into()
    } else if [rows, columns] != c.shape[1..] {
        format!("their product is {:?}, but `c` is {c}", [rows, columns])
    } else if [in_a, in_b].iter().any(|count| ![1, c.shape[0]].contains(count)) {
        format!("each has to be one matrix, or as many as `c`, which is {c}")
    } else {
        return Ok(());
    };
    Err(mismatch("gemm", format!("`a` is {a} and `b` is {b}; {problem}")))
}

/// Lists the product into a `c` that is stored by rows, and returns the name of its command.
fn list<T: Element, C: Element<Sum = T::Sum>>(
    group: &mut CommandGroup,
    alpha: T::Sum,
    a: Part<'_, T>,
    b: Part<'_, T>,
    beta: T::Sum,
    mut c: PartMut<'_, C>,
) -> Result<&'static str> {
    let layout = c.part().layout;
    let ([count, rows, columns], depth) = (layout.shape, a.layout.shape[2]);
    let replaces = beta == Number::ZERO && layout.len() == layout.span();

    if layout.len() == 0 || depth == 0 || alpha == Number::ZERO {
        return group.launch(layout.shape, scale_matrix(beta, layout, &mut c)).map(|()| "gemm");
    }
    let product = Product {
        count,
        rows,
        columns,
        depth,
        steps: [a.layout.steps, b.layout.steps, layout.steps],
        factors: T::FORMAT,
        result: C::FORMAT,
        alpha: f64::cast(alpha),
        beta: f64::cast(beta),
    };
    let views = [a.view, b.view, c.part().view];
    #[expect(unsafe_code, reason = "a library checks no bounds")]
    // SAFETY: `check_shapes` has passed, and no size is zero. A `Part` spans its layout, which has
    // the steps that a product needs. `c` is stored by rows, and borrowed exclusively.
    if let Some(name) = unsafe { group.inner.get_mut().multiply(product, views, replaces) }? {
        return Ok(name);
    }
    let problem = Problem { alpha, beta, a: a.layout, b: b.layout.transposed(), c: layout };
    tiling::launch(group, problem, [&a, &b], &mut c, replaces).map(|()| "gemm")
}

#[kernel]
fn scale_matrix<C: Element<Sum = S>, S: Real>(
    item: Item<3>,
    beta: S,
    layout: Layout,
    c: &[Cell<C>],
) {
    let [matrix, row, column] = item.id();
    let own = &c[layout.index(matrix, row, column)];
    own.set(C::rounded(blend(Number::ZERO, beta, || own.get().widened())));
}
