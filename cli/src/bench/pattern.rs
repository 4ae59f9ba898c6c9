//! What the data should hold, at each point of a workload.

use anyhow::{Result, bail};

use super::kernels::{MULTIPLIER, next};

/// What an array holds: `first`, `first + stride`, and so on, wrapping.
///
/// The stride is odd, so no two elements are equal. A step turns one such sequence into
/// another, so the expected result needs no memory.
#[derive(Clone, Copy, usm::Data)]
#[repr(C)]
pub(super) struct Pattern {
    first: u32,
    stride: u32,
}

#[usm::function]
impl Pattern {
    pub(super) fn at(self, index: usize) -> u32 {
        self.first.wrapping_add(self.stride.wrapping_mul(index as u32))
    }
}

impl Pattern {
    /// An input that differs in every element from that of any other seed.
    pub(super) fn new(seed: u32) -> Self {
        Self { first: seed.wrapping_mul(0x85EB_CA6B), stride: 0x9E37_79B1 }
    }

    /// What one step makes of it.
    pub(super) fn advanced(self) -> Self {
        Self { first: next(self.first), stride: self.stride.wrapping_mul(MULTIPLIER) }
    }

    pub(super) fn write(self, data: &mut [u32]) {
        data.iter_mut().enumerate().for_each(|(index, value)| *value = self.at(index));
    }

    /// Compares every element.
    pub(super) fn verify(self, data: &[u32]) -> Result<()> {
        let differences = || data.iter().enumerate().map(|(index, value)| value ^ self.at(index));
        // The first pass has no early exit, so that it vectorises.
        if differences().fold(0, |all, difference| all | difference) != 0
            && let Some(index) = differences().position(|difference| difference != 0)
        {
            bail!("wrong result: element {index} is {}, not {}", data[index], self.at(index));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn stale_unprocessed_and_damaged_results_are_refused() {
        let mut data = [0; 100];
        let expected = Pattern::new(2).advanced();
        for wrong in [Pattern::new(1).advanced(), Pattern::new(2), expected.advanced()] {
            wrong.write(&mut data);
            assert!(expected.verify(&data).is_err());
        }
        expected.write(&mut data);
        expected.verify(&data).unwrap();
        data[99] ^= 1;
        assert!(expected.verify(&data).unwrap_err().to_string().contains("element 99 is"));
    }
}
