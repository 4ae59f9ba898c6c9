//! A radix sort, a byte at a time from the least.
//!
//! Each pass counts the digits in each work-group's span. A scan of those counts, digit by digit,
//! says where each group's keys of each digit go, and a last launch puts them there.

mod count;
mod place;
mod tile;

use count::count_digits;
use place::{PassArgs, place_alone, place_tiles};

use super::scan::scan;
use super::shape::{DEPTH, Shape, WIDTH};
use super::sum::add;
use super::{expect_equal, submit, temporary};
use crate::{
    CommandGroup, Data, Device, DeviceArray, Input, Number, Output, QueueOrGroup, Result, local,
};

const DIGITS: usize = 256;

/// How many times a work-group's local memory its members' values may take together.
const VALUES_TO_LOCAL: usize = 4;

const OUTPUTS: &[&str] = &["keys_out", "values_out"];

/// The most tiles in a span. With more, there are fewer counts to scan.
const TILES: usize = 16;

/// A span grows beyond one tile only while each multiprocessor still gets this many spans.
const SPANS: usize = 16;

/// The keys in the span of a work-group of one.
const ALONE: usize = 1 << 15;

/// Sorts numbers in ascending order; floats as by `total_cmp`, so that -0 comes before 0 and each
/// NaN goes to the end that its sign says. It takes a temporary array as large as `keys`.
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
pub fn sort<K: Number, Q: QueueOrGroup>(
    on: &Q,
    keys: &mut (impl Output<K> + ?Sized),
) -> Result<Q::Submitted> {
    let list = |group: &mut _| {
        passes::<K, u8, false>(group, keys, &mut DeviceArray::zeroed(on.__queue(), 0)?)
    };
    submit(on, "sort", list).map(|(event, ())| event)
}

/// As [`sort`], and moves each of `values` with its key. Those with equal keys keep their order.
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
pub fn sort_pairs<K: Number, V: Data, Q: QueueOrGroup>(
    on: &Q,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<Q::Submitted> {
    expect_equal("sort_pairs", ("keys", keys.len()), ("values", values.len()))?;
    submit(on, "sort_pairs", |group| passes::<K, V, true>(group, keys, values))
        .map(|(event, ())| event)
}

/// Goes to the temporaries and back, until every byte has had its pass.
fn passes<K: Number, V: Data, const PAIRS: bool>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let shape =
        shape::<V>(group.queue.device(), keys.len(), size_of::<K>() + 2 * usize::from(PAIRS));
    let entries = DIGITS * shape.groups(keys.len());
    let tables = &mut [temporary(group, entries)?, temporary(group, entries)?];
    let (mut other_keys, mut other_values) =
        (temporary(group, keys.len())?, temporary(group, values.len())?);
    for shift in (0..8 * size_of::<K>() as u32).step_by(16) {
        let away = (&mut other_keys, &mut other_values);
        pass::<K, V, PAIRS>(group, (shape, shift), tables, (&*keys, &*values), away)?;
        if size_of::<K>() == 1 {
            group.copy(&other_keys, keys)?;
            return group.copy(&other_values, values);
        }
        let back = (&mut *keys, &mut *values);
        pass::<K, V, PAIRS>(group, (shape, shift + 8), tables, (&other_keys, &other_values), back)?;
    }
    Ok(())
}

/// For `len` keys, of which each takes `size` bytes in a tile.
fn shape<V>(device: &Device, len: usize, size: usize) -> Shape {
    let bytes =
        |width: usize| width * (DEPTH * size + 2 * tile::ROW) + DIGITS * (size_of::<usize>() + 2);
    // A member has a few copies of a value on its way, which on a CPU share one stack.
    let bytes = |width| bytes(width).max(width * size_of::<V>() / VALUES_TO_LOCAL);
    let tiles = len / (WIDTH * DEPTH * SPANS * device.compute_units().max(1));
    Shape::new(device, [DEPTH * tiles.clamp(1, TILES), ALONE], &bytes)
}

fn pass<K: Number, V: Data, const PAIRS: bool>(
    group: &mut CommandGroup,
    (shape, shift): (Shape, u32),
    [counts, starts]: &mut [DeviceArray<usize>; 2],
    (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
    (keys_out, values_out): (&mut (impl Output<K> + ?Sized), &mut (impl Output<V> + ?Sized)),
) -> Result<()> {
    let range = shape.range(keys.len());
    group.launch(range, count_digits(keys, shift, shape.span, counts).replacing(&["counts"]))?;
    scan(group, counts, starts, Some(0), add())?;

    let pass = PassArgs { shift, span: shape.span, starts };
    if shape.width == 1 {
        let call = place_alone::<K, V, PAIRS>(pass, keys, values, keys_out, values_out);
        return group.launch(range, call.replacing(OUTPUTS));
    }
    let (tile, table) = (local(DEPTH * shape.width), local(tile::ROW * shape.width));
    let sources = local(if PAIRS { DEPTH * shape.width } else { 0 });
    let call = place_tiles::<K, V, PAIRS>(
        pass,
        keys,
        values,
        keys_out,
        values_out,
        K::__LAST,
        tile,
        sources,
        table,
    );
    group.launch(range, call.replacing(OUTPUTS))
}
