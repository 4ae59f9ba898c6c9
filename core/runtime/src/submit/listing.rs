//! What a thread may not do while it lists the operations of a group or a recording.
//!
//! Those run only after the closure has returned. So a command that the closure submits by itself
//! would run before them, out of the program's order, and no replay would repeat it. Likewise an
//! array that the closure reads would lack what they write.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::execute::View;
use crate::graph::Access;
use crate::support::sync::Mutex;
use crate::support::{Because, ErrorKind, RangeMap, Result};

/// What the operations so far do to each array, taken together, by the array's id.
pub(crate) type Uses = Mutex<FxHashMap<u64, RangeMap<Option<Access>>>>;

pub(crate) struct Listing {
    /// The id of its queue.
    pub(crate) queue: u64,
    pub(crate) is_recording: bool,
    pub(crate) uses: Arc<Uses>,
}

thread_local!(static OPEN: RefCell<Vec<Listing>> = const { RefCell::new(Vec::new()) });

/// This thread is listing operations, until this is dropped.
pub struct Listed(PhantomData<*const ()>);

impl Drop for Listed {
    fn drop(&mut self) {
        let _ = OPEN.try_with(|open| open.borrow_mut().pop());
    }
}

impl Listing {
    pub(crate) fn open(self) -> Listed {
        let _ = OPEN.try_with(|open| open.borrow_mut().push(self));
        Listed(PhantomData)
    }

    fn conflicts(&self, (view, access): (View<'_>, Access)) -> bool {
        let conflicts = |listed: &Access| listed.writes() || access.writes();
        let uses = self.uses.lock();
        uses.get(&view.storage.id)
            .is_some_and(|all| all.values(&view.range()).flatten().any(conflicts))
    }
}

/// Refuses `what`, with this advice, if this thread has a listing that forbids it.
#[inline]
fn refuse_if(forbids: impl Fn(&Listing) -> bool, what: &str, advice: &str) -> Result<()> {
    let find = |open: &RefCell<Vec<Listing>>| {
        open.borrow().iter().rfind(|listing| forbids(listing)).map(|listing| listing.is_recording)
    };
    let (call, lapse) = match OPEN.try_with(find) {
        Ok(Some(true)) => ("record", ", and no replay would repeat it"),
        Ok(Some(false)) => ("group", ""),
        _ => return Ok(()),
    };
    Err(ErrorKind::InvalidArgument.because(format!(
        "cannot {what} inside the closure of `{call}`: that would happen before the operations that \
         the closure has listed{lapse}. {advice} before or after `{call}`"
    )))
}

/// Checks a command of the queue with this id.
pub(crate) fn check_command<'a>(
    queue: u64,
    uses: impl Iterator<Item = (View<'a>, Access)> + Clone,
) -> Result<()> {
    refuse_if(
        |own| {
            own.is_recording || own.queue == queue || uses.clone().any(|used| own.conflicts(used))
        },
        "submit a command to a queue",
        "Write `g.launch`, `g.copy`, `g.upload` or `g.fill` on the closure's argument, give that \
         to algorithms, and do all else",
    )
}

/// Checks a wait for the queue with this id.
pub(crate) fn check_wait(queue: u64) -> Result<()> {
    let forbids = |own: &Listing| own.queue == queue && !own.uses.lock().is_empty();
    refuse_if(forbids, "wait for the queue", "Wait")
}

/// Checks the host's own use of an array.
pub(crate) fn check_access(view: View<'_>, access: Access) -> Result<()> {
    refuse_if(|own| own.conflicts((view, access)), "use this array on the host", "Use it")
}
