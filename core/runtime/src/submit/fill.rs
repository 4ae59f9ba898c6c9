//! Fills, with a pattern of any length.

use std::sync::Arc;

use super::Command;
use super::operand::Operand;
use crate::execute::{Buffer, Device, Event, View, Work, route};
use crate::graph::Access;
use crate::support::Result;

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
        self.check_listing([(to, Access::Overwrite)])?;
        if to.bytes() == 0 {
            return Ok(self.submit_marker("fill", &[]));
        }
        let device = self.device_for(to);
        let target = Operand::target(device, to);
        let runner = route(device, self.compute_stream(device), &[target.space()]);
        plan(runner.0, target, value, |work, operands| self.submit_fusible(runner, work, operands))?
    }
}

/// Calls `then` with the work and the operands of a fill, for `device` or else for the host.
pub(super) fn plan<R>(
    device: Option<&Arc<Device>>,
    target: Operand<'_>,
    value: &[u8],
    then: impl FnOnce(Work, &[Operand<'_>]) -> R,
) -> Result<R> {
    let (bytes, pattern) = (target.view.bytes(), period(value));
    let width = pattern.len();
    let accepts = |device: &Arc<Device>| {
        width.is_power_of_two()
            && width <= device.info().max_fill_pattern
            && target.view.is_aligned_to(width)
    };
    let Some(device) = device.filter(|device| !accepts(device)) else {
        return Ok(then(Work::Fill { bytes, pattern: pattern.into() }, &[target]));
    };
    let seed = pattern.repeat(SEED.min(bytes).div_ceil(width));
    let staged = Buffer::snapshot(device, &seed)?;
    Ok(then(
        Work::Repeat { seed: seed.len(), bytes, pattern: pattern.into() },
        &[Operand::home(staged.view(), Access::Read), target],
    ))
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
