//! Copies and fills that the host's own processor performs.

use std::mem::MaybeUninit;

use super::Location;
use crate::support::sync::Mutex;
use crate::support::{Result, system};

/// More threads than this do not move memory any faster.
const MAX_THREADS: usize = 12;

/// Starting a thread pays only if it then moves this many bytes.
const BYTES_PER_THREAD: usize = 4 << 20;

/// How many threads should share in moving this many bytes.
pub(crate) fn threads_for(bytes: usize) -> usize {
    (bytes / BYTES_PER_THREAD).clamp(1, system::cores().min(MAX_THREADS))
}

/// Has `threads` threads, the caller among them, draw from `items`. Returns the first error.
pub(crate) fn share_out<T: Send, E: Send>(
    threads: usize,
    mut items: impl Iterator<Item = T> + Send,
    work: impl Fn(&mut dyn Iterator<Item = T>) -> Result<(), E> + Sync,
) -> Result<(), E> {
    if threads == 1 {
        return work(&mut items);
    }
    let (items, mut outcome) = (Mutex::new(items), Mutex::new(Ok(())));
    let draw = || {
        if let Err(error) = work(&mut std::iter::from_fn(|| items.lock().next())) {
            let mut outcome = outcome.lock();
            if outcome.is_ok() {
                *outcome = Err(error);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // If a thread cannot start, the others take its share.
            let _ = std::thread::Builder::new().name("usm-copy".into()).spawn_scoped(scope, draw);
        }
        draw();
    });
    std::mem::replace(outcome.get_mut(), Ok(()))
}

fn in_pieces<T: Send>(
    bytes: usize,
    pieces: impl Iterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let Ok(()) = share_out(threads_for(bytes), pieces, |pieces| {
        pieces.for_each(&work);
        Ok::<_, std::convert::Infallible>(())
    });
}

/// Copies between slices of one length, on several threads if they are large.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    // SAFETY: the layouts are the same, and `copy_into` writes only initialised bytes.
    copy_into(from, unsafe { &mut *(std::ptr::from_mut(to) as *mut [MaybeUninit<u8>]) });
}

pub(crate) fn copy_into(from: &[u8], to: &mut [MaybeUninit<u8>]) {
    let piece = from.len().div_ceil(threads_for(from.len())).max(1);
    in_pieces(from.len(), from.chunks(piece).zip(to.chunks_mut(piece)), |(from, to)| {
        to.write_copy_of_slice(from);
    });
}

/// Repeats `pattern` over `to`, whose length is a multiple of the pattern's.
pub fn fill(to: &mut [u8], pattern: &[u8]) {
    /// Copying forward from a prefix of this size reads only from the cache.
    const PREFIX: usize = 8 << 10;

    let piece = to.len().div_ceil(threads_for(to.len())).max(1).next_multiple_of(pattern.len());
    in_pieces(to.len(), to.chunks_mut(piece), |to| {
        if let [byte] = pattern {
            return to.fill(*byte);
        }
        to[..pattern.len()].copy_from_slice(pattern);
        let (mut done, mut step) = (pattern.len(), pattern.len());
        while done < to.len() {
            let bytes = step.min(to.len() - done);
            to.copy_within(..bytes, done);
            done += bytes;
            if step < PREFIX {
                step = done;
            }
        }
    });
}

/// Copies between locations that the host shares. The destination may be uninitialised.
///
/// # Safety
///
/// Both are allocated and disjoint, and no other access conflicts with the copy.
pub unsafe fn copy_between(from: Location, to: Location, len: usize) {
    use std::slice::{from_raw_parts, from_raw_parts_mut};
    // SAFETY: the caller's promise; drivers allocate initialised memory.
    unsafe { copy_into(from_raw_parts(from.pointer(), len), from_raw_parts_mut(to.pointer(), len)) }
}

/// The bytes at a location that the host shares, to write.
///
/// # Safety
///
/// They are allocated for `'a`, and nothing else touches them meanwhile.
pub unsafe fn bytes_mut<'a>(at: Location, len: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise; drivers allocate initialised memory.
    unsafe { std::slice::from_raw_parts_mut(at.pointer(), len) }
}
