//! Fills, with a pattern of any length.

use super::{Command, Operand, Work, route};
use crate::graph::Access;
use crate::{Buffer, Event, Kind, Result, View};

/// A pattern that the driver does not accept is repeated to about this length on the host.
const SEED: usize = 64 << 10;

/// The shortest prefix, of a length that is a power of two, that `value` repeats; or all of it.
fn period(value: &[u8]) -> &[u8] {
    let widths = (0..=value.len().trailing_zeros()).map(|power| 1 << power);
    let mut prefixes = widths.map(|width| &value[..width]);
    prefixes.find(|prefix| value.chunks(prefix.len()).all(|part| part == *prefix)).unwrap_or(value)
}

impl Command<'_> {
    /// Repeats `value` over an array.
    ///
    /// # Safety
    ///
    /// `to` is [exclusive](View), and its length is a multiple of that of `value`.
    pub unsafe fn fill(&self, to: View<'_>, value: &[u8]) -> Result<Event> {
        let bytes = to.bytes();
        if bytes == 0 {
            return Ok(self.submit_marker(&[]));
        }
        let device = if to.storage.kind == Kind::Shared { &self.queue.device } else { to.device() };
        let target = Operand::on(device, to, Access::Overwrite);
        let runner = route(device, self.compute_lane(device), &[target.space()]);

        let pattern = period(value);
        let width = pattern.len();
        let accepted = width.is_power_of_two()
            && width <= device.info().max_fill_pattern
            && to.is_aligned_to(width);
        if accepted || runner.0.is_none() {
            return Ok(self.submit(
                runner,
                Work::Fill { bytes, pattern: pattern.into() },
                &[target],
            ));
        }
        let seed = pattern.repeat(SEED.min(bytes).div_ceil(width));
        let staged = Buffer::snapshot(device, &seed)?;
        let operands = [Operand::on(device, staged.view(), Access::Read), target];
        Ok(self.submit(runner, Work::Repeat { seed: seed.len(), bytes }, &operands))
    }
}

#[cfg(test)]
mod tests {
    use super::period;

    #[test]
    fn a_value_shrinks_to_its_period() {
        assert_eq!(period(&[0; 12]), [0]);
        assert_eq!(period(&[1, 2, 1, 2, 1, 2]), [1, 2]);
        assert_eq!(period(&[1, 2, 3]), [1, 2, 3]);
        assert_eq!(period(&[1, 2, 1, 3]), [1, 2, 1, 3]);
    }
}
