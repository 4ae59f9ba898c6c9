//! What the programs share: inputs, timing and checking.

use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use usm::prelude::*;

/// The least warm-up, in which kernels are compiled and clocks rise.
const WARM_UP_SECONDS: f64 = 0.4;
const WARM_UP_LAUNCHES: usize = 30;

/// About how long the timed launches take together.
const TIMED_SECONDS: f64 = 0.15;

/// How many outputs to check where each is cheap.
pub(crate) const MANY: usize = 1 << 18;

/// How many outputs to check where each takes a long loop.
pub(crate) const FEW: usize = 1 << 10;

/// One program's run.
pub(crate) struct Bench<'a> {
    pub(crate) q: &'a Queue,
    pub(crate) program: &'static str,
    pub(crate) small: bool,
}

impl Bench<'_> {
    /// The original's size, one that a CPU runs in milliseconds, or a tiny one.
    pub(crate) fn size<T>(&self, full: T, for_a_cpu: T, small: T) -> T {
        match self.q.device().kind() {
            _ if self.small => small,
            DeviceKind::Cpu => for_a_cpu,
            _ => full,
        }
    }

    /// An input, on the host and on the device.
    pub(crate) fn input<T: Data + Default>(
        &self,
        len: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<(Vec<T>, DeviceArray<T>)> {
        let mut values = vec![T::default(); len];
        let (share, value) = (len.div_ceil(thread::available_parallelism()?.get()), &value);
        thread::scope(|scope| {
            for (part, first) in values.chunks_mut(share).zip((0..).step_by(share)) {
                scope.spawn(move || part.iter_mut().zip(first..).for_each(|(v, i)| *v = value(i)));
            }
        });
        let array = DeviceArray::from_slice(self.q, &values)?;
        Ok((values, array))
    }

    /// Prints the time of one launch among many, which one wait follows.
    pub(crate) fn time(
        &self,
        kernel: &str,
        launch: &mut dyn FnMut() -> usm::Result<Event>,
    ) -> Result<()> {
        let mut seconds_each = |launches: usize| {
            let began = Instant::now();
            (0..launches).try_for_each(|_| launch().map(drop))?;
            self.q.wait().map(|()| began.elapsed().as_secs_f64() / launches as f64)
        };
        let (mut each, mut launches) = (seconds_each(1)?, 2);
        if !self.small {
            let (began, mut done) = (Instant::now(), 0);
            while done < WARM_UP_LAUNCHES || began.elapsed().as_secs_f64() < WARM_UP_SECONDS {
                each = seconds_each(10)?;
                done += 10;
            }
            launches = ((TIMED_SECONDS / each) as usize).max(5);
        }
        println!("{}/{kernel}\t{:.5}", self.program, 1e3 * seconds_each(launches)?);
        Ok(())
    }

    /// Checks both ends of an output and so many of its elements, or all of a small one.
    pub(crate) fn check<T: Data>(
        &self,
        output: &DeviceArray<T>,
        samples: usize,
        is_right: impl Fn(usize, T) -> bool,
    ) -> Result<()> {
        let values = output.to_vec()?;
        let len = values.len();
        let indices = match self.small || len <= samples {
            true => Vec::from_iter(0..len),
            false => (0..samples).map(|i| noise(i) as usize % len).chain([0, len - 1]).collect(),
        };
        for i in indices {
            ensure!(is_right(i, values[i]), "element {i} of the last kernel's output is wrong");
        }
        Ok(())
    }
}

/// Well-mixed bits for each index.
pub(crate) fn noise(index: usize) -> u32 {
    let word = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((word ^ (word >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// A number in `0.0..1.0` for each index.
pub(crate) fn uniform(index: usize) -> f32 {
    (noise(index) >> 8) as f32 / (1 << 24) as f32
}

/// The tolerance is relative above 1, and absolute below.
pub(crate) fn close(value: f32, expected: f64, tolerance: f64) -> bool {
    (f64::from(value) - expected).abs() <= tolerance * expected.abs().max(1.0)
}
