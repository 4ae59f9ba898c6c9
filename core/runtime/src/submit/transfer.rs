//! Copies from and to ordinary slices.
//!
//! A driver copies pageable memory at a fraction of the bus's speed, because one thread moves it
//! through the driver's own pinned buffer. Here several threads each move chunks through pinned
//! blocks from the pool, and every chunk is an ordinary command.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::operand::Operand;
use super::{Command, listing};
use crate::driver::cpu;
use crate::execute::{Buffer, Event, View};
use crate::graph::{Access, Phase};
use crate::support::sync::Mutex;
use crate::support::{Error, Result};

/// How many chunks each thread keeps in flight: one on the bus while it works on the other.
const DEPTH: usize = 2;

/// The length of the chunks of a transfer: large enough to hide the cost of a command, and small
/// enough that every thread has several.
fn chunk_size(bytes: usize) -> usize {
    (bytes / (4 * cpu::threads_for(bytes))).next_power_of_two().clamp(256 << 10, 4 << 20)
}

fn chunk_range(index: usize, size: usize, len: usize) -> Range<usize> {
    index * size..index * size + len
}

impl Command<'_> {
    /// Copies a slice into an array. The slice is finished with when this returns.
    ///
    /// # Safety
    ///
    /// `to` is [exclusive](View), and as long as `data`.
    pub unsafe fn upload(&self, data: &[u8], to: View<'_>) -> Result<Event> {
        self.admit([(to, Access::Overwrite)])?;
        if data.is_empty() {
            return Ok(self.submit_marker("upload", &[]));
        }
        if self.queue.options.in_order {
            self.queue.enter_postponed();
        }
        if self.queue.options.staging {
            // A copy that is made here and now is ordered with nothing, and has no time on the device.
            let is_ready = self.after.is_empty()
                && !self.queue.options.profiling
                && self.queue.last().is_none();
            // SAFETY: the caller's promise.
            if is_ready && unsafe { to.try_overwrite(data) } {
                return Ok(Event::ended("upload", self.label, None));
            }
        } else if !self.is_held(to) {
            // SAFETY: the caller's promise covers `to`, and the copy, which only reads `data`,
            // retires before this returns.
            let event = unsafe {
                self.copy(Buffer::borrowed(to.device(), data.as_ptr(), data.len()).view(), to)?
            };
            event.wait_for_driver();
            return Ok(event);
        }
        // SAFETY: the caller's promise.
        unsafe { self.upload_in_chunks(data, to) }
    }

    /// Whether a write of `to` would wait for a closed gate or a host task.
    fn is_held(&self, to: View<'_>) -> bool {
        let (conflicts, last) = (to.conflicts(Access::Overwrite), self.queue.last());
        self.after.iter().for_each(Event::enter);
        let after = self.after.iter().map(|event| &event.0);
        conflicts.starting_at(0).chain(after).chain(&last).any(|node| node.phase() < Phase::Free)
    }

    /// Uploads through staging memory, with one command for each chunk.
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload).
    unsafe fn upload_in_chunks(&self, data: &[u8], to: View<'_>) -> Result<Event> {
        let (size, mut events) = (chunk_size(data.len()), Mutex::new(Vec::new()));
        let (begun, _whole) = (AtomicBool::new(false), (data.len() > size).then(|| to.reserve()));
        let chunks = data.chunks(size).enumerate();
        cpu::share_out(cpu::threads_for(data.len()), chunks, |chunks| {
            let mut own: Vec<Event> = Vec::new();
            for (index, chunk) in chunks {
                // Behind a task, allocation bounds the chunks. Behind a gate, nothing may.
                if let Some(earlier) = own.iter().rev().nth(DEPTH - 1)
                    && earlier.0.phase() >= Phase::Free
                {
                    earlier.0.wait();
                }
                let staged = Buffer::snapshot(to.device(), chunk)?;
                let part = to.slice(chunk_range(index, size, chunk.len()));
                // SAFETY: `to` is exclusive, and each part of it goes to one thread.
                own.push(unsafe { self.copy(staged.view(), part) }?);
                begun.store(true, Ordering::Relaxed);
            }
            events.lock().append(&mut own);
            Ok(())
        })
        .inspect_err(|cause: &Error| {
            // A mixture of old and new data must never be shown.
            if begun.load(Ordering::Relaxed) {
                cause.report();
                let after = &[Event::ended("upload", None, Some(cause.clone()))];
                Command { after, ..*self }
                    .submit_marker("upload", &[Operand::home(to, Access::Overwrite)]);
            }
        })?;
        Ok(self.join("upload", events.get_mut()))
    }

    /// Waits for an array's writers, and copies it into `out`, which may be uninitialised.
    ///
    /// # Safety
    ///
    /// `out` is valid for writing as many bytes as `from` has, and nothing else uses it meanwhile.
    pub unsafe fn download(&self, from: View<'_>, out: *mut u8) -> Result<()> {
        // This also keeps what a failed command wrote from ever being shown.
        listing::check_access(from, Access::Read)?;
        let _held = from.hold(Access::Read)?;
        let (aside, bytes) = (self.aside(), from.bytes());
        if !self.queue.options.staging {
            // SAFETY: the caller's promise, and the copy retires before this returns.
            let event =
                unsafe { aside.copy(from, Buffer::borrowed(from.device(), out, bytes).view()) }?;
            event.wait_for_driver();
            return event.wait();
        }
        // SAFETY: the caller's promise; `MaybeUninit` asks nothing of the contents.
        let out = unsafe { std::slice::from_raw_parts_mut(out.cast(), bytes) };
        if from.storage.is_host_visible() {
            let current = from.read_on_host()?;
            // SAFETY: the bytes are current, and no write can be submitted while they are held.
            cpu::copy_into(unsafe { std::slice::from_raw_parts(current.start(), bytes) }, out);
            return Ok(());
        }

        let size = chunk_size(bytes);
        cpu::share_out(cpu::threads_for(bytes), out.chunks_mut(size).enumerate(), |chunks| {
            let mut arriving = VecDeque::new();
            loop {
                for (index, chunk) in chunks.take(DEPTH - arriving.len()) {
                    let staged = Buffer::staging(from.device(), chunk.len())?;
                    let part = from.slice(chunk_range(index, size, chunk.len()));
                    // SAFETY: `staged` is new and of the same length.
                    unsafe { aside.copy(part, staged.view()) }?;
                    arriving.push_back((staged, chunk));
                }
                let Some((staged, chunk)) = arriving.pop_front() else { return Ok(()) };
                let start = staged.view().read_on_host()?.start();
                // SAFETY: `staged` holds this many bytes, and its one writer has retired.
                chunk
                    .write_copy_of_slice(unsafe { std::slice::from_raw_parts(start, chunk.len()) });
            }
        })
    }
}
