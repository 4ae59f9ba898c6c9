//! A radix sort, a byte at a time from the least. Each such *digit* has a pass, which moves the keys
//! between the array and a temporary, and keeps the order of those with the same digit.

mod rank;
mod serial;
mod small;
mod sweep;

use super::{Manner, expect_equal, gather, nothing, run, temporary};
use crate::{
    CommandGroup, Data, Input, Item, Number, Output, QueueOrGroup, Result, function, kernel,
};

const DIGITS: usize = 256;

/// The most bytes of a key and a value that go through local memory. A larger value stays where it is,
/// while its index is sorted.
const PAIR: usize = 32;

/// A tile is short if long ones would not give each multiprocessor this many.
const TILES: usize = 2;

/// Sorts numbers in ascending order, with a radix sort.
///
/// Floats are ordered as by [`f32::total_cmp`]. So -0 comes before 0, a negative NaN goes to the
/// start, and a positive NaN to the end. It takes a temporary array as large as `keys`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut keys = DeviceArray::from_slice(&q, &[3, -1, 2, -8])?;
/// usm::algorithms::sort(&q, &mut keys)?;
/// assert_eq!(keys.to_vec()?, [-8, -1, 2, 3]);
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Fails only with [the errors that every algorithm has](crate::algorithms#errors).
pub fn sort<K: Number, Q: QueueOrGroup>(
    on: &Q,
    keys: &mut (impl Output<K> + ?Sized),
) -> Result<Q::Submitted> {
    run(on, "sort", |group| sort_all::<K, u8, false>(group, keys, &mut nothing(on)?))
}

/// Sorts `keys` as [`sort`] does, and moves each element of `values` along with its key.
///
/// The sort is stable: values with equal keys keep their order. It takes temporary arrays as large
/// as `keys` and `values`.
///
/// ```
/// use usm::prelude::*;
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut depths = DeviceArray::from_slice(&q, &[2.5f32, -1.0, 2.5, 0.0])?;
/// let mut names = DeviceArray::from_slice(&q, b"abcd")?;
/// usm::algorithms::sort_pairs(&q, &mut depths, &mut names)?;
/// assert_eq!(names.to_vec()?, b"bdac");
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if `keys` and `values` differ in length.
/// [The errors that every algorithm has](crate::algorithms#errors) apply too.
pub fn sort_pairs<K: Number, V: Data, Q: QueueOrGroup>(
    on: &Q,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<Q::Submitted> {
    expect_equal("sort_pairs", ("keys", keys.len()), ("values", values.len()))?;
    run(on, "sort_pairs", |group| {
        let is_serial = group.queue.manner == Manner::Serial || u32::try_from(keys.len()).is_err();
        if const { size_of::<K>() + size_of::<V>() <= PAIR } {
            sort_all::<K, V, true>(group, keys, values)
        } else if is_serial {
            serial::sort::<K, V, true>(group, keys, values)
        } else {
            let mut places = temporary(group, keys.len())?;
            group.launch(keys.len(), number::<u32>(&mut places))?;
            sort_all::<K, u32, true>(group, keys, &mut places)?;
            let mut sorted = temporary(group, keys.len())?;
            gather(group, values, &places, &mut sorted)?;
            group.copy(&sorted, values)
        }
    })
}

#[kernel]
fn number<I: Number>(item: Item, place: &mut I) {
    *place = I::cast(item.id()[0]);
}

/// The byte of a key's rank with this number, from the least.
#[function]
fn digit<K: Number>(key: K, pass: u32) -> u8 {
    match size_of::<K>() <= 4 {
        true => (key.__rank() as u32 >> (8 * pass)) as u8,
        false => (key.__rank() >> (8 * pass)) as u8,
    }
}

/// Chooses how many pairs a member has in a long tile and in a short one. A long one has about 32 KiB.
fn sort_all<K: Number, V: Data, const PAIRS: bool>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    if const { rank::pair_size::<K, V, PAIRS>() <= 4 } {
        sort_tiled::<K, V, PAIRS, 32, 8>(group, keys, values)
    } else if const { rank::pair_size::<K, V, PAIRS>() <= 10 } {
        sort_tiled::<K, V, PAIRS, 14, 4>(group, keys, values)
    } else if const { rank::pair_size::<K, V, PAIRS>() <= 18 } {
        sort_tiled::<K, V, PAIRS, 8, 4>(group, keys, values)
    } else {
        sort_tiled::<K, V, PAIRS, 4, 4>(group, keys, values)
    }
}

fn sort_tiled<K: Number, V: Data, const PAIRS: bool, const LONG: usize, const SHORT: usize>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let (len, device) = (keys.len(), group.queue.device());
    let fits = |depth| rank::fits(device, depth * rank::pair_size::<K, V, PAIRS>());
    if group.queue.manner == Manner::Serial || !fits(SHORT) {
        serial::sort::<K, V, PAIRS>(group, keys, values)
    } else if len <= DIGITS * SHORT {
        small::sort::<K, V, PAIRS, SHORT>(group, keys, values)
    } else if len <= DIGITS * LONG && fits(LONG) {
        small::sort::<K, V, PAIRS, LONG>(group, keys, values)
    } else if len >= DIGITS * LONG * TILES * device.compute_units() && fits(LONG) {
        sweep::sort::<K, V, PAIRS, LONG>(group, keys, values)
    } else {
        sweep::sort::<K, V, PAIRS, SHORT>(group, keys, values)
    }
}

/// One pass of a sort, from some arrays to others.
trait Pass<K: Data, V: Data> {
    fn run(
        &mut self,
        group: &mut CommandGroup,
        pass: u32,
        from: (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
        to: (&mut (impl Output<K> + ?Sized), &mut (impl Output<V> + ?Sized)),
    ) -> Result<()>;
}

/// Goes to the temporaries and back, until every byte has had its pass.
fn passes<K: Number, V: Data>(
    group: &mut CommandGroup,
    mut each: impl Pass<K, V>,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let (mut other_keys, mut other_values) =
        (temporary(group, keys.len())?, temporary(group, values.len())?);
    for pass in (0..size_of::<K>() as u32).step_by(2) {
        each.run(group, pass, (&*keys, &*values), (&mut other_keys, &mut other_values))?;
        if size_of::<K>() == 1 {
            group.copy(&other_keys, keys)?;
            return group.copy(&other_values, values);
        }
        each.run(group, pass + 1, (&other_keys, &other_values), (&mut *keys, &mut *values))?;
    }
    Ok(())
}
