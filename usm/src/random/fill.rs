//! Filling an array with what a loop over one generator would draw.
//!
//! Every number takes a fixed count of words, so each work-item can skip to its own. It draws a few
//! blocks, each of which for 32-bit numbers is one store of 16 bytes.

use std::ops::Range;

use usm_runtime::Because;

use super::Rng;
use super::rng::words_of;
use crate::algorithms::run;
use crate::{
    Cell, Closure, ErrorKind, Float, Int, Item, Number, Output, QueueOrGroup, Result, closure,
    function, kernel,
};

/// The blocks of a work-item. With only one, a GPU would spend more time starting work-groups than drawing.
const BLOCKS: usize = 8;

/// Fills an array with uniform floats from 0 up to, but not including, 1.
///
/// The elements are those that a loop over [`rng.uniform()`](Rng::uniform) would draw, and `rng`
/// moves on as far as that loop would take it. The device computes them, and the call returns
/// without waiting. In a recording, every replay writes the same numbers.
///
/// ```
/// use usm::prelude::*;
/// use usm::random::{Rng, fill_uniform};
///
/// let q = Queue::new(&Device::best()?)?;
/// let (mut rng, mut on_the_host) = (Rng::new(7, 0), Rng::new(7, 0));
/// let mut x = DeviceArray::<f32>::zeroed(&q, 5)?;
/// fill_uniform(&q, &mut rng, &mut x)?;
/// assert_eq!(x.to_vec()?, [(); 5].map(|()| on_the_host.uniform::<f32>()));
/// assert_eq!(rng.word(), on_the_host.word());
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors), and then leaves
/// `rng` as it was.
pub fn fill_uniform<T: Float, Q: QueueOrGroup>(
    on: &Q,
    rng: &mut Rng,
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    fill(on, "fill_uniform", rng, output.len(), output, two_uniform())
}

/// Fills an array with normal floats of mean 0 and standard deviation 1.
///
/// It works as [`fill_uniform`] does, and takes each two elements from
/// [`rng.normal_pair()`](Rng::normal_pair). If the length is odd, the second number of the last
/// pair is drawn and discarded.
///
/// ```
/// use usm::prelude::*;
/// use usm::random::{Rng, fill_normal};
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut x = DeviceArray::<f32>::zeroed(&q, 10_000)?;
/// fill_normal(&q, &mut Rng::new(7, 0), &mut x)?;
/// let variance = usm::algorithms::dot(&q, &x, &x)?.get()? / 10_000.0;
/// assert!((variance - 1.0).abs() < 0.05);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors), and then leaves
/// `rng` as it was.
pub fn fill_normal<T: Float, Q: QueueOrGroup>(
    on: &Q,
    rng: &mut Rng,
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    fill(on, "fill_normal", rng, output.len().next_multiple_of(2), output, two_normal())
}

/// Fills an array with integers, of which every value of the type is equally likely.
///
/// It works as [`fill_uniform`] does, and takes each element from [`rng.bits()`](Rng::bits).
///
/// ```
/// use usm::prelude::*;
/// use usm::random::{Rng, fill_bits, philox};
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut words = DeviceArray::<u32>::zeroed(&q, 4)?;
/// fill_bits(&q, &mut Rng::new(7, 3), &mut words)?;
/// assert_eq!(words.to_vec()?, philox([0, 0, 3, 0], [7, 0]));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors), and then leaves
/// `rng` as it was.
pub fn fill_bits<T: Int, Q: QueueOrGroup>(
    on: &Q,
    rng: &mut Rng,
    output: &mut (impl Output<T> + ?Sized),
) -> Result<Q::Submitted> {
    fill(on, "fill_bits", rng, output.len(), output, two_of_any_bits())
}

