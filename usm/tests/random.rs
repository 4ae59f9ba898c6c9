//! `usm::random`: its streams and distributions on the host, and its fills on `Device::best()`.

use usm::Result;
use usm::prelude::*;
use usm::random::{Rng, fill_bits, fill_normal, fill_range, fill_uniform, philox};

const SEED: u64 = 0x0123_4567_89ab_cdef;

fn queue() -> Result<Queue> {
    Queue::new(&Device::best()?)
}

fn draws<T>(len: usize, mut draw: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::new(SEED, 5);
    (0..len).map(|_| draw(&mut rng)).collect()
}

/// Checks by χ² that fractions below 1 fall evenly into `bins`, to within five deviations.
#[track_caller]
fn assert_even(bins: usize, fractions: Vec<f64>) {
    let (mut counts, mean) = (vec![0.0; bins], fractions.len() as f64 / bins as f64);
    fractions.iter().for_each(|fraction| counts[(fraction * bins as f64) as usize] += 1.0);
    let statistic = counts.iter().map(|count| (count - mean).powi(2) / mean).sum::<f64>();
    let freedom = (bins - 1) as f64;
    assert!(statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "{statistic}: {counts:?}");
}

#[test]
fn a_stream_is_the_blocks_of_its_counters() {
    let mut rng = Rng::new(SEED, 9 << 32 | 8);
    rng.skip(4 * u64::from(u32::MAX));
    let blocks =
        [[u32::MAX, 0, 8, 9], [0, 1, 8, 9]].map(|at| philox(at, [0x89ab_cdef, 0x0123_4567]));
    assert_eq!([(); 8].map(|()| rng.word()), blocks.as_flattened());
}

#[test]
fn skipping_is_drawing() {
    let words = draws(20, Rng::word);
    for (drawn, skipped) in (0..6).flat_map(|drawn| (0..10).map(move |skipped| (drawn, skipped))) {
        let mut rng = Rng::new(SEED, 5);
        (0..drawn).for_each(|_| _ = rng.word());
        rng.skip(skipped as u64);
        assert_eq!([(); 5].map(|()| rng.word()), words[drawn + skipped..][..5]);
    }
}

#[test]
fn numbers_are_made_of_words_as_documented() {
    let (words, mut rng) = (draws(12, |rng| u64::from(rng.word())), Rng::new(SEED, 5));
    assert_eq!(rng.bits::<i8>(), words[0] as i8);
    assert_eq!(rng.bits::<u64>(), words[2] << 32 | words[1]);
    assert_eq!(rng.uniform::<f32>(), (words[3] >> 8) as f32 / 2f32.powi(24));
    assert_eq!(rng.uniform::<f64>(), (words[5] << 21 | words[4] >> 11) as f64 / 2f64.powi(53));
    assert_eq!(rng.uniform::<f16>().to_f32(), (words[6] >> 21) as f32 / 2048.0);
    assert_eq!(rng.range(-3..5), (words[7] >> 29) as i32 - 3);
    rng.normal::<f32>();
    assert_eq!(u64::from(rng.word()), words[10]);
}

/// Of three quarters of a type's values, a plain product would favour every third, and a remainder
/// the lowest third.
#[test]
fn a_range_that_rejects_often_has_no_bias() {
    let narrow = draws(30_000, |rng| u64::from(rng.range(0..3u32 << 30)));
    let wide = draws(30_000, |rng| rng.range(0..3u64 << 62));
    for (numbers, shift) in [(narrow, 30), (wide, 62)] {
        assert_even(3, numbers.iter().map(|n| ((n % 3) as f64 + 0.5) / 3.0).collect());
        assert_even(3, numbers.iter().map(|n| ((n >> shift) as f64 + 0.5) / 3.0).collect());
    }
}

#[test]
fn a_range_reaches_both_ends_and_nothing_else() {
    let mut found = draws(5000, |rng| rng.range(i8::MIN..i8::MAX));
    found.sort_unstable();
    found.dedup();
    assert_eq!(found, Vec::from_iter(i8::MIN..i8::MAX));
    assert_eq!(draws(3, |rng| rng.range(u64::MAX - 1..u64::MAX)), [u64::MAX - 1; 3]);
    assert_even(2, draws(1000, |rng| if rng.range(i64::MIN..i64::MAX) < 0 { 0.0 } else { 0.5 }));
}

