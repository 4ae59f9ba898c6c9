//! What each collective computes.

use usm::Result;
use usm::kind::{self, Kind};
use usm::mpi::World;
use usm::prelude::*;

use crate::words;

/// A way to combine, and the same in plain Rust.
type Way<T> = (Combine, fn(T, T) -> T);

/// Has `submit` overwrite the middle of an array, and checks all of that.
fn expect<K: Kind>(
    q: &Queue,
    expected: &[u32],
    submit: impl FnOnce(&mut usm::SliceMut<'_, u32, K>) -> Result<Event>,
) -> Result<()> {
    let mut array = Array::<u32, K>::from_slice(q, &vec![7; expected.len() + 2])?;
    submit(&mut array.slice_mut(1..=expected.len()))?.wait()?;
    assert!(array.to_vec()? == [&[7], expected, &[7]].concat());
    Ok(())
}

pub(super) fn shares_reach_their_ranks(world: &World, q: &Queue) -> Result<()> {
    fn with<From: Kind, To: Kind>(world: &World, q: &Queue, len: usize, root: usize) -> Result<()> {
        let (rank, size) = (world.rank(), world.size());
        let all = Array::<u32, From>::from_slice(q, &words(rank, size * len))?;
        let first = all.slice(..len);
        let share = |from: usize, to: usize| words(from, size * len)[to * len..][..len].to_vec();
        let for_rank = |to| Vec::from_iter((0..size).flat_map(|from| share(from, to)));
        let at_root = |values| if rank == root { values } else { Vec::new() };
        let sum = |i: usize| (0..size).map(|from| (from << 24 | i) as u32).sum();
        let sums = Vec::from_iter((0..len).map(sum));

        expect::<To>(q, &share(root, 0), |out| {
            q.copy(&first, out)?;
            world.broadcast(q, out, root)
        })?;
        expect::<To>(q, &sums, |out| world.all_reduce(q, &first, out, Combine::Add))?;
        expect::<To>(q, &at_root(sums), |out| world.reduce(q, &first, out, Combine::Add, root))?;
        expect::<To>(q, &for_rank(0), |out| world.all_gather(q, &first, out))?;
        expect::<To>(q, &at_root(for_rank(0)), |out| world.gather(q, &first, out, root))?;
        expect::<To>(q, &share(root, rank), |out| world.scatter(q, &all, out, root))?;
        expect::<To>(q, &for_rank(rank), |out| world.all_to_all(q, &all, out))
    }

    let last = world.size() - 1;
    with::<kind::Device, kind::Device>(world, q, 0, 0)?;
    with::<kind::Host, kind::Shared>(world, q, 1, last)?;
    with::<kind::Shared, kind::Host>(world, q, 1001, 0)?;
    // MPI has other methods for long arrays.
    with::<kind::Device, kind::Device>(world, q, 40_001, last / 2)
}

pub(super) fn reductions_combine_as_kernels_do(world: &World, q: &Queue) -> Result<()> {
    /// `value` gives a rank's element at an index. There are enough for a library's vector code.
    fn check<T: Number>(
        (world, q): (&World, &Queue),
        value: impl Fn(usize, usize) -> T,
        (how, plain): Way<T>,
    ) -> Result<()> {
        let mine = Vec::from_iter((0..100).map(|i| value(world.rank(), i)));
        let mut found = DeviceArray::zeroed(q, 100)?;
        world.all_reduce(q, &DeviceArray::from_slice(q, &mine)?, &mut found, how)?;
        let total = |i| (1..world.size()).map(|rank| value(rank, i)).fold(value(0, i), plain);
        // As text, a NaN equals itself.
        let expected = Vec::from_iter((0..100).map(total));
        assert_eq!(format!("{:?}", found.to_vec()?), format!("{expected:?}"), "by {how:?}");
        Ok(())
    }

    let (on, mixed) = ((world, q), |rank: usize, i: usize| (rank * 0x6d35 + 0x2f1b) * (i + 1));
    let on_bytes: [Way<i8>; 7] = [
        (Combine::Add, i8::wrapping_add),
        (Combine::Mul, i8::wrapping_mul),
        (Combine::Min, i8::min),
        (Combine::Max, i8::max),
        (Combine::And, |a, b| a & b),
        (Combine::Or, |a, b| a | b),
        (Combine::Xor, |a, b| a ^ b),
    ];
    on_bytes.into_iter().try_for_each(|how| check(on, |rank, i| mixed(rank, i) as i8, how))?;
    check(on, |rank, i| (mixed(rank, i) as u64) << 50, (Combine::Max, u64::max))?;
    check(on, |rank, i| f16::cast(rank + i), (Combine::Add, |a, b| a + b))?;
    let with_nan =
        |rank: usize, i: usize| if i >> rank & 1 == 1 { f64::NAN } else { mixed(rank, i) as f64 };
    check(on, with_nan, (Combine::Min, f64::min))
}
