//! Long arrays, which are made and checked on the device.

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{best, mix};

/// Bytes go round in this many elements, which divides no power of two.
const PERIOD: usize = 251;

#[kernel]
fn generate<T: Data, F: Closure<(usize,), Output = T>>(item: Item, make: F, element: &mut T) {
    *element = make.call((item.id()[0],));
}

#[kernel]
fn differences<T: Int, F: Closure<(usize,), Output = T>>(
    item: Item,
    make: F,
    element: &T,
    mut wrong: Sum<'_, u64>,
) {
    wrong.add((*element != make.call((item.id()[0],))) as u64);
}

/// Counts neighbours that are out of order, and keys that are not those of their values.
#[kernel]
fn disorder(item: Item, keys: &[u32], values: &[u32], mut wrong: Sum<'_, u64>) {
    let ([i], before) = (item.id(), item.id()[0].saturating_sub(1));
    let rises = keys[before] < keys[i] || keys[before] == keys[i] && values[before] < values[i];
    wrong.add((keys[i] != mix(values[i] as u64) as u32 || i > 0 && !rises) as u64);
}

#[kernel]
fn unequal(a: &u32, b: &u32, mut wrong: Sum<'_, u64>) {
    wrong.add((*a != *b) as u64);
}

fn made<T: Data>(
    q: &Queue,
    len: usize,
    make: impl Closure<(usize,), Output = T>,
) -> usm::Result<DeviceArray<T>> {
    let mut array = DeviceArray::zeroed(q, len)?;
    q.launch(len, generate(make, &mut array))?;
    Ok(array)
}

fn wrong<T: Int>(
    q: &Queue,
    array: &impl Input<T>,
    make: impl Closure<(usize,), Output = T>,
) -> usm::Result<u64> {
    let mut wrong = DeviceArray::zeroed(q, 1)?;
    q.launch(array.len(), differences(make, array, &mut wrong))?;
    Ok(wrong.to_vec()?[0])
}

/// The sum of the bytes before `end`.
#[function]
fn prefix(end: usize) -> usize {
    let rest = end % PERIOD;
    end / PERIOD * (PERIOD * (PERIOD + 1) / 2) + rest * (rest + 1) / 2
}

fn check_bytes(q: &Queue, len: usize) -> usm::Result<()> {
    let mut bytes = made(q, len, closure!(|i: usize| (i % PERIOD + 1) as u8))?;
    let mut output = DeviceArray::zeroed(q, len)?;
    assert_eq!(sum(q, &bytes)?.get()?, prefix(len) as u8);
    let total = transform_reduce(q, &bytes, 0, closure!(|a, b| a + b), closure!(usize::from))?;
    assert_eq!(total.get()?, prefix(len));

    exclusive_scan(q, &bytes, &mut output, 0, closure!(u8::wrapping_add))?;
    assert_eq!(wrong(q, &output, closure!(|i: usize| prefix(i) as u8))?, 0);

    let (kept, rare) = (len - len / PERIOD, len / PERIOD);
    assert_eq!(
        select(q, &bytes, &mut output, closure!(|x: u8| x as usize != PERIOD))?.get()?,
        kept
    );
    let without_the_last = closure!(|i: usize| (i % (PERIOD - 1) + 1) as u8);
    assert_eq!(wrong(q, &output.slice(..kept), without_the_last)?, 0);

    let mut counts = DeviceArray::<usize>::zeroed(q, 2)?;
    histogram(q, &bytes, &mut counts, closure!(|x: u8| x as usize / PERIOD))?;
    assert_eq!(counts.to_vec()?, [kept, rare]);

    let backwards = made(q, len, closure!(|i: usize| len - 1 - i))?;
    let reversed = closure!(|i: usize| ((len - 1 - i) % PERIOD + 1) as u8);
    gather(q, &bytes, &backwards, &mut output)?;
    assert_eq!(wrong(q, &output, reversed)?, 0);
    q.fill(&mut output, 0)?;
    scatter(q, &bytes, &backwards, &mut output)?;
    assert_eq!(wrong(q, &output, reversed)?, 0);
    drop(backwards);

    q.fill(&mut output.slice_mut(len - 9..len - 2), 0)?;
    let (index, least) = minimum(q, &output)?;
    assert_eq!((index.get()?, least.get()?), (len - 9, 0));

    sort(q, &mut bytes)?;
    assert_eq!(wrong(q, &bytes, closure!(|i: usize| (i / rare + 1) as u8))?, 0);
    Ok(())
}

fn check_words(q: &Queue, len: usize) -> usm::Result<()> {
    let (random, ramp) = (closure!(|i: usize| mix(i as u64) as u32), closure!(|i: usize| i as u32));
    let (mut keys, mut values) = (made(q, len, random)?, made(q, len, ramp)?);
    let triangle = closure!(|i: usize| (i * (i + 1) / 2) as u32);
    assert_eq!(sum(q, &values)?.get()?, triangle.call((len - 1,)));
    let mut other = DeviceArray::zeroed(q, len)?;
    inclusive_scan(q, &values, &mut other, closure!(u32::wrapping_add))?;
    assert_eq!(wrong(q, &other, triangle)?, 0);

    let mut count = DeviceArray::zeroed(q, 1)?;
    q.copy(&keys, &mut other)?;
    sort_pairs(q, &mut keys, &mut values)?;
    q.launch(len, disorder(&keys, &values, &mut count))?;
    assert_eq!(count.to_vec()?, [0]);
    sort(q, &mut other)?;
    q.launch(len, unequal(&keys, &other, &mut count))?;
    assert_eq!(count.to_vec()?, [0]);
    Ok(())
}

#[test]
fn arrays_of_many_spans() -> usm::Result<()> {
    check_bytes(&best(), 1001 * PERIOD)?;
    check_words(&best(), 200_003)
}

/// More than 2^32 bytes are selected, and fall into one bin.
#[test]
#[ignore = "it needs a device with 48 GiB"]
fn arrays_beyond_4_gib() -> usm::Result<()> {
    check_bytes(&best(), ((1 << 32) / (PERIOD - 1) + 1001) * PERIOD)?;
    check_words(&best(), (1 << 30) + 100_003)
}
