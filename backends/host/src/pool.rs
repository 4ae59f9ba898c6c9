//! The threads that help with a launch.
//!
//! Whoever has the work starts on it at once, and never waits for a helper to wake. Each thread has a
//! *share* of the parts, and takes from the others' when its own is done. So in a series of launches a
//! thread mostly meets the same elements, which its cache still has.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use usm_runtime::sync::Mutex;
use usm_runtime::system;

/// The stack of a thread that runs kernels, whose private arrays live there.
pub(crate) const STACK: usize = 16 << 20;

/// How long a thread looks for more work before it sleeps. Waking it takes about as long.
pub(crate) const LINGER: Duration = Duration::from_micros(60);

/// How many others each thread wakes for a job, so that no one thread has to wake them all.
const FAN_OUT: usize = 4;

/// A value with a line of the cache to itself.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

type Work<'a> = dyn Fn(usize) + Sync + 'a;

struct Job {
    /// It lives until every part is done.
    work: *const Work<'static>,
    parts: usize,
    /// The next part of each thread's share.
    shares: Box<[Apart<AtomicUsize>]>,
    done: AtomicUsize,
    owner: Thread,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

// SAFETY: the work is `Sync`, and all else is `Send` and `Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

#[derive(Default)]
struct Mailbox {
    is_full: AtomicBool,
    job: Mutex<Option<Arc<Job>>>,
}

/// A thread of the pool. It starts when it is first needed. If it cannot, the others take its
/// share.
struct Helper {
    mailbox: Apart<Mailbox>,
    thread: std::sync::OnceLock<Option<Thread>>,
}

/// The owner of a job has the number zero, so the helper with the number `n` is at `n - 1`.
static HELPERS: LazyLock<Box<[Helper]>> = LazyLock::new(|| {
    (1..system::cores())
        .map(|_| Helper { mailbox: Apart::default(), thread: Default::default() })
        .collect()
});

/// How many threads can share a job.
pub(crate) fn threads() -> usize {
    HELPERS.len() + 1
}

/// Spins until `holds` is true, or for about `limit`. Returns whether it became true.
pub(crate) fn linger(limit: Duration, holds: impl Fn() -> bool) -> bool {
    let mut began = None;
    loop {
        for _ in 0..64 {
            if holds() {
                return true;
            }
            std::hint::spin_loop();
        }
        if began.get_or_insert_with(Instant::now).elapsed() > limit {
            return false;
        }
        // There may be more threads with work than cores.
        thread::yield_now();
    }
}

/// Calls `work` once with each number below `parts`, on this thread and on up to `threads - 1` others.
pub(crate) fn share(threads: usize, parts: usize, work: impl Fn(usize) + Sync) {
    let threads = threads.min(parts);
    if threads <= 1 {
        return (0..parts).for_each(work);
    }
    let threads = threads.min(self::threads());
    // SAFETY: only the lifetime changes, and this does not return while a part can still be started.
    let work = unsafe { std::mem::transmute::<*const Work<'_>, *const Work<'static>>(&work) };
    let shares =
        (0..threads).map(|share| Apart(AtomicUsize::new(parts * share / threads))).collect();
    let (done, panic) = Default::default();
    let job = Arc::new(Job { work, parts, shares, done, owner: thread::current(), panic });
    job.join(0);
    let is_done = || job.done.load(Ordering::Acquire) == parts;
    if !linger(LINGER, is_done) {
        while !is_done() {
            thread::park();
        }
    }
    let panic = job.panic.lock().take();
    if let Some(payload) = panic {
        resume_unwind(payload);
    }
}

impl Job {
    /// The part after the last of a share.
    fn end(&self, share: usize) -> usize {
        self.parts * (share + 1) / self.shares.len()
    }

    fn has_parts(&self, share: usize) -> bool {
        self.shares[share].0.load(Ordering::Relaxed) < self.end(share)
    }

    /// Passes the job on, and works until no part is left to start.
    fn join(self: &Arc<Self>, number: usize) {
        let (threads, mut done) = (self.shares.len(), 0);
        for next in (FAN_OUT * number + 1..threads).take(FAN_OUT) {
            if number == 0 || (next..threads).any(|share| self.has_parts(share)) {
                post(next, self.clone());
            }
        }
        for share in (number..threads).chain(0..number) {
            while self.has_parts(share) {
                let part = self.shares[share].0.fetch_add(1, Ordering::Relaxed);
                if part < self.end(share) {
                    // SAFETY: this part is not done, so the owner is still waiting.
                    let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.work)(part) }));
                    outcome.unwrap_or_else(|payload| *self.panic.lock() = Some(payload));
                    done += 1;
                }
            }
        }
        if done > 0
            && self.done.fetch_add(done, Ordering::Release) + done == self.parts
            && number != 0
        {
            self.owner.unpark();
        }
    }
}

/// Gives a helper a job, in place of any that it has not got round to.
fn post(number: usize, job: Arc<Job>) {
    let Helper { mailbox: Apart(mailbox), thread } = &HELPERS[number - 1];
    *mailbox.job.lock() = Some(job);
    mailbox.is_full.store(true, Ordering::Release);
    let start = || {
        let builder = thread::Builder::new().name("usm-kernel".into()).stack_size(STACK);
        builder.spawn(move || serve(number, mailbox)).ok().map(|handle| handle.thread().clone())
    };
    thread.get_or_init(start).iter().for_each(Thread::unpark);
}

fn serve(number: usize, mailbox: &Mailbox) {
    let is_full = || mailbox.is_full.load(Ordering::Acquire);
    loop {
        if !linger(LINGER, is_full) {
            while !is_full() {
                thread::park();
            }
        }
        mailbox.is_full.swap(false, Ordering::AcqRel);
        let job = mailbox.job.lock().take();
        job.inspect(|job| job.join(number));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_runs_once_while_threads_compete_for_the_helpers() {
        thread::scope(|scope| {
            for owner in 0..3 {
                scope.spawn(move || {
                    for parts in 0..200 {
                        let runs = Vec::from_iter((0..parts).map(|_| AtomicUsize::new(0)));
                        share(2 + owner * 7, parts, |part| {
                            _ = runs[part].fetch_add(1, Ordering::Relaxed)
                        });
                        assert!(runs.into_iter().all(|runs| runs.into_inner() == 1));
                    }
                });
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_owner_after_all_other_parts() {
        let runs = AtomicUsize::new(0);
        let work = |part| {
            assert_ne!(part, 7);
            runs.fetch_add(1, Ordering::Relaxed);
        };
        let outcome = catch_unwind(|| share(2, 8, work));
        assert_eq!((outcome.is_err(), runs.into_inner()), (true, 7));
    }
}
