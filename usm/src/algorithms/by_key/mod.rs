//! Scans and reductions of each run of equal keys.

mod kernels;

use kernels::{TileArgs, reduce_runs, scan_runs};

use super::look_back::Sweep;
use super::reduce::same;
use super::scan::{init_of, no_init};
use super::shape::{Shape, Tiling};
use super::slots::COUNT_SIZE;
use super::{Scalar, expect_equal, run, submit, temporary};
use crate::{
    Closure, CommandGroup, Data, Input, Int, Number, Output, QueueOrGroup, Result, closure, local,
};

/// The most elements for each member.
const DEPTH: usize = 21;

/// Reduces the values of each run of consecutive equal keys, and returns the number of runs.
///
/// For run number `i`, `run_keys[i]` gets the run's first key, and `totals[i]` gets its values
/// combined by `op`. Beyond the last run, both outputs keep their values. `op` has to be
/// associative, but it need not be commutative. To get one total for each distinct key, call
/// [`sort_pairs`](super::sort_pairs) first.
///
/// ```
/// use usm::algorithms::reduce_by_key;
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let shops = DeviceArray::from_slice(&q, b"aabbba")?;
/// let sales = DeviceArray::from_slice(&q, &[1, 2, 3, 4, 5, 6])?;
/// let (mut names, mut totals) = (DeviceArray::zeroed(&q, 3)?, DeviceArray::zeroed(&q, 3)?);
/// let runs = reduce_by_key(&q, &shops, &sales, &mut names, &mut totals, closure!(|a, b| a + b))?;
/// assert_eq!((runs.get()?, &names.to_vec()?[..], totals.to_vec()?), (3, &b"aba"[..], vec![3, 12, 6]));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `keys` and `values` differ in length, or if `run_keys` and `totals`
/// do. [The errors that every algorithm has](crate::algorithms#errors) apply too.
///
/// Whatever reads the result gets `KernelFault` if there are more runs than the outputs have room
/// for.
pub fn reduce_by_key<K: Data + PartialEq, T: Data>(
    on: &impl QueueOrGroup,
    keys: &(impl Input<K> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    run_keys: &mut (impl Output<K> + ?Sized),
    totals: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Scalar<usize>> {
    expect_equal("reduce_by_key", ("keys", keys.len()), ("values", values.len()))?;
    expect_equal("reduce_by_key", ("run_keys", run_keys.len()), ("totals", totals.len()))?;
    let list = |group: &mut _| reduce(group, (keys, values), (run_keys, totals), same(), op);
    submit(on, "reduce_by_key", list).map(|(_, count)| count)
}

/// Finds the runs of consecutive equal elements, and returns how many there are.
///
/// For run number `i`, `run_keys[i]` gets the run's first element, and `lengths[i]` gets its
/// length. Beyond the last run, both outputs keep their values.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let input = DeviceArray::from_slice(&q, b"aabbba")?;
/// let (mut letters, mut lengths) = (DeviceArray::zeroed(&q, 3)?, DeviceArray::<u32>::zeroed(&q, 3)?);
/// let runs = usm::algorithms::run_length_encode(&q, &input, &mut letters, &mut lengths)?;
/// assert_eq!((runs.get()?, &letters.to_vec()?[..], lengths.to_vec()?), (3, &b"aba"[..], vec![2, 3, 1]));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `run_keys` and `lengths` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
///
/// Whatever reads the result gets `KernelFault` if there are more runs than the outputs have room
/// for, or if a run is too long for the type of `lengths`.
pub fn run_length_encode<K: Data + PartialEq, C: Int>(
    on: &impl QueueOrGroup,
    input: &(impl Input<K> + ?Sized),
    run_keys: &mut (impl Output<K> + ?Sized),
    lengths: &mut (impl Output<C> + ?Sized),
) -> Result<Scalar<usize>> {
    expect_equal("run_length_encode", ("run_keys", run_keys.len()), ("lengths", lengths.len()))?;
    let op = add_lengths(input.len());
    let list = |group: &mut _| reduce(group, (input, input), (run_keys, lengths), one(), op);
    submit(on, "run_length_encode", list).map(|(_, count)| count)
}

fn one<K: Data, C: Int>() -> impl Closure<(K,), Output = C> {
    closure!(|_: K| C::ONE)
}

/// The `min` leaves no check in a launch whose whole input is short enough.
fn add_lengths<C: Int>(len: usize) -> impl Closure<(C, C), Output = C> {
    closure!(|a: C, b: C| {
        let sum = usize::cast(a).wrapping_add(usize::cast(b));
        assert!(sum.min(len) <= usize::cast(C::MAX), "a run is too long for the type of `lengths`");
        C::cast(sum)
    })
}

/// Computes running totals of `values` as [`inclusive_scan`](super::inclusive_scan) does, but
/// starts afresh at each run of consecutive equal keys.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let keys = DeviceArray::from_slice(&q, b"aabbba")?;
/// let values = DeviceArray::from_slice(&q, &[1, 2, 3, 4, 5, 6])?;
/// let mut totals = DeviceArray::zeroed(&q, 6)?;
/// usm::algorithms::inclusive_scan_by_key(&q, &keys, &values, &mut totals, closure!(|a, b| a + b))?;
/// assert_eq!(totals.to_vec()?, [1, 3, 3, 7, 12, 6]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` unless `keys`, `values` and `output` have the same length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn inclusive_scan_by_key<K: Data + PartialEq, T: Data, Q: QueueOrGroup>(
    on: &Q,
    keys: &(impl Input<K> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    scan(on, "inclusive_scan_by_key", (keys, values), output, no_init(), op)
}

/// Computes running totals of `values` as [`exclusive_scan`](super::exclusive_scan) does, but
/// starts again from `init` at each run of consecutive equal keys.
///
/// # Errors
///
/// Returns `InvalidArgument` unless `keys`, `values` and `output` have the same length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn exclusive_scan_by_key<K: Data + PartialEq, T: Data, Q: QueueOrGroup>(
    on: &Q,
    keys: &(impl Input<K> + ?Sized),
    values: &(impl Input<T> + ?Sized),
    output: &mut (impl Output<T> + ?Sized),
    init: T,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    scan(on, "exclusive_scan_by_key", (keys, values), output, init_of(init), op)
}

/// Each element of a tile has a value, a flag, and `more` bytes.
fn sweep<T>(group: &CommandGroup, len: usize, more: usize) -> Sweep {
    let [size, member] = [COUNT_SIZE, size_of::<usize>()].map(|count| count + size_of::<T>());
    let tiling = Tiling { element: size_of::<T>() + 1 + more, member, depth: DEPTH };
    Sweep { shape: Shape::tiled(&group.queue, tiling), len, size, is_in_place: false }
}

fn tile<'a, T: Data>(sweep: &Sweep) -> TileArgs<'a, T> {
    let (span, slots) = (sweep.shape.span, sweep.slots());
    TileArgs { values: local(span), heads: local(span), counts: local(slots), totals: local(slots) }
}

fn scan<K: Data + PartialEq, T: Data, Q: QueueOrGroup>(
    on: &Q,
    name: &'static str,
    (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<T> + ?Sized)),
    output: &mut (impl Output<T> + ?Sized),
    init: impl Closure<(bool,), Output = Option<T>>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Q::Submitted> {
    expect_equal(name, ("keys", keys.len()), ("values", values.len()))?;
    expect_equal(name, ("values", values.len()), ("output", output.len()))?;
    run(on, name, |group| {
        let sweep = sweep::<T>(group, keys.len(), 0);
        sweep.run(group, &mut |group, range, launch| {
            let tree = launch.tree();
            let call = scan_runs(keys, values, init, op, tree, tile(&sweep), output);
            group.launch(range, call.replacing(&["output"]))
        })
    })
}

/// Combines what `term` makes of each value.
fn reduce<K: Data + PartialEq, V: Data, T: Data>(
    group: &mut CommandGroup,
    (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
    (run_keys, totals): (&mut (impl Output<K> + ?Sized), &mut (impl Output<T> + ?Sized)),
    term: impl Closure<(V,), Output = T>,
    op: impl Closure<(T, T), Output = T>,
) -> Result<Scalar<usize>> {
    let (sweep, mut count) =
        (sweep::<T>(group, keys.len(), size_of::<u16>()), temporary(group, 1)?);
    sweep.run(group, &mut |group, range, launch| {
        let tree = launch.tree();
        let (tile, order) = (tile(&sweep), local(sweep.shape.span));
        let call =
            reduce_runs(keys, values, term, op, tree, tile, order, run_keys, totals, &mut count);
        group.launch(range, call.replacing(&["count"]))
    })?;
    Ok(Scalar(count))
}
