//! A stream of random words, and a place in it.
//!
//! Word `n` of a stream is word `n % 4` of a *block*, which is what [`philox`] makes of the counter
//! `(n / 4, stream)` and the key `seed`. Each of those numbers has its low half first.

use std::fmt;
use std::ops::Range;

use super::distributions::{box_muller, is_fair, unit};
use super::philox;
use crate::{Data, Float, Int, Number, function};

/// The words of a block.
const BLOCK: u64 = 4;

/// Marks the counters of replacements for rejected draws. No block of a stream has this bit.
const REPLACEMENT: u64 = 1 << 63;

/// The most replacements for one draw. Each is rejected less than half of the time.
const REPLACEMENTS: u32 = 128;

/// A random number generator that works in kernels and on the host.
///
/// Each seed has 2⁶⁴ independent *streams*, and each stream is a sequence of 2⁶⁴ random 32-bit
/// *words*. An `Rng` is a position in one of those streams. A number of up to 32 bits always takes
/// one word, and a wider number takes two, so what is drawn depends only on the seed, the stream
/// and the position.
///
/// An `Rng` is [`Data`], so it can be a kernel's argument, or stay in an array between launches. A
/// copy draws the same numbers as its original.
///
/// ```
/// use usm::prelude::*;
/// use usm::random::Rng;
///
/// #[kernel]
/// fn roll(item: Item, seed: u64, total: &mut u32) {
///     let mut rng = Rng::new(seed, item.id()[0] as u64);
///     *total = rng.range(1..7u32) + rng.range(1..7u32);
/// }
///
/// let q = Queue::new(&Device::best()?)?;
/// let mut totals = DeviceArray::zeroed(&q, 100)?;
/// q.launch(100, roll(42, &mut totals))?;
///
/// let mut rng = Rng::new(42, 99);
/// assert_eq!(totals.to_vec()?[99], rng.range(1..7u32) + rng.range(1..7u32));
/// # Ok::<(), usm::Error>(())
/// ```
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub struct Rng {
    seed: u64,
    stream: u64,
    /// How many words have been drawn or skipped.
    position: u64,
    /// How many of the next words are in `words`.
    ready: u64,
    /// They move to the front as they are drawn, since a computed index would keep them out of a
    /// GPU's registers.
    words: [u32; 4],
}

/// How many words a number of this type takes.
#[function]
pub(super) fn words_of<T: Number>() -> u64 {
    if size_of::<T>() > 4 { 2 } else { 1 }
}

#[function]
#[inline]
fn shifted(words: [u32; 4], last: u32) -> [u32; 4] {
    [words[1], words[2], words[3], last]
}

#[function]
#[inline]
fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

#[function]
impl Rng {
    /// Makes a generator at the start of a stream. Different seeds, and different streams of one
    /// seed, give independent numbers.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, position: 0, ready: 0, words: [0; 4] }
    }

    /// Moves on by so many words without computing them. It takes constant time.
    #[inline]
    pub fn skip(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        self.ready = 0;
    }

    /// Draws the stream's next word.
    #[inline]
    pub fn word(&mut self) -> u32 {
        if self.ready == 0 {
            let passed = self.position % BLOCK;
            self.words = self.block(self.position >> 2);
            for _ in 0..passed {
                self.words = shifted(self.words, 0);
            }
            self.ready = BLOCK - passed;
        }
        let word = self.words[0];
        self.words = shifted(self.words, 0);
        self.ready -= 1;
        self.position = self.position.wrapping_add(1);
        word
    }

    /// Draws an integer, of which every value of the type is equally likely. A 64-bit integer takes
    /// two words, and the first is its low half.
    #[inline]
    pub fn bits<T: Int>(&mut self) -> T {
        let low = self.word();
        if size_of::<T>() > 4 {
            T::cast(u64::from(self.word()) << 32 | u64::from(low))
        } else {
            T::cast(low)
        }
    }

    /// Draws a float from 0 up to, but not including, 1. All multiples of `T::EPSILON / 2` in that
    /// range are equally likely.
    ///
    /// The result may be 0, so subtract it from 1 before you take its logarithm.
    #[inline]
    pub fn uniform<T: Float>(&mut self) -> T {
        if size_of::<T>() > 4 { unit(self.bits::<u64>()) } else { unit(self.word()) }
    }

    /// Draws an integer, of which every value in the range is equally likely.
    ///
    /// # Panics
    ///
    /// Panics if the range is empty. In a kernel, the panic is a `KernelFault`.
    #[inline]
    pub fn range<T: Int>(&mut self, range: Range<T>) -> T {
        assert!(range.start < range.end, "cannot draw from an empty range");
        let count = u64::cast(range.end).wrapping_sub(u64::cast(range.start));
        let offset = if size_of::<T>() > 4 {
            T::cast(self.below(count))
        } else {
            T::cast(self.below(count as u32))
        };
        range.start.wrapping_add(offset)
    }

    /// Draws a normal float of mean 0 and standard deviation 1.
    ///
    /// It is the first number of a [`normal_pair`](Self::normal_pair), and so takes the words of
    /// two numbers.
    #[inline]
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair::<T>()[0]
    }

    /// Draws two independent normal floats of mean 0 and standard deviation 1.
    ///
    /// They are always finite: they lie within ±6.8, or ±9.5 for `f64`. Their last digits may
    /// differ between devices, as those of `ln` do.
    #[inline]
    pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
        if size_of::<T>() > 4 {
            box_muller(self.bits::<u64>(), self.bits::<u64>())
        } else {
            let [x, y] = box_muller::<f32, u32>(self.word(), self.word());
            [T::cast(x), T::cast(y)]
        }
    }

    /// Skips so many blocks, and makes the next four words ready, wherever in a block they start. A
    /// compiler then sees that drawing them needs no test.
    ///
    /// The position is shifted and not divided. The compiler fits a division to the size of its
    /// operand, and so would compile the kernel again and again as a generator moves on.
    #[inline]
    pub(super) fn prepare_four(&mut self, blocks: u64) {
        let passed = self.position as u32 & 3;
        self.skip(blocks * BLOCK);
        self.words = self.block(self.position >> 2);
        if passed > 0 {
            let mut next = self.block(self.position.wrapping_add(BLOCK) >> 2);
            for _ in 0..passed {
                (self.words, next) = (shifted(self.words, next[0]), shifted(next, 0));
            }
        }
        self.ready = BLOCK;
    }

    /// An unsigned integer below `count`. Rejected bits are replaced from outside the stream, so
    /// the draws after this one do not move.
    #[inline]
    fn below<U: Int>(&mut self, count: U) -> U {
        let ([a, b], [c, d]) = (halves(self.position | REPLACEMENT), halves(self.stream));
        let (mut spare, mut bits) = ([a, b, c, d], self.bits::<U>());
        for _ in 0..REPLACEMENTS {
            if is_fair(bits, count) {
                break;
            }
            spare = philox(spare, halves(self.seed));
            bits = U::cast(u64::from(spare[1]) << 32 | u64::from(spare[0]));
        }
        bits.mul_hi(count)
    }

    #[inline]
    fn block(&self, number: u64) -> [u32; 4] {
        let ([a, b], [c, d]) = (halves(number), halves(self.stream));
        philox([a, b, c, d], halves(self.seed))
    }
}

impl fmt::Debug for Rng {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rng")
            .field("seed", &self.seed)
            .field("stream", &self.stream)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}
