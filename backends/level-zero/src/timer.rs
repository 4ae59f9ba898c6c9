//! When commands ran, by the device's own timestamps.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use usm_runtime::driver::{RawKind, STREAM_DEPTH, Ticket};
use usm_runtime::sync::Mutex;
use usm_runtime::{Because, ErrorKind, Result};

use crate::api::call;
use crate::context::Context;
use crate::memory::plain;
use crate::stream::{Slot, Stream};

pub(crate) struct Timer {
    context: Arc<Context>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Host memory with two timestamps for each command in flight, once any has been timed.
    stamps: Option<usize>,
    /// The commands that were timed, and not yet asked about.
    timed: Vec<Ticket>,
    /// The last timestamp that was read, with the bits that the device lacks, and when that was.
    last: Option<(u128, Instant)>,
    /// The count from which spans are measured.
    origin: Option<u128>,
}

/// Restores the high bits of a counter that has only `bits` bits. Of all the counts whose low bits
/// are those of `stamp`, this is the nearest to `expected`.
fn unwrap(stamp: u64, bits: u32, expected: u128) -> u128 {
    let period = 1_u128 << bits;
    let earliest = expected - period / 2;
    earliest + (u128::from(stamp).wrapping_sub(earliest) & (period - 1))
}

impl Timer {
    pub(crate) fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), state: Mutex::default() }
    }

    fn stamps_of(&self, state: &mut State, ticket: Ticket) -> Result<*mut [u64; 2]> {
        let properties = &self.context.properties;
        if properties.ticks_a_second == 0 || !(1..=64).contains(&properties.timestamp_bits) {
            return Err(ErrorKind::Unsupported.because("the device has no timestamps"));
        }
        let bytes = properties.groups.len() * STREAM_DEPTH as usize * size_of::<[u64; 2]>();
        let allocate = || self.context.allocate(plain(RawKind::Host, bytes));
        let start = *state.stamps.insert(state.stamps.map_or_else(allocate, Ok)?);
        let index = ticket.stream * STREAM_DEPTH as usize + (ticket.number % STREAM_DEPTH) as usize;
        Ok(std::ptr::with_exposed_provenance_mut::<[u64; 2]>(start).wrapping_add(index))
    }

    fn stamp(&self, stream: &Stream, ticket: Ticket, which: usize) -> Result<()> {
        let to = self.stamps_of(&mut self.state.lock(), ticket)?.cast::<u64>().wrapping_add(which);
        // SAFETY: the place is aligned host memory, and this command's own until it retires.
        stream.append(ticket.number, |Slot { list, signal, count, waits }| unsafe {
            call!(zeCommandListAppendWriteGlobalTimestamp(list, to, signal, count, waits))
        })
    }

    pub(crate) fn start(&self, stream: &Stream, ticket: Ticket) -> Result<()> {
        self.stamp(stream, ticket, 0).map(|()| self.state.lock().timed.push(ticket))
    }

    /// Does nothing for a command that is not timed.
    pub(crate) fn stop(&self, stream: &Stream, ticket: Ticket) -> Result<()> {
        let is_timed = self.state.lock().timed.iter().rev().any(|timed| *timed == ticket);
        if is_timed { self.stamp(stream, ticket, 1) } else { Ok(()) }
    }

    /// The device's counter wraps, within an hour on some. The host's clock says how often.
    pub(crate) fn take_span(&self, ticket: Ticket) -> Result<Range<Duration>> {
        let state = &mut *self.state.lock();
        let place = state.timed.iter().position(|timed| *timed == ticket);
        state.timed.remove(place.ok_or_else(Ticket::untimed)?);
        // SAFETY: the command is complete, so both are written, and it has not yet retired.
        let [start, end] = unsafe { self.stamps_of(state, ticket)?.read_volatile() };

        let properties = &self.context.properties;
        let (bits, rate) = (properties.timestamp_bits, u128::from(properties.ticks_a_second));
        let expected = match state.last {
            Some((last, then)) => last + then.elapsed().as_nanos() * rate / 1_000_000_000,
            None => 4 << bits,
        };
        let length = u128::from(end.wrapping_sub(start)) & ((1 << bits) - 1);
        let end = unwrap(end, bits, expected.max(2 << bits));
        state.last = Some((end, Instant::now()));
        // Only differences count, so the origin moves to where a duration can hold them.
        let origin = *state.origin.get_or_insert(end.saturating_sub(86_400 * rate));
        let time = |ticks: u128| {
            Duration::from_nanos((ticks.saturating_sub(origin) * 1_000_000_000 / rate) as u64)
        };
        Ok(time(end - length)..time(end))
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        if let State { stamps: Some(stamps), timed, .. } = self.state.get_mut()
            && timed.is_empty()
        {
            // SAFETY: every timed command is complete, and streams are idle when they are closed.
            let _ = unsafe { self.context.free(*stamps) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::unwrap;

    #[test]
    fn a_stamp_is_placed_nearest_to_what_the_host_expects() {
        assert_eq!(unwrap(0x02, 8, 0x4fe), 0x502);
        assert_eq!(unwrap(0xfd, 8, 0x503), 0x4fd);
        assert_eq!(unwrap(0xab10, 8, 0x912), 0x910);
        assert_eq!(unwrap(u64::MAX, 64, 4 << 64), (4 << 64) - 1);
    }
}
