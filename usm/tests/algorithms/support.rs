//! The devices, lengths and data that every property is tried on.

use std::sync::LazyLock;

use proptest::prelude::{Strategy, any};
use proptest::test_runner::{Config, TestRunner};
use usm::__private::{Manner, in_manner};
use usm::prelude::*;
use usm_simulated::{Mode, Simulated};

pub(crate) fn best() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

pub(crate) fn narrow(width: usize, local_memory: usize) -> Queue {
    let driver = Simulated::builder(Mode::Discrete).info(|info| {
        (info.max_group_size, info.local_memory, info.compute_units) = (width, local_memory, 1);
    });
    Queue::new(&usm::__private::device_on(driver.build())).unwrap()
}

/// The best device, with a GPU's kernels, in which every wait for another work-group is in vain.
pub(crate) fn stalled() -> Queue {
    in_manner(&best(), Manner::Stalled)
}

/// Each queue, with the lengths at which its work-groups, tiles, spans and levels end. A tile has an odd
/// number of elements for each member, which depends on the algorithm and the types.
static RIGS: LazyLock<[(Queue, Vec<usize>); 3]> = LazyLock::new(|| {
    let tiles = |width: usize| [15, 21, 27, 31].map(|depth| width * depth);
    let own = match best().device().kind() {
        DeviceKind::Cpu => vec![1, 15, 960, 1489, 1819, 2047, 2339, 2729, 4095, 8192, 32_768],
        _ => Vec::from_iter((1..=32).chain([33, 31 * 33]).map(|depth| 256 * depth).chain([1])),
    };
    [
        (best(), own),
        (narrow(3, 5 << 10), [&[1, 3][..], &tiles(3), &[99, 2 * 93, 45 * 45]].concat()),
        (narrow(20, 8 << 10), [&[20, 17 * 15][..], &tiles(20), &[660]].concat()),
    ]
});

/// Tries `property` at each end and beside it, at primes, and then at random lengths.
pub(crate) fn for_all(property: impl Fn(&Queue, Case) -> usm::Result<()>) {
    for (q, ends) in &*RIGS {
        let longest = ends.iter().copied().max().unwrap();
        let primes = [7, 211, 1009, 10_007, 70_001].into_iter().filter(|&n| n < 3 * longest);
        for len in ends.iter().flat_map(|&end| end - 1..=end + 1).chain(primes) {
            println!("{len} elements on {:?}", q.device());
            property(q, Case { len, seed: len as u64 }).unwrap();
        }
        let cases = (0..=longest, any::<u64>()).prop_map(|(len, seed)| Case { len, seed });
        let config = Config { cases: 8, failure_persistence: None, ..Config::default() };
        TestRunner::new(config).run(&cases, |case| Ok(property(q, case)?)).unwrap();
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) len: usize,
    pub(crate) seed: u64,
}

impl Case {
    /// What `make` makes of each of `len` random words.
    pub(crate) fn data<T>(self, make: impl Fn(u64) -> T) -> Vec<T> {
        (0..self.len as u64).map(|i| make(mix(mix(self.seed) ^ i))).collect()
    }

    /// By the seed: keys that are random, all equal, ascending, descending, few, or mostly one.
    pub(crate) fn keys(self) -> Vec<u32> {
        let mut keys = self.data(|word| match self.seed % 6 {
            1 => 0x8000_0107,
            4 => word as u32 & 0x8100_0003,
            5 if word >> 58 != 0 => 77,
            _ => word as u32,
        });
        match self.seed % 6 {
            2 => keys.sort_unstable(),
            3 => keys.sort_unstable_by(|a, b| b.cmp(a)),
            _ => {}
        }
        keys
    }

    /// Offsets into `len` elements. By the seed, the segments are tiny, empty too, or few and uneven.
    pub(crate) fn offsets(self) -> Vec<u32> {
        let count = [self.len + 2, self.len / 9, self.len / 150, 3, 1][self.seed as usize % 5] + 1;
        let mut offsets =
            Self { len: count, ..self }.data(|word| (word % (self.len as u64 + 1)) as u32);
        if self.seed.is_multiple_of(2) {
            offsets.extend([0, self.len as u32]);
        }
        offsets.sort_unstable();
        offsets
    }
}

#[function]
pub(crate) fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 31).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93);
    word ^ word >> 32
}

/// Any `f32`, and often a NaN, an infinity or a zero, of either sign.
pub(crate) fn awkward(word: u64) -> f32 {
    let special = [f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY, 0.0, -0.0];
    special.get((word >> 59) as usize).copied().unwrap_or(f32::from_bits(word as u32))
}

/// The map `x * scale + shift`. Composing them is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
pub(crate) struct Affine {
    scale: u32,
    shift: u32,
}

#[function]
impl Affine {
    /// An odd scale forgets nothing of what came before.
    pub(crate) fn from_word(word: u64) -> Self {
        Self { scale: word as u32 | 1, shift: (word >> 32) as u32 }
    }

    pub(crate) fn then(self, next: Self) -> Self {
        let shift = self.shift.wrapping_mul(next.scale).wrapping_add(next.shift);
        Self { scale: self.scale.wrapping_mul(next.scale), shift }
    }
}

/// As `assert_eq!`, but it names the first difference only.
#[track_caller]
pub(crate) fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        panic!("element {i} of {} is {:?}, not {:?}", found.len(), found[i], expected[i]);
    }
}