#[test]
fn the_normals_of_a_pair_are_normal_and_independent() {
    fn check<T: Float>() {
        let below = |x: T| 0.5 * Float::erfc(-f64::cast(x) / 2f64.sqrt());
        let pairs = draws(50_000, |rng| rng.normal_pair::<T>().map(below));
        assert_even(50, pairs.as_flattened().to_vec());
        assert_even(100, pairs.iter().map(|[x, y]| ((10.0 * x).floor() + y) / 10.0).collect());
    }

    check::<f16>();
    check::<f32>();
    check::<f64>();
}

type Slice<'a, T> = usm::SliceMut<'a, T, usm::kind::Device>;

/// Checks a fill against a loop of `draw`, from each place in a block, on slices of each alignment.
fn assert_as_a_loop<T: Number>(
    fill: impl Fn(&Queue, &mut Rng, &mut Slice<'_, T>) -> Result<Event>,
    draw: impl Fn(&mut Rng) -> T,
) -> Result<()> {
    let (q, mut rng, mut plain) = (queue()?, Rng::new(SEED, 5), Rng::new(SEED, 5));
    for (start, len) in (0..4).flat_map(|start| [0, 1, 2, 3, 4, 1027].map(|len| (start, len))) {
        let mut expected = vec![T::MAX; start + len + 4];
        let mut array = DeviceArray::from_slice(&q, &expected)?;
        fill(&q, &mut rng, &mut array.slice_mut(start..start + len))?;
        expected[start..start + len].fill_with(|| draw(&mut plain));
        assert_eq!(array.to_vec()?, expected, "{len} elements from {start}");
        assert_eq!([rng.word(), rng.word()], [plain.word(), plain.word()]);
    }
    Ok(())
}

#[test]
fn a_fill_of_floats_is_a_loop_of_draws() -> Result<()> {
    assert_as_a_loop::<f32>(|q, rng, out| fill_uniform(q, rng, out), Rng::uniform)?;
    assert_as_a_loop::<f16>(|q, rng, out| fill_uniform(q, rng, out), Rng::uniform)
}

#[test]
fn a_fill_of_integers_is_a_loop_of_draws() -> Result<()> {
    const WIDE: std::ops::Range<i64> = -(1 << 62) - 1..1 << 62;
    assert_as_a_loop::<u8>(|q, rng, out| fill_bits(q, rng, out), Rng::bits)?;
    assert_as_a_loop(|q, rng, out| fill_range(q, rng, out, WIDE), |rng| rng.range(WIDE))
}

#[test]
fn an_odd_fill_of_normals_uses_up_its_last_pair() -> Result<()> {
    let (q, mut rng) = (queue()?, Rng::new(SEED, 5));
    fill_normal(&q, &mut rng, &mut DeviceArray::<f32>::zeroed(&q, 5)?)?.wait()?;
    assert_eq!(rng.word(), draws(7, Rng::word)[6]);
    Ok(())
}

#[test]
fn a_recorded_fill_writes_the_same_at_each_replay() -> Result<()> {
    let (q, mut rng) = (queue()?, Rng::new(SEED, 5));
    let mut array = SharedArray::<f32>::zeroed(&q, 9)?;
    let recording = q.record(|g| fill_uniform(g, &mut rng, &mut array))?;
    for _ in 0..2 {
        q.fill(&mut array, -1.0)?;
        recording.replay()?;
        assert_eq!(array.to_vec()?, draws(9, Rng::uniform::<f32>));
    }
    Ok(())
}

#[test]
fn a_fill_from_an_empty_range_is_refused_and_draws_nothing() -> Result<()> {
    let (q, mut rng) = (queue()?, Rng::new(SEED, 5));
    let error = fill_range(&q, &mut rng, &mut DeviceArray::zeroed(&q, 4)?, 3..3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().contains("3..3 is empty"), "{error}");
    assert_eq!(rng.word(), draws(1, Rng::word)[0]);
    Ok(())
}