/// Fills an array with integers, of which every value in `range` is equally likely.
///
/// It works as [`fill_uniform`] does, and takes each element from [`rng.range(range)`](Rng::range).
///
/// ```
/// use usm::prelude::*;
/// use usm::random::{Rng, fill_range};
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut steps = DeviceArray::<i8>::zeroed(&q, 100)?;
/// fill_range(&q, &mut Rng::new(7, 0), &mut steps, -1..2)?;
/// assert!(steps.to_vec()?.iter().all(|step| step.abs() <= 1));
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if the range is empty.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too. After an error, `rng`
/// is as it was.
pub fn fill_range<T: Int, Q: QueueOrGroup>(
    on: &Q,
    rng: &mut Rng,
    output: &mut (impl Output<T> + ?Sized),
    range: Range<T>,
) -> Result<Q::Submitted> {
    if range.is_empty() {
        return Err(ErrorKind::InvalidArgument.because(format!(
            "cannot run `fill_range`: the range {range:?} is empty; make its end the greater"
        )));
    }
    fill(on, "fill_range", rng, output.len(), output, two_between(range.start, range.end))
}

// A closure's type has the generic parameters of the function around it. These keep the types of
// the array and of the queue out of that, so that all kinds share a kernel.

fn two_uniform<T: Float>() -> impl Closure<(Rng,), Output = [T; 2]> {
    closure!(|mut rng: Rng| [rng.uniform::<T>(), rng.uniform::<T>()])
}

fn two_normal<T: Float>() -> impl Closure<(Rng,), Output = [T; 2]> {
    closure!(|mut rng: Rng| rng.normal_pair::<T>())
}

fn two_of_any_bits<T: Int>() -> impl Closure<(Rng,), Output = [T; 2]> {
    closure!(|mut rng: Rng| [rng.bits::<T>(), rng.bits::<T>()])
}

fn two_between<T: Int>(start: T, end: T) -> impl Closure<(Rng,), Output = [T; 2]> {
    closure!(|mut rng: Rng| [rng.range(start..end), rng.range(start..end)])
}

/// Fills `output` with the pairs that `two` draws. If that is submitted, `rng` skips `drawn` numbers.
fn fill<T: Number, Q: QueueOrGroup>(
    on: &Q,
    name: &'static str,
    rng: &mut Rng,
    drawn: usize,
    output: &mut (impl Output<T> + ?Sized),
    two: impl Closure<(Rng,), Output = [T; 2]>,
) -> Result<Q::Submitted> {
    let blocks = output.len().div_ceil(in_a_block::<T>());
    let submitted = run(on, name, |group| {
        let items = blocks.div_ceil(BLOCKS);
        group.launch(items, draw_blocks(*rng, two, items, output).replacing(&["output"]))
    })?;
    rng.skip(drawn as u64 * words_of::<T>());
    Ok(submitted)
}

#[function]
fn in_a_block<T: Number>() -> usize {
    if size_of::<T>() > 4 { 2 } else { 4 }
}

#[kernel]
fn draw_blocks<T: Number, F>(item: Item, start: Rng, two: F, items: usize, output: &[Cell<T>])
where
    F: Closure<(Rng,), Output = [T; 2]>,
{
    for nth in 0..BLOCKS {
        let block = nth * items + item.id()[0];
        if block * in_a_block::<T>() < output.len() {
            draw_block(start, two, block, output);
        }
    }
}

#[function]
fn draw_block<T: Number, F>(mut rng: Rng, two: F, block: usize, output: &[Cell<T>])
where
    F: Closure<(Rng,), Output = [T; 2]>,
{
    let count = in_a_block::<T>();
    rng.prepare_four(block as u64);
    let [a, b] = two.call((rng,));
    let mut numbers = [a, b, a, b];
    if count == 4 {
        rng.word();
        rng.word();
        [numbers[2], numbers[3]] = two.call((rng,));
    }
    // A whole block needs no test between its stores, so they are joined.
    let rest = &output[block * count..];
    if rest.len() >= count {
        (0..count).for_each(|i| rest[i].set(numbers[i]));
    } else {
        (0..count - 1).filter(|&i| i < rest.len()).for_each(|i| rest[i].set(numbers[i]));
    }
}
