//! Running consecutive launches as one kernel.
//!
//! Take `q.launch(n, square(&x, &mut t))`, `q.launch(n, add(&t, &mut y))` and `drop(t)`, in a loop.
//!
//! 1. The first time, both go straight into the graph. The `predictor` sees that `add` could have been
//!    fused with `square`, so from now on `square` is postponed.
//! 2. The queue's `window` then keeps both. Their events exist, but the graph knows nothing of them.
//!    The drop of `t` only marks it.
//! 3. Something looks, or the window is full, or a tenth of a millisecond passes. `runs` cuts the
//!    window into runs that may be fused, and `link` describes each as a chain, with `t` as a temporary.
//! 4. If the chain's kernel is not ready, the launches enter the graph as they would have. Otherwise
//!    `enter` gives the graph one command, which binds, is dispatched and retires for them all.
//!
//! A group or a recording has all its operations at hand, and so needs only the cutting and linking.
//! `execute/postponed.rs` says how nothing can overtake a window.

mod enter;
mod link;
mod part;
mod predictor;
mod runs;
mod window;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

pub(super) use link::Fate;
use link::Linked;
pub(super) use part::Part;
pub(super) use window::Window;

use crate::driver::cache;
use crate::execute::{
    CommandQueue, Device, Fusion, QueueOptions, Readiness, Urgency, Use, fused_program,
};
use crate::support::{Because, ErrorKind, Result};

/// What `USM_FUSION` asks for.
static MODE: LazyLock<Result<Fusion, String>> = LazyLock::new(|| {
    match &*std::env::var_os("USM_FUSION").unwrap_or_default().to_string_lossy() {
        "" | "on" => Ok(Fusion::On),
        "off" => Ok(Fusion::Off),
        "eager" => Ok(Fusion::Eager),
        other => Err(format!("USM_FUSION is `{other}`; set it to `on`, `off` or `eager`")),
    }
});

/// When a queue with these options fuses. One that times each launch never does.
pub(super) fn mode(options: QueueOptions) -> Result<Fusion> {
    let asked = MODE.clone().map_err(|problem| ErrorKind::InvalidArgument.because(problem))?;
    Ok(match options.fusion {
        _ if options.profiling => Fusion::Off,
        Fusion::On => asked,
        own => own,
    })
}

/// What fusion has done away with.
#[derive(Clone, Copy, Default)]
pub(super) struct Savings {
    kernels: u64,
    operations: u64,
    bytes: u64,
}

impl Savings {
    /// Adds it to the device's statistics.
    pub(super) fn count(&self, device: &Device) {
        if self.kernels > 0 {
            device.counters.fused_kernels.fetch_add(self.kernels, Relaxed);
            device.counters.fused_operations.fetch_add(self.operations, Relaxed);
            device.counters.elided_bytes.fetch_add(self.bytes, Relaxed);
        }
    }
}

/// The operations of a group, with one in place of each run that was fused.
#[derive(Default)]
pub(super) struct FusedList {
    pub(super) parts: Vec<Part>,
    pub(super) savings: Savings,
    /// Whether any run could be fused, and whether the kernel of one was not ready.
    pub(super) has_chain: bool,
    pub(super) is_provisional: bool,
}

impl FusedList {
    pub(super) fn unchanged(parts: &[Part]) -> Self {
        Self { parts: parts.iter().map(Part::duplicate).collect(), ..Self::default() }
    }
}

/// Why a run is not fused.
pub(super) enum Unfused {
    Alone,
    NotReady,
    Refused(Arc<str>),
}

/// Makes one operation of several, for one queue.
pub(super) struct Fuser {
    device: Arc<Device>,
    is_eager: bool,
    /// Whether `USM_DUMP` is set.
    explains: bool,
}

impl Fuser {
    fn new(queue: &CommandQueue) -> Self {
        let is_eager = queue.options.fusion == Fusion::Eager;
        Self { device: queue.device.clone(), is_eager, explains: cache::is_dumping() }
    }

    /// Fuses what it can of a list. `fate` is asked of an array that the run in that range writes.
    pub(super) fn fuse_all(
        &self,
        parts: &[Part],
        is_repeated: bool,
        fate: impl Fn(Range<usize>, &Use) -> Fate,
    ) -> FusedList {
        let (mut list, mut start) = (FusedList::default(), 0);
        while start < parts.len() {
            let (len, cut) = runs::first(&self.device, &parts[start..]);
            let run = start..start + len;
            let fate = |used: &Use| fate(run.clone(), used);
            let outcome = self.fuse(&parts[run.clone()], is_repeated, fate, &mut list.savings);
            self.explain(&parts[start..], len, cut, outcome.as_ref().err());
            list.has_chain |= len > 1;
            list.is_provisional |= matches!(outcome, Err(Unfused::NotReady));
            match outcome {
                Ok(fused) => list.parts.push(fused),
                Err(_) => list.parts.extend(parts[run].iter().map(Part::duplicate)),
            }
            start += len;
        }
        list
    }

    /// One operation for a run, if its kernel is ready.
    fn fuse(
        &self,
        run: &[Part],
        is_repeated: bool,
        fate: impl Fn(&Use) -> Fate,
        savings: &mut Savings,
    ) -> Result<Part, Unfused> {
        if run.len() == 1 {
            return Err(Unfused::Alone);
        }
        let urgency = match (self.is_eager, is_repeated) {
            (true, _) => Urgency::Now,
            (_, true) => Urgency::Soon,
            _ => Urgency::WhenWorthIt,
        };
        let linked = Linked::new(run, fate);
        match fused_program(&self.device, &linked.signature, &linked, linked.items, urgency) {
            Readiness::Ready(program) => {
                savings.kernels += 1;
                savings.operations += run.len() as u64;
                savings.bytes += linked.elided_bytes() as u64;
                Ok(linked.into_part(program, self.device.info()))
            }
            Readiness::Later => Err(Unfused::NotReady),
            Readiness::Never(reason) => Err(Unfused::Refused(reason)),
        }
    }

    /// Says in `USM_DUMP` what became of the first so many of some parts, and why the next is not among them.
    fn explain(&self, parts: &[Part], len: usize, cut: &str, unfused: Option<&Unfused>) {
        if !self.explains || parts.len() == 1 && cut == runs::END {
            return;
        }
        let names =
            Vec::from_iter(parts[..len].iter().map(|part| format!("`{}`", part.work.name())))
                .join(", ");
        let mut text = match unfused {
            None => format!("Fused: {names}.\n"),
            Some(Unfused::Alone) => format!("Alone: {names}.\n"),
            Some(Unfused::NotReady) => format!("Apart, until their kernel is compiled: {names}.\n"),
            Some(Unfused::Refused(reason)) => format!("Apart: {names}, since {reason}.\n"),
        };
        text += &match parts.get(len) {
            Some(next) => format!("`{}` does not join: {cut}.\n", next.work.name()),
            None => format!("Nothing joins: {cut}.\n"),
        };
        cache::dump(parts[0].work.name(), "fusion", || text.into());
    }
}
