//! The commands that one queue has postponed.
//!
//! Its lock comes before all others of the runtime. It is held while they enter the graph, so whoever
//! has called [`enter_all`](Postponed::enter_all) finds them there. It is never held while another
//! window is asked to enter its own.

use std::sync::{Arc, Weak};
use std::time::Duration;

use smallvec::SmallVec;
use usm_language::chain::MOST_LINKS;

use super::predictor::{Predictor, Temporaries};
use super::{Fate, Fuser, Part, Savings, Unfused, enter, runs};
use crate::driver::DeviceKind;
use crate::execute::{
    CommandQueue, Event, Home, Identity, Kind, Launch, Locked, NodeRef, Postponed, Use, Work,
};
use crate::submit::operand::Operand;
use crate::support::sync::atomic::{AtomicBool, Ordering};
use crate::support::sync::{Instant, Mutex};

/// How long the timer lets the same command stay at the front before it enters them all.
const PATIENCE: Duration = Duration::from_micros(100);
/// The same for a queue that fuses eagerly, so that a slow test still gets its chains.
const PATIENCE_OF_A_TEST: Duration = Duration::from_millis(20);

/// How long the timer goes on looking at an empty window. Waking it costs a launch a system call.
const LINGER: Duration = Duration::from_millis(5);

/// The host has no driver's call to save, and fewer work-items than this stay in its cache anyway.
const FEWEST_ON_HOST: usize = 1 << 14;

pub(crate) struct Window {
    commands: Arc<CommandQueue>,
    pub(crate) fuser: Fuser,
    pub(crate) temporaries: Temporaries,
    /// Whether it has any. It is written under the lock of `state`.
    is_open: AtomicBool,
    state: Mutex<State>,
}

struct State {
    parts: Vec<Part>,
    /// The event of each, and those that it was told to follow.
    events: Vec<(NodeRef, SmallVec<[Event; 1]>)>,
    predictor: Predictor,
    /// Counts the changes of the front.
    front: u64,
    /// While the timer is looking: the front that it last saw, and since when.
    watch: Option<(u64, Instant)>,
}

/// Why commands leave a window.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Asked,
    Overdue,
    /// The last run may stay, since it may not be complete.
    Full,
}

impl Window {
    pub(crate) fn new(commands: &Arc<CommandQueue>) -> Arc<Self> {
        let state = State {
            parts: Vec::new(),
            events: Vec::new(),
            predictor: Predictor::new(),
            front: 0,
            watch: None,
        };
        Arc::new(Self {
            commands: commands.clone(),
            fuser: Fuser::new(commands),
            temporaries: Temporaries::default(),
            is_open: AtomicBool::new(false),
            state: Mutex::new(state),
        })
    }

    /// Whether to postpone an operation for the queue's own stream.
    ///
    /// Once the window holds something, even an operation that cannot be fused is postponed, since
    /// the temporaries of the earlier ones are often dropped only after it.
    pub(crate) fn wants(&self, work: &Work, operands: &[Operand<'_>]) -> bool {
        let is_seen = |launch: &Launch| {
            !launch.program.kernel.prints.is_empty() || launch.program.kernel.with_host
        };
        let is_plain = |own: &Operand<'_>| {
            own.view.storage.source != Home::Untracked && own.view.storage.kind != Kind::Staging
        };
        let may_wait = match work {
            Work::Launch(launch) => !is_seen(launch) && !launch.follows_pointers,
            Work::Repeat { .. } => is_plain(&operands[1]),
            Work::Fill { .. } | Work::Copy { .. } => operands.iter().all(is_plain),
            _ => false,
        };
        let info = self.commands.device.info();
        let is_host = info.runs_rust && info.kind == DeviceKind::Cpu;
        let may_gain = || !is_host || work.items().is_none_or(|items| items >= FEWEST_ON_HOST);
        may_wait
            && !operands.is_empty()
            && !operands.iter().any(Operand::writes_through)
            && (self.is_open.load(Ordering::Acquire)
                || self.fuser.is_eager
                || self.fuser.explains
                || may_gain()
                    && self.state.lock().predictor.expects_chain(
                        work,
                        operands,
                        self.commands.is_busy(),
                    ))
    }

