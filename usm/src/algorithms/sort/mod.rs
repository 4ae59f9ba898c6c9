//! A radix sort, a byte at a time from the least.
//!
//! Each pass counts the digits in each work-group's span. A scan of those counts, digit by digit,
//! says where each group's keys of each digit go, and a last launch puts them there.

mod count;
mod place;
mod tile;

use count::count_digits;
use place::{PassArgs, place_alone, place_tiles};

use super::shape::{DEPTH, Shape, WIDTH};
use super::sum::add;
use super::{exclusive_scan, expect_equal};
use crate::{Data, Device, DeviceArray, Event, Input, Number, Output, Queue, Result, local};

const DIGITS: usize = 256;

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
pub fn sort<K: Number>(queue: &Queue, keys: &mut (impl Output<K> + ?Sized)) -> Result<Event> {
    passes::<K, u8, false>(queue, keys, &mut DeviceArray::zeroed(queue, 0)?)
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
pub fn sort_pairs<K: Number, V: Data>(
    queue: &Queue,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<Event> {
    expect_equal("sort_pairs", ("keys", keys.len()), ("values", values.len()))?;
    passes::<K, V, true>(queue, keys, values)
}

/// Goes to the temporaries and back, until every byte has had its pass.
fn passes<K: Number, V: Data, const PAIRS: bool>(
    queue: &Queue,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<Event> {
    let mut other_keys = DeviceArray::zeroed(queue, keys.len())?;
    let mut other_values = DeviceArray::zeroed(queue, values.len())?;
    let mut shift = 0;
    loop {
        pass::<K, V, PAIRS>(
            queue,
            shift,
            (&*keys, &*values),
            (&mut other_keys, &mut other_values),
        )?;
        if size_of::<K>() == 1 {
            return queue.group(|group| {
                group.copy(&other_keys, keys)?;
                group.copy(&other_values, values)
            });
        }
        let back = (&mut *keys, &mut *values);
        let event = pass::<K, V, PAIRS>(queue, shift + 8, (&other_keys, &other_values), back)?;
        shift += 16;
        if shift as usize == 8 * size_of::<K>() {
            return Ok(event);
        }
    }
}

/// For `len` keys, of which each takes `size` bytes in a tile.
fn shape(device: &Device, len: usize, size: usize) -> Shape {
    let bytes = |width| width * (DEPTH * size + 2 * tile::ROW) + DIGITS * (size_of::<usize>() + 2);
    let tiles = len / (WIDTH * DEPTH * SPANS * device.compute_units().max(1));
    Shape::new(device, [DEPTH * tiles.clamp(1, TILES), ALONE], &bytes)
}

fn pass<K: Number, V: Data, const PAIRS: bool>(
    queue: &Queue,
    shift: u32,
    (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
    (keys_out, values_out): (&mut (impl Output<K> + ?Sized), &mut (impl Output<V> + ?Sized)),
) -> Result<Event> {
    let shape = shape(queue.device(), keys.len(), size_of::<K>() + 2 * usize::from(PAIRS));
    let (range, entries) = (shape.range(keys.len()), DIGITS * shape.groups(keys.len()));
    let mut counts = DeviceArray::zeroed(queue, entries)?;
    let mut starts = DeviceArray::zeroed(queue, entries)?;
    queue
        .launch(range, count_digits(keys, shift, shape.span, &mut counts).replacing(&["counts"]))?;
    exclusive_scan(queue, &counts, &mut starts, 0, add())?;

    let pass = PassArgs { shift, span: shape.span, starts: &starts };
    if shape.width == 1 {
        let call = place_alone::<K, V, PAIRS>(pass, keys, values, keys_out, values_out);
        return queue.launch(range, call.replacing(OUTPUTS));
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
    queue.launch(range, call.replacing(OUTPUTS))
}
