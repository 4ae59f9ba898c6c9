//! A thread that takes over a stream's calls of the driver during a burst of launches.
//!
//! The driver takes longer over a launch than the runtime does, so with this they overlap. Only a
//! thread that is already spinning is given work: no launch ever waits for one to wake, and outside
//! a burst every call is made by the submitter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use usm_runtime::sync::{Condvar, Mutex};
use usm_runtime::system;

/// A *burst* is this many launches within `BURST_TIME`, with no other call between them.
const BURST_LAUNCHES: u32 = 16;
const BURST_TIME: Duration = Duration::from_micros(250);

/// How long the thread spins for more, and how long it then sleeps before it ends.
const LINGER: [Duration; 2] = [Duration::from_micros(100), Duration::from_millis(200)];

/// With fewer cores than this, the thread would only take time from the others.
const CORES: usize = 4;

/// A *packet* is a launch or a signal, and to *issue* it is to make its calls of the driver. One
/// thread at a time offers packets. They are issued in that order: by the feeder's thread if it
/// takes them, and otherwise by the thread that offered them.
pub(crate) struct Feeder<P> {
    state: Mutex<State<P>>,
    woken: Condvar,
    /// How many packets it has taken, and how many of those it has issued.
    taken: AtomicU64,
    issued: AtomicU64,
    /// The launches since anything else happened.
    streak: AtomicU32,
    /// Whether the machine has enough cores for the thread.
    is_wanted: bool,
    linger: [Duration; 2],
}

struct State<P> {
    phase: Phase,
    packets: Vec<P>,
    /// Launches are timed in windows of `BURST_LAUNCHES`. This is when the current one began.
    window_began: Instant,
    /// Whether the last whole window was a burst.
    is_burst: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Absent,
    Asleep,
    Waking,
    Spinning,
}

impl<P: Send + 'static> Feeder<P> {
    pub(crate) fn new() -> Arc<Self> {
        Self::with(system::cores() >= CORES, LINGER)
    }

    fn with(is_wanted: bool, linger: [Duration; 2]) -> Arc<Self> {
        let state = State {
            phase: Phase::Absent,
            packets: Vec::new(),
            window_began: Instant::now(),
            is_burst: false,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            woken: Condvar::default(),
            taken: AtomicU64::new(0),
            issued: AtomicU64::new(0),
            streak: AtomicU32::new(0),
            is_wanted,
            linger,
        })
    }

    fn is_behind(&self) -> bool {
        self.issued.load(Ordering::Acquire) < self.taken.load(Ordering::Acquire)
    }

    /// Takes a launch during a burst, or gives it back once all earlier packets are issued. `issuer`
    /// makes what a new thread issues packets with.
    pub(crate) fn offer_launch<F: FnMut(&mut dyn Iterator<Item = P>) + Send + 'static>(
        self: &Arc<Self>,
        packet: P,
        issuer: impl FnOnce() -> F,
    ) -> Option<P> {
        let streak = self.streak.load(Ordering::Relaxed).wrapping_add(1);
        self.streak.store(streak, Ordering::Relaxed);
        if !self.is_wanted || streak < BURST_LAUNCHES {
            return self.offer(packet);
        }
        let mut state = self.state.lock();
        if streak.is_multiple_of(BURST_LAUNCHES) {
            let now = Instant::now();
            state.is_burst = streak > BURST_LAUNCHES && now - state.window_began < BURST_TIME;
            state.window_began = now;
        }
        match (state.phase, state.is_burst) {
            (Phase::Spinning, is_burst) if is_burst || self.is_behind() => {
                return self.take(&mut state, packet);
            }
            (Phase::Asleep, true) => {
                state.phase = Phase::Waking;
                self.woken.notify_one();
            }
            (Phase::Absent, true) => {
                let (feeder, issue) = (self.clone(), issuer());
                let thread = std::thread::Builder::new().name("usm-cuda-feeder".into());
                if thread.spawn(move || feeder.serve(issue)).is_ok() {
                    state.phase = Phase::Waking;
                }
            }
            _ => {}
        }
        Some(packet)
    }

    /// Takes a packet if earlier ones are still to be issued, or else gives it back.
    pub(crate) fn offer(&self, packet: P) -> Option<P> {
        match self.is_behind().then(|| self.state.lock()) {
            Some(mut state) if state.phase == Phase::Spinning => self.take(&mut state, packet),
            _ => Some(packet),
        }
    }

    fn take(&self, state: &mut State<P>, packet: P) -> Option<P> {
        state.packets.push(packet);
        self.taken.store(self.taken.load(Ordering::Relaxed) + 1, Ordering::Release);
        None
    }

    /// Says that the launches so far are no part of a burst.
    pub(crate) fn end_streak(&self) {
        self.streak.store(0, Ordering::Relaxed);
    }

    /// Waits until every packet is issued. The caller is the one who offers them.
    pub(crate) fn catch_up(&self) {
        self.end_streak();
        while self.is_behind() {
            std::thread::yield_now();
        }
    }

    fn serve(&self, mut issue: impl FnMut(&mut dyn Iterator<Item = P>)) {
        let mut batch = Vec::new();
        loop {
            let mut state = self.state.lock();
            if state.phase == Phase::Spinning && state.packets.is_empty() {
                state.phase = Phase::Asleep;
                state =
                    self.woken.wait_while_for(state, self.linger[1], |s| s.phase == Phase::Asleep);
                if state.phase == Phase::Asleep {
                    state.phase = Phase::Absent;
                    return;
                }
            }
            state.phase = Phase::Spinning;
            std::mem::swap(&mut state.packets, &mut batch);
            drop(state);

            let count = batch.len() as u64;
            if count > 0 {
                issue(&mut batch.drain(..));
                self.issued.fetch_add(count, Ordering::Release);
            }
            let began = Instant::now();
            while !self.is_behind() && began.elapsed() < self.linger[0] {
                std::hint::spin_loop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_are_issued_in_order_whichever_thread_issues_them() {
        // It spins for longer than a time slice, so that it takes packets on a busy machine too.
        let linger = [50, 200].map(Duration::from_millis);
        let (feeder, log) = (Feeder::<u32>::with(true, linger), Arc::new(Mutex::new(Vec::new())));
        let issuer = || {
            let log = log.clone();
            move |packets: &mut dyn Iterator<Item = u32>| packets.for_each(|n| log.lock().push(n))
        };
        let (mut next, mut own) = (0, 0);
        // Each pause is long enough for the thread to sleep, and the last for it to end.
        for pause in [0, 100, 100, 400, 0] {
            let (start, taken) = (next, feeder.taken.load(Ordering::Relaxed));
            while next < start + 5000 || feeder.taken.load(Ordering::Relaxed) == taken {
                assert!(next < start + 100_000_000, "the thread never took a packet");
                let kept = match next % 2 {
                    0 => feeder.offer_launch(next, issuer),
                    _ => feeder.offer(next),
                };
                own += kept.map_or(0, |packet| (log.lock().push(packet), 1).1);
                next += 1;
            }
            feeder.catch_up();
            assert!(log.lock().iter().copied().eq(0..next));
            std::thread::sleep(Duration::from_millis(pause));
        }
        assert!(own >= 5 * BURST_LAUNCHES, "launches before a burst were taken");
    }
}