    /// Keeps a command whose arrays are borrowed.
    pub(crate) fn postpone(
        self: &Arc<Self>,
        identity: Identity,
        after: &[Event],
        part: Part,
    ) -> Event {
        let (queue, own) = (&self.commands, Arc::downgrade(self) as Weak<dyn Postponed>);
        after.iter().filter(|event| event.0.identity.queue != queue.id).for_each(Event::enter);
        let node = queue.new_node(
            true,
            Some(&queue.device),
            Identity { postponed_by: Some(own), ..identity },
        );
        let mut state = loop {
            let mut state = self.state.lock();
            if state.parts.len() == MOST_LINKS {
                self.enter(&mut state, Cause::Full);
            } else if state.predictor.ends_round(&state.parts, &part) {
                self.enter(&mut state, Cause::Asked);
            }
            if state.watch.is_none() {
                state.watch = Some((state.front, Instant::now()));
                queue.device.postponed.watch(Arc::downgrade(self) as _);
            }
            let mut arrays = Locked::all(part.uses.iter().map(|used| &*used.storage));
            let Some(earlier) = part
                .uses
                .iter()
                .find_map(|used| arrays.postponer(&used.storage, used.access, Some(&**self)))
            else {
                self.is_open.store(true, Ordering::Release);
                for used in &part.uses {
                    arrays.note_borrow(used);
                    arrays.mark(&queue.device, used, self);
                }
                break state;
            };
            drop((arrays, state));
            earlier.enter_all();
        };
        state.front += u64::from(state.parts.is_empty());
        state.parts.push(part);
        state.events.push((node.clone(), after.iter().cloned().collect()));
        Event(node)
    }

    fn enter(&self, State { parts, events, predictor, front, .. }: &mut State, cause: Cause) {
        let (device, mut start) = (&self.commands.device, 0);
        while start < parts.len() {
            let (len, cut) = runs::first(device, &parts[start..]);
            let (end, is_last) = (start + len, start + len == parts.len());
            if cause == Cause::Full && start > 0 && is_last && parts[start].work.action().is_ok() {
                break;
            }
            let (run, later) = parts[start..].split_at(len);
            let fate = |used: &Use| {
                let is_read_later = later
                    .iter()
                    .flat_map(|part| &part.uses)
                    .any(|own| own.storage.id == used.storage.id);
                match !is_read_later && used.storage.has_only_owners(0) {
                    true => {
                        Fate::Dropped { is_blank: used.storage.is_blank(&used.range, Some(self)) }
                    }
                    false => Fate::Kept,
                }
            };
            let mut savings = Savings::default();
            let fused = self.fuser.fuse(run, false, fate, &mut savings);
            if cut == runs::NEW_ROUND && len > 1 {
                predictor.note_round(run, &later[0]);
            }
            match &fused {
                Ok(_) | Err(Unfused::NotReady) => predictor.reward(&run[0].work),
                Err(_) if start == 0 => {
                    predictor.charge(&run[0].work, cause != Cause::Asked || parts.len() > 1)
                }
                Err(_) => {}
            }

            let nodes = enter::record(&self.commands, run, &events[start..end]);
            let outcome = fused.and_then(|fused| enter::together(&self.commands, fused, &nodes));
            self.fuser.explain(&parts[start..], len, cut, outcome.as_ref().err());
            outcome.iter().for_each(|()| savings.count(device));
            for (part, node) in parts[start..end].iter_mut().zip(&nodes) {
                if outcome.is_err() {
                    enter::alone(&self.commands, part, node);
                }
                part.uses.iter().for_each(|used| used.storage.unmark(device, used, self));
            }
            start = end;
        }
        parts.drain(..start);
        events.drain(..start);
        *front += 1;
        self.is_open.store(!parts.is_empty(), Ordering::Release);
    }
}

impl Postponed for Window {
    fn enter_all(&self) {
        if self.is_open.load(Ordering::Acquire) {
            self.enter(&mut self.state.lock(), Cause::Asked);
        }
    }

    fn is_empty(&self) -> bool {
        !self.is_open.load(Ordering::Acquire)
    }

    fn tick(&self) -> bool {
        let Some(mut state) = self.state.try_lock() else { return true };
        let patience = if self.fuser.is_eager { PATIENCE_OF_A_TEST } else { PATIENCE };
        match state.watch {
            Some((front, _)) if front != state.front => {
                state.watch = Some((state.front, Instant::now()))
            }
            Some((_, since)) if state.parts.is_empty() && since.elapsed() > LINGER => {
                state.watch = None
            }
            Some((_, since)) if !state.parts.is_empty() && since.elapsed() >= patience => {
                self.enter(&mut state, Cause::Overdue);
            }
            _ => {}
        }
        state.watch.is_some()
    }

    fn note_temporary(&self, bytes: usize) {
        self.temporaries.note(bytes);
    }
}
