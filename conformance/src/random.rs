//! Random numbers: a device draws what the host does.

use usm::Result;
use usm::prelude::*;
use usm::random::{Rng, fill_normal, fill_uniform, philox};

use crate::support::{expect_error, output_of, sized};

cases! {
    philox_gives_its_published_answers,
    draws_are_the_hosts_and_an_empty_range_faults,
    a_fill_is_the_hosts_at_any_alignment,
    doubles_are_the_hosts if F64,
}

const SEED: u64 = 0xfeed_0000_0000_0007;

#[kernel]
fn answer(counter: &[u32; 4], key: &[u32; 2], words: &mut [u32; 4]) {
    *words = philox(*counter, *key);
}

/// The known answers of Random123, by D. E. Shaw Research, in its `tests/kat_vectors`.
fn philox_gives_its_published_answers(q: &Queue) -> Result<()> {
    let counters = [[0; 4], [u32::MAX; 4], [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344]];
    let keys = [[0; 2], [u32::MAX; 2], [0xa409_3822, 0x299f_31d0]];
    let answers = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    let input = (DeviceArray::from_slice(q, &counters)?, DeviceArray::from_slice(q, &keys)?);
    assert_eq!(output_of!(q, 3, 3, |words| answer(&input.0, &input.1, words)), answers);
    Ok(())
}

#[function]
fn mixed(stream: usize, end: i64) -> [i64; 4] {
    let mut rng = Rng::new(SEED, stream as u64);
    rng.skip(stream as u64 % 7);
    let (float, narrow) = (rng.uniform::<f32>().to_bits(), rng.range(0..3u32 << 30));
    [i64::from(float), i64::from(narrow), rng.range(i64::MIN..end), rng.bits::<i64>()]
}

#[kernel]
fn draw(item: Item, end: i64, numbers: &mut [i64; 4]) {
    *numbers = mixed(item.id()[0], end);
}

fn draws_are_the_hosts_and_an_empty_range_faults(q: &Queue) -> Result<()> {
    let expected = Vec::from_iter((0..60).map(|stream| mixed(stream, 1)));
    assert_eq!(output_of!(q, 60, 60, |out| draw(1, out)), expected);
    assert_eq!(output_of!(q, NdRange::new([60], [5]), 60, |out| draw(1, out)), expected);
    let faulted = q.launch(60, draw(i64::MIN, &mut DeviceArray::zeroed(q, 60)?))?.wait();
    expect_error(faulted, ErrorKind::KernelFault, &["empty range"]);
    Ok(())
}

/// The second fill starts inside a block, and at an odd element.
fn fills_are_the_hosts<T: Float>(q: &Queue) -> Result<()> {
    let (len, mut rng, mut host) = (sized(1027, 35), Rng::new(SEED, 1), Rng::new(SEED, 1));
    let mut array = DeviceArray::<T>::zeroed(q, 2 * len)?;
    fill_uniform(q, &mut rng, &mut array.slice_mut(..len))?;
    fill_uniform(q, &mut rng, &mut array.slice_mut(len..))?;
    assert_eq!(array.to_vec()?, Vec::from_iter((0..2 * len).map(|_| host.uniform::<T>())));

    fill_normal(q, &mut rng, &mut array)?;
    let expected = (0..len).flat_map(|_| host.normal_pair::<T>());
    for (found, expected) in array.to_vec()?.into_iter().zip(expected) {
        let tolerance = T::cast(32) * T::EPSILON * expected.abs().max(T::ONE);
        assert!((found - expected).abs() <= tolerance, "{found} for {expected}");
    }
    Ok(())
}

fn a_fill_is_the_hosts_at_any_alignment(q: &Queue) -> Result<()> {
    fills_are_the_hosts::<f32>(q)
}

fn doubles_are_the_hosts(q: &Queue) -> Result<()> {
    fills_are_the_hosts::<f64>(q)
}
